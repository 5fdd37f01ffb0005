"""What every space of behaviors answers."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from deap import base

from deap_geaf.behaviors.network import Weights
from deap_geaf.substrate import Developed


class Decoded(NamedTuple):
    """Networks of one padded size, from some of the genomes."""

    #: Their places among the genomes.
    members: np.ndarray
    weights: Weights
    #: Their real numbers of hidden neurons, and whether a bound cut them short.
    hidden: np.ndarray
    cut: np.ndarray
    #: The links that each could have; by default, one for each of its weights.
    possible_links: np.ndarray | None = None
    #: The networks in a full batch, if it is not ``batch_size`` of the widest layer.
    full: int | None = None
    #: What a substrate's weights were made from.
    developed: Developed | None = None


class Space(Protocol):
    """A kind of genome, made of the settings and the numbers of inputs, outputs and tasks."""

    #: The most neurons in a layer.
    widest: int

    def register(self, toolbox: base.Toolbox, weights: Sequence[float]) -> None:
        """``individual``, ``mate`` and ``mutate``, and whatever its step and checkpoints need."""

    def decode(self, genomes: Sequence[Any], batch_size: Callable[[int], int]) -> Iterator[Decoded]:
        """Each genome once, in batches of at most ``batch_size(neurons in the widest layer)``."""

    def describe(self, population: Sequence[Any], best: Any) -> dict[str, Any]:
        """Fields for a generation's record."""

    def drawing(self, genome: Any, decoded: Decoded) -> dict[str, Any] | None:
        """What a model keeps for pictures of its neurons' places, if they have any."""

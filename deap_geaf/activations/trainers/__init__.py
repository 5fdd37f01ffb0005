"""Trainers: from a network, a problem and replicates to trained networks."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from deap_geaf.activations.problem import Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.one_by_one import OneByOne

__all__ = ["OneByOne", "Trained", "Trainer"]


class Trained(Protocol):
    """Trained replicates of one network. Each sequence has an entry for each replicate."""

    @property
    def outputs(self) -> np.ndarray | Sequence[Any]:
        """What it gives on its score rows, for the validation to judge."""

    @property
    def steps(self) -> np.ndarray:
        """The optimiser steps really run."""

    @property
    def final_losses(self) -> np.ndarray:
        """The loss on its training rows, by which a model picks its members."""

    @property
    def failed(self) -> np.ndarray:
        """Whether it met a number that is not finite."""

    def member(self, replicate: int) -> Any:
        """What a model keeps of one replicate."""


class Trainer(Protocol):
    """Trains a network once for each replicate."""

    def __call__(self, network: Network, problem: Any, replicates: Replicates, /) -> Trained:
        """A replicate's result depends on its own seed and training rows alone."""

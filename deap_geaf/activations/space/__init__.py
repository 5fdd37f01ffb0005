"""The space: from codons to the network to build."""

from collections.abc import Sequence
from typing import Protocol

from deap_geaf.activations.space.genome import Genome
from deap_geaf.activations.space.inputs import InputNeurons
from deap_geaf.activations.space.network import Network

__all__ = ["Genome", "InputNeurons", "Network", "Space"]


class Space(Protocol):
    """The networks that a search may find."""

    def decode(self, codons: Sequence[int]) -> Network | None:
        """The network that some codons stand for, or None if they stand for none."""

    def writes(self, network: Network) -> bool:
        """Whether some codons stand for a network with these activations."""

"""From a CPPN to a network's neurons and weights."""

from deap_geaf.substrate.design import DISCOVERIES, MAX_DEPTH, TOPOLOGIES, Substrate
from deap_geaf.substrate.development import Developed, develop

__all__ = ["DISCOVERIES", "MAX_DEPTH", "TOPOLOGIES", "Developed", "Substrate", "develop"]

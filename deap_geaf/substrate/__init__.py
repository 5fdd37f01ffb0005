"""From a CPPN to a network's neurons and weights."""

from deap_geaf.substrate.design import DISCOVERIES, MAX_DEPTH, TOPOLOGIES, Substrate
from deap_geaf.substrate.development import Developed, develop
from deap_geaf.substrate.outputs import Outputs
from deap_geaf.substrate.sheets import Grid

__all__ = [
    "DISCOVERIES",
    "MAX_DEPTH",
    "TOPOLOGIES",
    "Developed",
    "Grid",
    "Outputs",
    "Substrate",
    "develop",
]

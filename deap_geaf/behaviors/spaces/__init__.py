"""Spaces: from genomes to the weights of networks."""

from deap_geaf.behaviors.spaces.direct import DirectSpace
from deap_geaf.behaviors.spaces.protocol import Decoded, Space
from deap_geaf.behaviors.spaces.substrate import SubstrateSpace
from deap_geaf.behaviors.spaces.vectors import Vector
from deap_geaf.behaviors.spaces.waves import WaveSpace

__all__ = ["Decoded", "DirectSpace", "Space", "SubstrateSpace", "Vector", "WaveSpace"]

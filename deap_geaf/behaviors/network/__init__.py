"""The neuromodulated network: its equations, its activations, and batches of it."""

from deap_geaf.behaviors.network.batch import Networks
from deap_geaf.behaviors.network.equations import Layer, Modulation, Weights

__all__ = ["Layer", "Modulation", "Networks", "Weights"]

"""The direct encoding: the genome is the network's weights."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import jax
import numpy as np
from deap import base

from deap_geaf.behaviors.network import Layer, Weights
from deap_geaf.behaviors.settings import Settings
from deap_geaf.behaviors.spaces.protocol import Decoded
from deap_geaf.behaviors.spaces.vectors import Vector, cxVector, mutVector, normal
from deap_geaf.errors import InputError

#: Population × weights of a network. A run holds several generations and a checkpoint of them.
MAX_WEIGHTS = 2**26


class DirectSpace:
    """Vectors as networks of any number of layers."""

    def __init__(self, settings: Settings, inputs: int, outputs: int, tasks: int) -> None:
        self._settings, self.widest = settings, max(settings.hidden)

        def spread(*shape: int, mean: float = 0.0, deviation: float) -> np.ndarray:
            return np.broadcast_to(np.array([mean, deviation], "f"), (*shape, 2))

        def scale(fan_in: int) -> float:
            """The paper's 0.5, and less where many inputs would saturate a neuron."""
            return min(0.5, 3.2 / math.sqrt(fan_in)) / (4 if settings.gradient_steps else 1)

        # Without sizeable biases a network is an odd function, which CMA-ES seldom leaves.
        bias = 1.0 if settings.strategy == "cma" else 0.1
        recurrent = settings.recurrent or settings.memory == "recurrent"
        layers = tuple(
            Layer(
                spread(fan_in, width, deviation=scale(fan_in)),
                spread(width, deviation=bias),
                spread(width, mean=1.0, deviation=0.1),
                spread(tasks if settings.receptors_per_task else 1, width, 3, deviation=0.3),
                spread(width, width, deviation=0.1) if recurrent else None,
            )
            for fan_in, width in pairwise((inputs, *settings.hidden))
        )
        last = settings.hidden[-1]
        readout = spread(last, outputs, deviation=scale(last)), spread(outputs, deviation=0.1)
        learning = spread(4, last, outputs, deviation=0.1), spread(last, deviation=scale(last))
        spreads = Weights(layers, *readout, *(learning if settings.memory == "plastic" else ()))
        self._structure: Any
        parts, self._structure = jax.tree.flatten(spreads)
        self._shapes = [part.shape[:-1] for part in parts]
        #: The values of each tensor, in the order of the vector.
        self.sizes = [math.prod(shape) for shape in self._shapes]
        if sum(self.sizes) * settings.population > MAX_WEIGHTS:
            raise InputError(
                f"a population of {settings.population:,} × {sum(self.sizes):,} weights is more "
                f"than the limit of {MAX_WEIGHTS:,}; choose a smaller population or narrower layers"
            )
        self._cuts = np.cumsum(self.sizes)
        self._means, self._deviations = np.concatenate([p.reshape(-1, 2) for p in parts]).T

    def register(self, toolbox: base.Toolbox, weights: Sequence[float]) -> None:
        toolbox.register("individual", self.initial, weights)
        toolbox.register("mate", cxVector)
        toolbox.register("mutate", mutVector, adapt=self._settings.adapt_step)
        toolbox.register("load_individual", _vector_of_format_1, weights=weights)

    def initial(self, weights: Sequence[float] = (1.0,)) -> Vector:
        """A vector drawn as in the paper."""
        values = self._means + self._deviations * normal(len(self._means))
        return Vector(values, self._settings.step, weights)

    def unflatten(self, vectors: np.ndarray) -> Weights:
        """From (P, values)."""
        parts = zip(np.split(vectors, self._cuts[:-1], axis=1), self._shapes, strict=True)
        return self._structure.unflatten([part.reshape(-1, *shape) for part, shape in parts])

    def decode(self, genomes: Sequence[Any], batch_size: Callable[[int], int]) -> Iterator[Decoded]:
        hidden, step = self._settings.hidden, batch_size(self.widest)
        genomes = [getattr(one, "values", one) for one in genomes]  # a Vector's array is quickest
        for start in range(0, len(genomes), step):
            vectors = np.array(genomes[start : start + step], np.float32)
            if vectors.shape[1:] != self._means.shape:
                raise InputError(f"a network has {len(self._means)} weights, not {vectors[0].size}")
            members, count = start + np.arange(len(vectors)), len(vectors)
            weights = self.unflatten(vectors)
            yield Decoded(members, weights, np.full(count, sum(hidden)), np.zeros(count, bool))

    def describe(self, population: Sequence[Any], best: Any) -> dict[str, Any]:
        return {"step": best.step} if hasattr(best, "step") else {}  # any sequence is a genome

    def drawing(self, genome: Any, decoded: Decoded) -> None:
        return None


def _vector_of_format_1(data: tuple[list[float], float], weights: Sequence[float]) -> Vector:
    vector = Vector(*data, weights)
    vector.fitness.details = {"learned": vector.values.copy()}  # it was saved after any training
    return vector


def flatten(weights: Weights) -> np.ndarray:
    """To (P, values)."""
    return np.hstack([np.reshape(part, (len(part), -1)) for part in jax.tree.leaves(weights)])

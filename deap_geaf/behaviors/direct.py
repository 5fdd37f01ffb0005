"""The direct encoding: the genome is the network's weights, evolved by an evolution strategy."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Self

import jax
import numpy as np
from scipy.special import ndtri

from deap_geaf.behaviors.drawn import Decoded
from deap_geaf.behaviors.network import Layer, Weights
from deap_geaf.behaviors.settings import Settings
from deap_geaf.fitness import Fitness

_STEP_RANGE = (1e-3, 2.0)
_STEP_NOISE = 0.4


def normal(count: int) -> np.ndarray:
    """Independent standard normals from ``random``, so that its state alone decides a run."""
    return ndtri((np.frombuffer(random.randbytes(4 * count), "<u4") + 0.5) / 2**32).astype("f")


class Vector:
    """A network's weights in one array, with the step at which they mutate."""

    def __init__(self, values: Any, step: float, weights: Sequence[float] = (1.0,)) -> None:
        self.values, self.step = np.array(values, np.float32), step
        self.fitness = Fitness(weights)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vector) and np.array_equal(self.values, other.values)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = type(self)(self.values, self.step, self.fitness.weights)
        twin.fitness.wvalues = self.fitness.wvalues
        return twin


def mutVector(individual: Vector, adapt: bool = False) -> tuple[Vector]:
    """Add independent noise to every weight. With ``adapt`` the step first mutates itself."""
    if adapt:
        step = individual.step * math.exp(random.gauss(0, _STEP_NOISE))
        individual.step = min(max(step, _STEP_RANGE[0]), _STEP_RANGE[1])
    individual.values += individual.step * normal(len(individual.values))
    return (individual,)


def cxVector(ind1: Vector, ind2: Vector) -> tuple[Vector, Vector]:
    """Swap each weight with probability one half."""
    swap = normal(len(ind1.values)) > 0
    ind1.values[swap], ind2.values[swap] = ind2.values[swap], ind1.values[swap]
    return ind1, ind2


class DirectEncoding:
    """Vectors as networks of any number of layers."""

    def __init__(self, settings: Settings, inputs: int, outputs: int, tasks: int) -> None:
        self._settings = settings

        def spread(*shape: int, mean: float = 0.0, deviation: float) -> np.ndarray:
            return np.broadcast_to(np.array([mean, deviation], "f"), (*shape, 2))

        def scale(fan_in: int) -> float:
            """The paper's 0.5, and less where many inputs would saturate a neuron."""
            return min(0.5, 3.2 / math.sqrt(fan_in)) / (4 if settings.gradient_steps else 1)

        layers = tuple(
            Layer(
                spread(fan_in, width, deviation=scale(fan_in)),
                spread(width, deviation=0.1),
                spread(width, mean=1.0, deviation=0.1),
                spread(tasks if settings.receptors_per_task else 1, width, 3, deviation=0.3),
                spread(width, width, deviation=0.1) if settings.recurrent else None,
            )
            for fan_in, width in pairwise((inputs, *settings.hidden))
        )
        last = settings.hidden[-1]
        readout = spread(last, outputs, deviation=scale(last)), spread(outputs, deviation=0.1)
        self._structure: Any
        parts, self._structure = jax.tree.flatten(Weights(layers, *readout))
        self._shapes = [part.shape[:-1] for part in parts]
        #: The values of each tensor, in the order of the vector.
        self.sizes = [math.prod(shape) for shape in self._shapes]
        self._cuts = np.cumsum(self.sizes)
        self._means, self._deviations = np.concatenate([p.reshape(-1, 2) for p in parts]).T

    def register(self, toolbox: Any, weights: Sequence[float]) -> None:
        toolbox.register("individual", self.initial, weights)
        toolbox.register("mate", cxVector)
        toolbox.register("mutate", mutVector, adapt=self._settings.adapt_step)
        toolbox.register("dump_individual", lambda vector: (vector.values, vector.step))
        toolbox.register("load_individual", lambda data: Vector(data[0], data[1], weights))

    def initial(self, weights: Sequence[float] = (1.0,)) -> Vector:
        """A vector drawn as in the paper."""
        values = self._means + self._deviations * normal(len(self._means))
        return Vector(values, self._settings.step, weights)

    def unflatten(self, vectors: np.ndarray) -> Weights:
        """From (P, values)."""
        parts = zip(np.split(vectors, self._cuts[:-1], axis=1), self._shapes, strict=True)
        return self._structure.unflatten([part.reshape(-1, *shape) for part, shape in parts])

    @staticmethod
    def flatten(weights: Weights) -> np.ndarray:
        """To (P, values)."""
        return np.hstack([np.reshape(part, (len(part), -1)) for part in jax.tree.leaves(weights)])

    def decode(self, genomes: Sequence[Any], batch_size: Callable[[int], int]) -> Iterator[Decoded]:
        hidden = self._settings.hidden
        step = batch_size(max(hidden))
        for start in range(0, len(genomes), step):
            vectors = np.array([genome.values for genome in genomes[start : start + step]])
            members, count = start + np.arange(len(vectors)), len(vectors)
            weights = self.unflatten(vectors)
            yield Decoded(members, weights, np.full(count, sum(hidden)), np.zeros(count, bool))

    def describe(self, population: Sequence[Any], best: Any) -> dict[str, Any]:
        return {"step": best.step}

"""CPPNs of one structure for CMA-ES: each output is a sum of sine waves."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from deap import base

from deap_geaf.behaviors.settings import Settings
from deap_geaf.behaviors.spaces.protocol import Decoded
from deap_geaf.behaviors.spaces.substrate import Canvas
from deap_geaf.behaviors.spaces.vectors import Vector, cxVector, mutVector, normal
from deap_geaf.cppn import CPPN
from deap_geaf.cppn.skeleton import Skeleton
from deap_geaf.errors import check_choice, check_range
from deap_geaf.substrate.outputs import SEED_KEYS, seed_locality

_SHARPNESS = 2.0
# For each kind of gene: its deviation in a new CPPN, and its change for a step of 1. A wave's
# frequency moves slowly, since a small change to it would change every link.
_FREQUENCY_STEP, _PHASE = 0.2, (2.0, 1.0)
_AMPLITUDE, _SWITCH_AMPLITUDE = 1.0, 0.15
_OTHER = (0.0, 0.3)


class WaveSpace(Canvas):
    """Vectors as CPPNs with one layer of sine nodes, whose structure stays as it is."""

    def __init__(self, settings: Settings, inputs: int, outputs: int, tasks: int) -> None:
        super().__init__(settings, inputs, outputs, tasks)
        for name in settings.cppn:
            check_choice("CPPN setting for CMA-ES", name, ("num_hidden", "weight_init_stdev"))
        self._waves, self._frequency = (
            settings.cppn["num_hidden"],
            settings.cppn["weight_init_stdev"],
        )
        check_range("num_hidden", self._waves, 1, 1024)
        self._step, self._outputs = settings.step, self.painter.outputs
        self._skeleton = Skeleton(self._genome(), len(self.substrate.features), len(self._outputs))
        scales = [
            *map(self._of_link, self._skeleton.links),
            *map(self._of_node, self._skeleton.nodes),
        ]
        self._deviations, self._units = np.array(scales).T

    def register(self, toolbox: base.Toolbox, weights: Sequence[float]) -> None:
        toolbox.register("individual", self._initial, weights)
        toolbox.register("mate", cxVector)
        toolbox.register("mutate", mutVector, adapt=True)

    def decode(self, genomes: Sequence[Any], batch_size: Callable[[int], int]) -> Iterator[Decoded]:
        vectors = np.array([getattr(one, "values", one) for one in genomes])
        return self.paint(self._skeleton.programs(self._values(vectors)), batch_size)

    def describe(self, population: Sequence[Any], best: Any) -> dict[str, Any]:
        return {}

    def drawing(self, genome: Any, decoded: Decoded) -> dict[str, Any]:
        values = self._values(np.array(genome, np.float32))
        return super().drawing(self._skeleton.genome(values), decoded)

    def _initial(self, weights: Sequence[float]) -> Vector:
        values = self._deviations / self._units * normal(len(self._units))
        return Vector(values, self._step, weights)

    def _values(self, vectors: np.ndarray) -> np.ndarray:
        return self._skeleton.values + self._units * vectors

    def _genome(self) -> CPPN:
        """With weights of 0, but for the seed of locality."""
        genome, outputs = CPPN(), range(len(self._outputs))
        coordinates = range(-1, -len(self.substrate.features), -1)  # not the constant
        for output in outputs:
            genome.add_node(output, "identity")
        if self.substrate.locality:
            seed_locality(genome, self._outputs, _SHARPNESS)
        for wave in range(len(outputs), len(outputs) + self._waves):
            genome.add_node(wave, "plain_sin")
            for source, target in (*product(coordinates, [wave]), *product([wave], outputs)):
                genome.add_link(source, target, 0.0)
        return genome

    def _of_link(self, edge: tuple[int, int]) -> tuple[float, float]:
        if max(edge) >= SEED_KEYS:
            return _OTHER
        if edge[0] < 0:
            return self._frequency, _FREQUENCY_STEP
        amplitude = _SWITCH_AMPLITUDE if edge[1] in self._outputs.switches else _AMPLITUDE
        return amplitude / math.sqrt(self._waves), amplitude / math.sqrt(self._waves)

    def _of_node(self, key: int) -> tuple[float, float]:
        return _PHASE if len(self._outputs) <= key < SEED_KEYS else _OTHER

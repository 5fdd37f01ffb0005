"""From individuals to batches of networks, and from one individual to its model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np

from deap_geaf.behaviors.model import Model
from deap_geaf.behaviors.network import Modulation, Networks, Weights
from deap_geaf.behaviors.network.interpreter import primitives_of
from deap_geaf.behaviors.spaces import Decoded, Space
from deap_geaf.behaviors.spaces.task_genes import TaskGenome, body_of
from deap_geaf.errors import InputError

# A jitted call computes about this many activations. Its size depends on nothing but the shapes,
# so an individual's fitness does not depend on its company.
_BATCH_FLOATS = 2**17
_MAX_BATCH = 256
#: Tasks × patterns × neurons in a layer: 1 GB for one network's activations.
MAX_ACTIVATIONS = 2**28


@dataclass(frozen=True)
class Decoder:
    """Joins the weights of a space to the genes of the tasks, and to any ``frozen`` modules."""

    space: Space
    genome: TaskGenome
    frozen: tuple[Weights, ...]
    modulation: Modulation
    #: The rows that one network answers at a time, over all tasks.
    rows: int

    def __post_init__(self) -> None:
        if self.rows * self.space.widest > MAX_ACTIVATIONS:
            raise InputError(
                f"{self.rows:,} patterns, over all tasks, × {self.space.widest:,} neurons in a "
                f"layer is more than the limit of {MAX_ACTIVATIONS:,}"
            )

    def __call__(
        self, individuals: Sequence[Any], alone: bool = False
    ) -> Iterator[tuple[Decoded, Networks]]:
        """The individuals' networks, in batches of one size; ``alone``, each unpadded."""
        nt, expressions, choices = self.genome.read(individuals)
        primitives = tuple(sorted({*self.genome.primitives, *primitives_of(expressions)}))

        def batch_size(hidden: int) -> int:
            return 1 if alone else min(max(_BATCH_FLOATS // (self.rows * hidden), 1), _MAX_BATCH)

        for decoded in self.space.decode([*map(body_of, individuals)], batch_size):
            own, modules, how = decoded.members, (*self.frozen, decoded.weights), self.modulation
            size = batch_size(max(layer.bias.shape[1] for layer in decoded.weights.layers))
            networks = Networks(modules, nt[own], expressions, choices[own], how, size, primitives)
            yield decoded, networks

    def model(self, individual: Any) -> Model:
        ((decoded, _),) = self([individual], alone=True)
        nt, expressions, choices = self.genome.read([individual])
        tasks = [
            replace(
                task.on_outputs(decoded.weights.readout.shape[2]),
                nt=task.nt or tuple(vector.tolist()),
                activation=expressions[choice].text,
            )
            for task, vector, choice in zip(self.genome.tasks, nt[0], choices[0], strict=True)
        ]
        modules = [*self.frozen, jax.tree.map(np.array, decoded.weights)]
        drawing = self.space.drawing(body_of(individual), decoded)
        return Model(tasks, modules, self.modulation, drawing)

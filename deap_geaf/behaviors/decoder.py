"""From individuals to batches of networks, and from one individual to its model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np

from deap_geaf.behaviors.model import Model
from deap_geaf.behaviors.network import Modulation, Networks, Weights
from deap_geaf.behaviors.network.interpreter import primitives_of
from deap_geaf.behaviors.network.links import count_links, count_weights
from deap_geaf.behaviors.network.protocol import Batch
from deap_geaf.behaviors.spaces import Space
from deap_geaf.behaviors.spaces.task_genes import TaskGenome, body_of
from deap_geaf.errors import InputError

# A jitted call computes about this many activations. Its size depends on nothing but the shapes,
# so an individual's fitness does not depend on its company.
_BATCH_FLOATS = 2**17
_MAX_BATCH = 256
#: Tasks × patterns × neurons in a layer: 1 GB for one network's activations.
MAX_ACTIVATIONS = 2**28


class Part[B: Batch](NamedTuple):
    """The networks of some of the individuals."""

    #: Their places among the individuals.
    members: np.ndarray
    networks: B
    #: Details of each: ``hidden``, ``cut``, ``links`` and ``possible_links``.
    sizes: Mapping[str, np.ndarray]


def batch_size(rows: int, neurons: int) -> int:
    """The networks in one jitted call, for the neurons of their widest layer."""
    return min(max(_BATCH_FLOATS // (rows * neurons), 1), _MAX_BATCH)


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

    @property
    def most_links(self) -> int | None:
        """Of any network, where the space can leave links out."""
        return getattr(self.space, "most_links", None)

    def __call__(self, individuals: Sequence[Any], alone: bool = False) -> Iterator[Part[Networks]]:
        """The individuals' networks, in batches of one size; ``alone``, each unpadded."""
        nt, expressions, choices = self.genome.read(individuals)
        primitives = tuple(sorted({*self.genome.primitives, *primitives_of(expressions)}))
        size_for = (lambda _: 1) if alone else partial(batch_size, self.rows)
        batches = self.space.decode([*map(body_of, individuals)], size_for)
        for own, weights, hidden, cut, possible, size, _ in batches:
            size = size or size_for(max((one.bias.shape[1] for one in weights.layers), default=1))
            modules, how = (*self.frozen, weights), self.modulation
            networks = Networks(modules, nt[own], expressions, choices[own], how, size, primitives)
            if possible is None:
                possible = np.full(len(own), count_weights([weights]))
            links = {"links": count_links([weights]), "possible_links": possible}
            yield Part(own, networks, {"hidden": hidden, "cut": cut, **links})

    def model(self, individual: Any) -> Model:
        (decoded,) = self.space.decode([body_of(individual)], lambda _: 1)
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

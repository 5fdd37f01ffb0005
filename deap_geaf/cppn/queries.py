"""A population of genomes as flat arrays, which one compiled interpreter runs."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from neat import DefaultGenome
from numpy.typing import ArrayLike

from deap_geaf.cppn.functions import activate, aggregate
from deap_geaf.cppn.genome import pool_of
from deap_geaf.cppn.ordering import order
from deap_geaf.errors import InputError
from deap_geaf.jit import helper, kernel

#: The files that a kernel which calls `run` depends on.
SOURCES = ("cppn/functions.py", "cppn/queries.py")


class Programs(NamedTuple):
    """Genomes in evaluation order. Genome ``g`` is ``nodes[starts[g]:starts[g + 1]]``.

    While one runs, a vector of ``width`` floats holds its inputs, its outputs, its hidden nodes,
    and room to aggregate. Nodes that no output needs are left out.
    """

    nodes: np.ndarray
    links: np.ndarray
    starts: np.ndarray
    inputs: int
    outputs: int
    width: int
    recurrent: bool

    @classmethod
    def of(
        cls, genomes: Sequence[DefaultGenome], inputs: int, outputs: int, recurrent: bool = False
    ) -> Self:
        """Compile CPPNs, or plain neat-python genomes.

        They run as neat-python's ``FeedForwardNetwork`` does, or as its ``RecurrentNetwork``.
        """
        pool = pool_of(genomes)
        try:
            nodes, links, starts = order(pool, inputs, outputs, recurrent)
        except ValueError as error:
            raise InputError(f"{error} (expected {inputs} inputs and {outputs} outputs)") from None
        room = (nodes["last"] - nodes["first"]).max(initial=0)
        width = int(inputs + np.diff(starts).max(initial=0) + room)
        return cls(nodes, links, starts, inputs, outputs, width, recurrent)

    @property
    def genomes(self) -> int:
        """How many there are."""
        return len(self.starts) - 1

    @property
    def link_starts(self) -> np.ndarray:
        """Where each genome's links begin, and last, where they all end."""
        return np.append(self.nodes["first"], len(self.links))[self.starts]

    def part(self, first: int, last: int) -> Self:
        """The genomes from ``first`` up to ``last``."""
        return self._replace(starts=self.starts[first : last + 1])

    def query(self, points: ArrayLike, steps: int = 1) -> np.ndarray:
        """Every genome at every point: (genomes, points, outputs) from (points, inputs).

        With (genomes, points, inputs), each has points of its own. A recurrent genome starts from
        rest at each point, and sees it for so many ``steps``.
        """
        points = self._checked(points)
        going = np.ones((self.genomes, points.shape[1]), bool)
        return _run(self, points, np.zeros((0, 0, self.width)), going, steps)

    def blank_memory(self, episodes: int) -> np.ndarray:
        """For ``step``, at the start of so many episodes of each genome."""
        return np.zeros((self.genomes, episodes, self.width))

    def step(self, points: ArrayLike, memory: np.ndarray, going: ArrayLike = True) -> np.ndarray:
        """One moment of each episode, as in ``query``. It updates ``memory`` in place.

        An episode that is not ``going`` is skipped, and its outputs are 0.
        """
        points = self._checked(points)
        if memory.shape != (self.genomes, points.shape[1], self.width):
            raise InputError("this memory is of other networks, or of another number of episodes")
        return _run(self, points, memory, np.full(memory.shape[:2], going, bool), 1)

    def _checked(self, points: ArrayLike) -> np.ndarray:
        points = np.array(points, float, order="C")
        if points.ndim < 2 or points.shape[-1] != self.inputs:
            raise InputError(f"expected points of {self.inputs} numbers, not shape {points.shape}")
        if points.shape[:-2] not in ((), (1,), (self.genomes,)):
            raise InputError(f"expected points for {self.genomes} genomes, not {points.shape}")
        return points[None] if points.ndim == 2 else points


@helper
def run_node(node: np.record, links: np.ndarray, values: np.ndarray) -> float:
    """A node's value, from those of its sources."""
    total = 0.0
    if node.aggregation == 0:
        for j in range(np.uint32(node.first), np.uint32(node.last)):
            total += values[np.uint32(links[j].source)] * links[j].weight
    else:
        terms = values[len(values) - (node.last - node.first) :]
        for j in range(len(terms)):
            terms[j] = values[links[node.first + j].source] * links[node.first + j].weight
        total = aggregate(node.aggregation, terms)
    return activate(node.activation, node.bias + node.response * total)


@helper
def run(nodes: np.ndarray, links: np.ndarray, values: np.ndarray) -> None:
    """Compute the nodes in turn, from the inputs at the front of ``values``."""
    for i in range(len(nodes)):
        values[np.uint32(nodes[i].slot)] = run_node(nodes[i], links, values)


@helper
def _run_at_once(
    nodes: np.ndarray, links: np.ndarray, values: np.ndarray, fresh: np.ndarray
) -> None:
    """Every node reads the last step's values. As in neat-python, one without links stays at 0."""
    for i in range(len(nodes)):
        fresh[i] = run_node(nodes[i], links, values) if nodes[i].last > nodes[i].first else 0.0
    for i in range(len(nodes)):
        values[nodes[i].slot] = fresh[i]


@kernel(*SOURCES)
def _run(
    programs: Programs, points: np.ndarray, memory: np.ndarray, going: np.ndarray, steps: int
) -> np.ndarray:
    results = np.zeros((*going.shape, programs.outputs))
    values, fresh = np.zeros(programs.width), np.zeros(programs.width)
    remembers = len(memory) > 0
    for g in range(len(results)):
        nodes = programs.nodes[programs.starts[g] : programs.starts[g + 1]]
        used, own = programs.inputs + len(nodes), g % len(points)
        for p in range(points.shape[1]):
            if not going[g, p]:
                continue
            for i in range(programs.inputs):
                values[i] = points[own, p, i]
            if programs.recurrent:
                for i in range(programs.inputs, used):
                    values[i] = memory[g, p, i] if remembers else 0.0
                for _ in range(steps):
                    _run_at_once(nodes, programs.links, values, fresh)
            else:
                run(nodes, programs.links, values)
            for i in range(used if remembers else 0):
                memory[g, p, i] = values[i]
            for o in range(programs.outputs):
                results[g, p, o] = values[programs.inputs + o]
    return results

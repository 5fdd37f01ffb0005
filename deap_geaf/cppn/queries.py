"""A population of CPPNs as flat arrays, which one compiled interpreter runs."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from neat import DefaultGenome
from numpy.typing import ArrayLike

from deap_geaf.cppn.functions import ACTIVATIONS, AGGREGATIONS, activate, aggregate
from deap_geaf.errors import InputError
from deap_geaf.jit import helper, kernel

#: The files that a kernel which calls `run` depends on.
SOURCES = ("cppn/functions.py", "cppn/queries.py")

_NODE = np.dtype(
    [(name, "i4") for name in ("key", "activation", "aggregation", "slot", "first", "last")]
    + [("bias", "f8"), ("response", "f8")]
)
_LINK = np.dtype([("source", "i4"), ("target", "i4"), ("weight", "f8")])
_ACTIVATION_CODES = {name: code for code, name in enumerate(ACTIVATIONS)}
_AGGREGATION_CODES = {name: code for code, name in enumerate(AGGREGATIONS)}


class Programs(NamedTuple):
    """CPPNs in evaluation order. Genome ``g`` is ``nodes[starts[g]:starts[g + 1]]``.

    While one runs, a vector of ``width`` floats holds its inputs, its outputs, its hidden nodes,
    and room to aggregate. The nodes up to ``first_done[g]`` suffice for the first output.
    """

    nodes: np.ndarray
    links: np.ndarray
    starts: np.ndarray
    first_done: np.ndarray
    inputs: int
    outputs: int
    width: int

    @classmethod
    def of(cls, genomes: Sequence[DefaultGenome], inputs: int, outputs: int) -> Self:
        """Compile CPPNs, or plain feed-forward neat-python genomes."""
        genes = [gene for genome in genomes for gene in genome.nodes.values()]
        nodes = np.empty(len(genes), _NODE)
        try:
            nodes["activation"] = [_ACTIVATION_CODES[gene.activation] for gene in genes]
            nodes["aggregation"] = [_AGGREGATION_CODES[gene.aggregation] for gene in genes]
        except KeyError as error:
            raise InputError(f"the CPPN function {error} has no compiled form") from None
        nodes["key"] = [gene.key for gene in genes]
        nodes["bias"] = [gene.bias for gene in genes]
        nodes["response"] = [gene.response for gene in genes]

        live = [[link for link in g.connections.values() if link.enabled] for g in genomes]
        genes = list(chain.from_iterable(live))
        links = np.empty(len(genes), _LINK)
        ends = np.fromiter(chain.from_iterable([gene.key for gene in genes]), np.int32)
        links["source"], links["target"] = ends[0::2], ends[1::2]
        links["weight"] = [gene.weight for gene in genes]

        node_starts = np.cumsum([0, *(len(genome.nodes) for genome in genomes)])
        link_starts = np.cumsum([0, *map(len, live)])
        try:
            ordered = _order(nodes, node_starts, links, link_starts, inputs, outputs)
        except ValueError as error:
            raise InputError(f"{error} (expected {inputs} inputs and {outputs} outputs)") from None
        width = inputs + np.diff(node_starts).max(initial=0) + np.diff(link_starts).max(initial=0)
        return cls(*ordered, inputs, outputs, int(width))  # type: ignore[call-arg]

    def query(self, points: ArrayLike) -> np.ndarray:
        """Every CPPN at every point: (genomes, points, outputs) from (points, inputs)."""
        points = np.array(points, float, order="C")
        if points.ndim != 2 or points.shape[1] != self.inputs:
            raise InputError(f"expected points of {self.inputs} numbers, not shape {points.shape}")
        return _query(self, points)


@helper
def run(nodes: np.ndarray, links: np.ndarray, values: np.ndarray) -> None:
    """Compute the nodes, from the inputs at the front of ``values``."""
    for i in range(len(nodes)):
        node, total = nodes[i], 0.0
        if node.aggregation == 0:
            for j in range(np.uint32(node.first), np.uint32(node.last)):
                total += values[np.uint32(links[j].source)] * links[j].weight
        else:
            terms = values[len(values) - (node.last - node.first) :]
            for j in range(len(terms)):
                terms[j] = values[links[node.first + j].source] * links[node.first + j].weight
            total = aggregate(node.aggregation, terms)
        values[np.uint32(node.slot)] = activate(node.activation, node.bias + node.response * total)


@kernel(*SOURCES)
def _query(programs: Programs, points: np.ndarray) -> np.ndarray:
    results = np.empty((len(programs.first_done), len(points), programs.outputs))
    values = np.zeros(programs.width)
    for g in range(len(results)):
        nodes = programs.nodes[programs.starts[g] : programs.starts[g + 1]]
        for p in range(len(points)):
            for i in range(programs.inputs):
                values[i] = points[p, i]
            run(nodes, programs.links, values)
            for o in range(programs.outputs):
                results[g, p, o] = values[programs.inputs + o]
    return results


@helper
def _find(nodes: np.ndarray, key: int) -> int:
    for i in range(len(nodes)):
        if nodes[i].key == key:
            return i
    raise ValueError("a CPPN lacks a node that its outputs need")


@kernel()
def _order(
    nodes: np.ndarray,
    node_starts: np.ndarray,
    links: np.ndarray,
    link_starts: np.ndarray,
    inputs: int,
    outputs: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Depth first from each output, which leaves out the nodes that no output needs."""
    ordered, sources = np.empty_like(nodes), np.empty_like(links)
    starts, first_done = np.zeros_like(node_starts), np.zeros(len(node_starts) - 1, np.int64)
    path = np.empty(len(nodes) + 1, np.int64)
    count = linked = 0
    for g in range(len(first_done)):
        own = nodes[node_starts[g] : node_starts[g + 1]]
        edges = links[link_starts[g] : link_starts[g + 1]]
        for i in range(len(own)):
            own[i].slot = -1
        free_slot = inputs + outputs
        for output in range(outputs):
            path[0] = _find(own, output)
            depth = 0 if own[path[0]].slot < 0 else -1
            while depth >= 0:
                node, waiting = own[path[depth]], -1
                node.first = node.last = linked
                for edge in edges:
                    if edge.target != node.key:
                        continue
                    if edge.source < -inputs:
                        raise ValueError("a CPPN reads more inputs than there are")
                    slot = -edge.source - 1
                    if edge.source >= 0:
                        waiting = _find(own, edge.source)
                        slot = own[waiting].slot
                        if slot < 0:
                            break
                        waiting = -1
                    sources[node.last].source, sources[node.last].weight = slot, edge.weight
                    node.last += 1
                if waiting >= 0:
                    depth += 1
                    if depth >= len(own):
                        raise ValueError("a CPPN has a cycle")
                    path[depth] = waiting
                    continue
                if node.key < outputs:
                    node.slot = inputs + node.key
                else:
                    node.slot, free_slot = free_slot, free_slot + 1
                ordered[count], linked = node, node.last
                count, depth = count + 1, depth - 1
            if output == 0:
                first_done[g] = count
        starts[g + 1] = count
    return ordered, sources, starts, first_done

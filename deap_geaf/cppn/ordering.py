"""From genes in any order to nodes in the order in which they are computed."""

import numpy as np

from deap_geaf.cppn.drafts import MISSING, find_node
from deap_geaf.cppn.packing import Pool
from deap_geaf.jit import helper, kernel

#: A node's value is kept at its ``slot``, and it reads the links from ``first`` up to ``last``.
NODE = np.dtype(
    [(name, "i4") for name in ("key", "activation", "aggregation", "slot", "first", "last")]
    + [("bias", "f8"), ("response", "f8")]
)
#: Its ends are slots.
LINK = np.dtype([("source", "i4"), ("target", "i4"), ("weight", "f8")])


@helper
def _find(nodes: np.ndarray, key: int) -> int:
    place = find_node(nodes, key, 0)
    if place == MISSING:
        raise ValueError("a CPPN lacks a node that its outputs need")
    return place


@helper
def _unvisited_source(nodes: np.ndarray, links: np.ndarray, slots: np.ndarray, key: int) -> int:
    for link in links:
        if link.enabled and link.target == key and link.source >= 0:
            source = _find(nodes, link.source)
            if slots[source] == MISSING:
                return source
    return MISSING


@kernel("cppn/drafts.py")
def order(
    pool: Pool, inputs: int, outputs: int, recurrent: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Depth first from each output, which leaves out the nodes that no output needs."""
    nodes, links = np.empty(len(pool.nodes), NODE), np.empty(len(pool.links), LINK)
    starts, path = np.zeros_like(pool.node_starts), np.empty(len(nodes) + 1, np.int64)
    slots, is_done = np.empty(len(nodes), np.int64), np.empty(len(nodes), np.bool_)
    count = linked = 0
    for g in range(len(starts) - 1):
        genes = pool.nodes[pool.node_starts[g] : pool.node_starts[g + 1]]
        edges = pool.links[pool.link_starts[g] : pool.link_starts[g + 1]]
        for i in range(len(genes)):
            slots[i], is_done[i] = MISSING, False
        free_slot = inputs + outputs
        for output in range(outputs):
            path[0] = _find(genes, output)
            depth = 0 if slots[path[0]] == MISSING else -1
            while depth >= 0:
                place = path[depth]
                gene = genes[place]
                if gene.key < outputs:
                    slots[place] = inputs + gene.key
                elif slots[place] == MISSING:
                    slots[place], free_slot = free_slot, free_slot + 1
                path[depth + 1] = _unvisited_source(genes, edges, slots, gene.key)
                if path[depth + 1] != MISSING:
                    depth += 1
                    continue
                node = nodes[count]
                node.key, node.slot, node.first = gene.key, slots[place], linked
                node.activation, node.aggregation = gene.activation, gene.aggregation
                node.bias, node.response = gene.bias, gene.response
                for edge in edges:
                    if edge.enabled and edge.target == gene.key:
                        link, linked = links[linked], linked + 1
                        link.source = _slot_of(
                            edge.source, genes, slots, is_done, inputs, recurrent
                        )
                        link.target, link.weight = node.slot, edge.weight
                node.last, is_done[place] = linked, True
                count, depth = count + 1, depth - 1
        starts[g + 1] = count
    return nodes[:count], links[:linked], starts


@helper
def _slot_of(
    key: int,
    genes: np.ndarray,
    slots: np.ndarray,
    is_done: np.ndarray,
    inputs: int,
    recurrent: bool,
) -> int:
    if key < -inputs:
        raise ValueError("a CPPN reads more inputs than there are")
    if key < 0:
        return -key - 1
    place = _find(genes, key)
    if not (is_done[place] or recurrent):
        raise ValueError("a CPPN has a cycle")
    return slots[place]

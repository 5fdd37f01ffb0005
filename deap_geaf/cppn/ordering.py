"""From genes in any order to nodes in the order in which they are computed."""

import numpy as np

from deap_geaf.jit import helper, kernel

#: A node's value is kept at its ``slot``, and it reads the links from ``first`` up to ``last``.
NODE = np.dtype(
    [(name, "i4") for name in ("key", "activation", "aggregation", "slot", "first", "last")]
    + [("bias", "f8"), ("response", "f8")]
)
#: Its ends are keys before the ordering, and slots after it.
LINK = np.dtype([("source", "i4"), ("target", "i4"), ("weight", "f8")])

_UNSET = -1


@helper
def _find(nodes: np.ndarray, key: int) -> int:
    for i in range(len(nodes)):
        if nodes[i].key == key:
            return i
    raise ValueError("a CPPN lacks a node that its outputs need")


@helper
def _unvisited_source(nodes: np.ndarray, links: np.ndarray, key: int) -> int:
    for link in links:
        if link.target == key and link.source >= 0:
            source = _find(nodes, link.source)
            if nodes[source].slot == _UNSET:
                return source
    return _UNSET


@helper
def _slot_of(nodes: np.ndarray, key: int, inputs: int, recurrent: bool) -> int:
    if key < -inputs:
        raise ValueError("a CPPN reads more inputs than there are")
    if key < 0:
        return -key - 1
    node = nodes[_find(nodes, key)]
    if node.last == _UNSET and not recurrent:
        raise ValueError("a CPPN has a cycle")
    return node.slot


@kernel()
def order(
    nodes: np.ndarray,
    node_starts: np.ndarray,
    links: np.ndarray,
    link_starts: np.ndarray,
    inputs: int,
    outputs: int,
    recurrent: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Depth first from each output, which leaves out the nodes that no output needs."""
    ordered, sources = np.empty_like(nodes), np.empty_like(links)
    starts, path = np.zeros_like(node_starts), np.empty(len(nodes) + 1, np.int64)
    count = linked = 0
    for g in range(len(starts) - 1):
        own = nodes[node_starts[g] : node_starts[g + 1]]
        edges = links[link_starts[g] : link_starts[g + 1]]
        for i in range(len(own)):
            own[i].slot = own[i].last = _UNSET
        free_slot = inputs + outputs
        for output in range(outputs):
            path[0] = _find(own, output)
            depth = 0 if own[path[0]].slot == _UNSET else -1
            while depth >= 0:
                node = own[path[depth]]
                if node.key < outputs:
                    node.slot = inputs + node.key
                elif node.slot == _UNSET:
                    node.slot, free_slot = free_slot, free_slot + 1
                path[depth + 1] = _unvisited_source(own, edges, node.key)
                if path[depth + 1] != _UNSET:
                    depth += 1
                    continue
                node.first = linked
                for edge in edges:
                    if edge.target == node.key:
                        link = sources[linked]
                        link.source = _slot_of(own, edge.source, inputs, recurrent)
                        link.target, link.weight = node.slot, edge.weight
                        linked += 1
                node.last = linked
                ordered[count] = node
                count, depth = count + 1, depth - 1
        starts[g + 1] = count
    return ordered[:count], sources[:linked], starts

"""Genes as bytes. As Python objects, they would take most of a generation's time."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from deap_geaf.cppn.functions import ACTIVATIONS, AGGREGATIONS
from deap_geaf.errors import InputError

NODE_GENE = np.dtype(
    [
        *[("key", "i8"), ("bias", "f8"), ("response", "f8")],
        *[("activation", "i4"), ("aggregation", "i4"), ("time_constant", "f8")],
    ]
)
LINK_GENE = np.dtype([("source", "i4"), ("target", "i4"), ("weight", "f8"), ("enabled", "i8")])

_ACTIVATION_CODES = {name: code for code, name in enumerate(ACTIVATIONS)}
_AGGREGATION_CODES = {name: code for code, name in enumerate(AGGREGATIONS)}

#: One genome's nodes and links, in the order of neat-python's dictionaries.
Packed = tuple[bytes, bytes]
#: The same as lists of values in the order of the fields, with functions by name.
Plain = dict[str, list[tuple[Any, ...]]]


def plain_genes(nodes: Mapping[int, Any], links: Mapping[tuple[int, int], Any]) -> Plain:
    """From neat-python's dictionaries. Its version 1 has no time constants."""
    return {
        "nodes": [
            (key, n.bias, n.response, n.activation, n.aggregation, getattr(n, "time_constant", 1.0))
            for key, n in nodes.items()
        ],
        "links": [(*edge, link.weight, link.enabled) for edge, link in links.items()],
    }


def pack(genes: Mapping[str, Iterable[Sequence[Any]]]) -> Packed:
    try:
        nodes = [
            (key, bias, response, _ACTIVATION_CODES[f], _AGGREGATION_CODES[g], time_constant)
            for key, bias, response, f, g, time_constant in genes["nodes"]
        ]
    except KeyError as error:
        raise InputError(f"the CPPN function {error} has no compiled form") from None
    links = [*map(tuple, genes["links"])]
    return np.array(nodes, NODE_GENE).tobytes(), np.array(links, LINK_GENE).tobytes()


def unpack(packed: Packed) -> Plain:
    nodes, links = np.frombuffer(packed[0], NODE_GENE), np.frombuffer(packed[1], LINK_GENE)
    return {
        "nodes": [
            (key, bias, response, ACTIVATIONS[f], AGGREGATIONS[g], time_constant)
            for key, bias, response, f, g, time_constant in nodes.tolist()
        ],
        "links": [
            (source, target, weight, bool(on)) for source, target, weight, on in links.tolist()
        ],
    }


class Pool(NamedTuple):
    """The genes of many genomes. Genome ``g`` has ``nodes[node_starts[g]:node_starts[g + 1]]``."""

    nodes: np.ndarray
    node_starts: np.ndarray
    links: np.ndarray
    link_starts: np.ndarray

    @classmethod
    def of(cls, genomes: Sequence[Packed]) -> Self:
        nodes, links = [one[0] for one in genomes], [one[1] for one in genomes]
        return cls(*_joined(nodes, NODE_GENE), *_joined(links, LINK_GENE))

    def parted(self) -> Iterable[Packed]:
        """Each genome again."""
        nodes, links = _parted(self.nodes, self.node_starts), _parted(self.links, self.link_starts)
        return zip(nodes, links, strict=True)


def _joined(parts: Sequence[bytes], kind: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    starts = np.fromiter(accumulate(map(len, parts), initial=0), np.int64, len(parts) + 1)
    return np.frombuffer(bytearray().join(parts), kind), starts // kind.itemsize


def _parted(genes: np.ndarray, starts: np.ndarray) -> list[bytes]:
    whole = genes[: starts[-1]].tobytes()
    return [whole[first:last] for first, last in pairwise((starts * genes.itemsize).tolist())]

"""CPPNs of one structure, each of which is only a vector of weights and biases."""

from copy import deepcopy

import numpy as np

from deap_geaf.cppn.genome import CPPN
from deap_geaf.cppn.queries import Programs


class Skeleton:
    """A genome's structure. A vector has its ``links``' weights, then its ``nodes``' biases."""

    def __init__(self, genome: CPPN, inputs: int, outputs: int) -> None:
        self._genome, self._programs = genome, Programs.of([genome], inputs, outputs)
        nodes, links = self._programs[:2]
        keys = {slot: -1 - slot for slot in range(inputs)}
        keys |= zip(nodes["slot"].tolist(), nodes["key"].tolist(), strict=True)
        #: The keys of the genes that an output needs.
        self.links = [(keys[source], keys[target]) for source, target, _ in links.tolist()]
        self.nodes: list[int] = nodes["key"].tolist()
        #: The genome's own vector.
        self.values = np.concatenate([links["weight"], nodes["bias"]])

    def programs(self, vectors: np.ndarray) -> Programs:
        """From (genomes, values), without making a gene."""
        one, count = self._programs, len(vectors)
        nodes, links = np.tile(one.nodes, (count, 1)), np.tile(one.links, (count, 1))
        links["weight"], nodes["bias"] = np.split(vectors, [len(self.links)], axis=1)
        for end in ("first", "last"):
            nodes[end] += len(self.links) * np.arange(count)[:, None]
        starts = len(self.nodes) * np.arange(count + 1)
        return one._replace(nodes=nodes.ravel(), links=links.ravel(), starts=starts)

    def genome(self, vector: np.ndarray) -> CPPN:
        genome, (weights, biases) = deepcopy(self._genome), np.split(vector, [len(self.links)])
        for edge, weight in zip(self.links, weights.tolist(), strict=True):
            genome.connections[edge].weight = weight
        for key, bias in zip(self.nodes, biases.tolist(), strict=True):
            genome.nodes[key].bias = bias
        return genome

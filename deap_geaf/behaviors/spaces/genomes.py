"""What the spaces of neat-python's genomes share."""

import random
from collections.abc import Sequence
from typing import Any

from deap import base

from deap_geaf import cppn


class GenomeSpace:
    """The operators of CPPNs, in which the share ``nudges`` of mutations only move weights."""

    def __init__(self, config: cppn.Config, nudges: float) -> None:
        self.config, self._nudges = config, nudges

    def register(self, toolbox: base.Toolbox, weights: Sequence[float]) -> None:
        cppn.register(toolbox, self.config, weights)
        if self._nudges:
            toolbox.register("mutate", self._mutate)

    def describe(self, population: Sequence[Any], best: Any) -> dict[str, Any]:
        """The genomes' sizes, counting disabled links too."""
        sizes = {}
        for name, genes in {"cppn_nodes": "nodes", "cppn_links": "connections"}.items():
            mean = sum([len(getattr(genome, genes)) for genome in population]) / len(population)
            sizes[name] = {"mean": mean, "best": len(getattr(best, genes))}
        return sizes

    def _mutate(self, individual: cppn.CPPN) -> tuple[cppn.CPPN]:
        mutate = cppn.mutNudge if random.random() < self._nudges else cppn.mutCPPN
        return mutate(individual, self.config)

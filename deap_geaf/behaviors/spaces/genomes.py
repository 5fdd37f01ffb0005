"""What the spaces of neat-python's genomes share."""

from collections.abc import Sequence
from typing import Any

from deap import base

from deap_geaf import cppn
from deap_geaf.cppn.genome import count_genes


class GenomeSpace:
    """The operators of CPPNs, in which the share ``nudges`` of mutations only move weights."""

    def __init__(self, config: cppn.Config, nudges: float) -> None:
        self.config, self._nudges = config, nudges

    def register(self, toolbox: base.Toolbox, weights: Sequence[float]) -> None:
        cppn.register(toolbox, self.config, weights, self._nudges)

    def describe(self, population: Sequence[Any], best: Any) -> dict[str, Any]:
        """The genomes' sizes, counting disabled links too."""
        counts = zip(count_genes(population), count_genes([best]), strict=True)
        nodes, links = ({"mean": total / len(population), "best": own} for total, own in counts)
        return {"cppn_nodes": nodes, "cppn_links": links}

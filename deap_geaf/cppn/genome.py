"""A neat-python genome that is a DEAP individual."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from typing import Any, NamedTuple, Self

import neat
import numpy as np
from neat.genes import DefaultConnectionGene, DefaultNodeGene

from deap_geaf.cppn import breeding
from deap_geaf.cppn.config import Config, EdgeInnovations
from deap_geaf.cppn.packing import LINK_GENE, NODE_GENE, Packed, Pool, pack, plain_genes, unpack
from deap_geaf.fitness import Fitness, copy_attributes

Nodes = dict[int, DefaultNodeGene]
Links = dict[tuple[int, int], DefaultConnectionGene]


class _Opened(NamedTuple):
    nodes: Nodes
    links: Links


class CPPN(neat.DefaultGenome):
    """A ``neat.DefaultGenome`` with a DEAP fitness. Equal genes make equal individuals.

    Its genes are packed, until ``nodes`` or ``connections`` is read. They are then neat-python's
    dictionaries, to read and to change, until the next crossover or mutation packs them again.

    Args:
        key: neat-python's identifier, which DEAP does not use.
        weights: One for each objective; negative to minimise.
    """

    def __init__(self, key: object = None, weights: Sequence[float] = (1.0,)) -> None:
        self.key = key
        self._genes: Packed | _Opened = b"", b""
        if not hasattr(self, "fitness"):  # a creator subclass has set its own by now
            self.fitness = Fitness(weights)

    @property
    def nodes(self) -> Nodes:
        return self._open().nodes

    @nodes.setter
    def nodes(self, nodes: Nodes) -> None:
        self._genes = self._open()._replace(nodes=nodes)

    @property
    def connections(self) -> Links:
        return self._open().links

    @connections.setter
    def connections(self, links: Links) -> None:
        self._genes = self._open()._replace(links=links)

    @property
    def packed(self) -> Packed:
        """The genes as bytes."""
        genes = self._genes
        return pack(plain_genes(*genes)) if isinstance(genes, _Opened) else genes

    @packed.setter
    def packed(self, genes: Packed) -> None:
        self._genes = genes

    @classmethod
    def from_neat(cls, genome: neat.DefaultGenome, weights: Sequence[float] = (1.0,)) -> Self:
        """A copy of a plain neat-python genome, without its fitness."""
        return cls.from_json(plain_genes(genome.nodes, genome.connections), weights, genome.key)

    def to_neat(self) -> neat.DefaultGenome:
        """A plain ``neat.DefaultGenome``, whose fitness is the first weighted objective."""
        genome, twin = neat.DefaultGenome(self.key), deepcopy(self)
        genome.nodes, genome.connections = twin.nodes, twin.connections
        genome.fitness = self.fitness.wvalues[0] if self.fitness.valid else None
        return genome

    @classmethod
    def from_json(cls, data: Any, weights: Sequence[float] = (1.0,), key: object = None) -> Self:
        """Rebuild what ``to_json`` returned."""
        cppn = cls(key, weights)
        cppn.packed = pack(data)
        return cppn

    def to_json(self) -> dict[str, Any]:
        """The genes as plain data."""
        return unpack(self.packed)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CPPN) and self.packed == other.packed

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        twin = object.__new__(type(self))
        twin.key, twin._genes = self.key, self.packed
        copy_attributes(self, twin, memo)
        return twin

    def configure_new(self, config: Config) -> None:
        plain = neat.DefaultGenome(self.key)
        plain.configure_new(config)
        for key in config.output_keys if config.output_activation else ():
            plain.nodes[key].activation = config.output_activation
        self.packed = pack(plain_genes(plain.nodes, plain.connections))

    def inherit(self, other: CPPN) -> Self:
        """A child with this genome's structure. Each shared attribute comes from either parent.

        As in neat-python, a link that either parent has disabled is then disabled with a
        further chance of 75%.
        """
        child = type(self)(self.key, self.fitness.weights)
        (child.packed,) = vary([self, other], [(0, 1, True, breeding.UNCHANGED)])
        return child

    def mutate(self, config: Config) -> None:
        """neat-python's mutation, draw for draw, but within the config's ``max_growth``."""
        (self.packed,) = vary([self], [(0, 0, False, breeding.MUTATED)], config)

    def distance(self, other: neat.DefaultGenome, config: Config) -> float:
        """neat-python's compatibility distance."""
        return distances([self], other, config)[0]

    def add_node(self, key: int, activation: str, bias: float = 0.0) -> None:
        """Add a node that sums its inputs, or replace the one with this key."""
        self.nodes[key] = _node(key, bias, 1.0, activation, "sum", 1.0)

    def add_link(self, source: int, target: int, weight: float) -> None:
        """Add a link between two keys, or replace it. The inputs' keys are -1, -2 and so on."""
        self.connections[source, target] = _link(source, target, weight, True)

    def _open(self) -> _Opened:
        if not isinstance(self._genes, _Opened):
            plain = unpack(self._genes)
            nodes = {values[0]: _node(*values) for values in plain["nodes"]}
            self._genes = _Opened(nodes, {values[:2]: _link(*values) for values in plain["links"]})
        return self._genes


def pool_of(genomes: Sequence[neat.DefaultGenome]) -> Pool:
    """Of CPPNs, or of plain neat-python genomes."""
    return Pool.of([(g if isinstance(g, CPPN) else CPPN.from_neat(g)).packed for g in genomes])


def count_genes(genomes: Sequence[CPPN]) -> tuple[int, int]:
    """The nodes and the links of them all, with the disabled ones."""
    nodes, links = zip(*[genome.packed for genome in genomes], strict=True)
    return sum(map(len, nodes)) // NODE_GENE.itemsize, sum(map(len, links)) // LINK_GENE.itemsize


def vary(
    parents: Sequence[CPPN], origins: Any, config: Config | None = None, **odds: float
) -> list[Packed]:
    """The genes of ``breeding.children_of`` these parents. Crossover alone needs no config."""
    origins, rates = np.asarray(origins, breeding.ORIGIN), (config or _any_config()).rates
    chances = breeding.Odds(**{name: float(value) for name, value in odds.items()})
    return [*breeding.children_of(pool_of(parents), origins, chances, rates).parted()]


def distances(
    genomes: Sequence[neat.DefaultGenome], other: neat.DefaultGenome, config: Config
) -> list[float]:
    """``CPPN.distance`` from each of the genomes to the other."""
    disjoint, scale = (
        config.compatibility_disjoint_coefficient,
        config.compatibility_weight_coefficient,
    )
    pool = pool_of([*genomes, other])
    return breeding.distances_to_last(pool, float(disjoint), float(scale)).tolist()


_any_config = cache(Config)


def _node(
    key: int, bias: float, response: float, activation: str, aggregation: str, time_constant: float
) -> DefaultNodeGene:
    gene = DefaultNodeGene(key)
    gene.bias, gene.response, gene.time_constant = bias, response, time_constant
    gene.activation, gene.aggregation = activation, aggregation
    return gene


def _link(source: int, target: int, weight: float, enabled: bool) -> DefaultConnectionGene:
    innovation = EdgeInnovations.get_innovation_number(source, target)
    gene = DefaultConnectionGene((source, target), innovation)
    gene.weight, gene.enabled = weight, enabled
    return gene

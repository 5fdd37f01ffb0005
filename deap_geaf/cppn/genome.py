"""A neat-python genome that is a DEAP individual.

neat-python reaches each gene's attributes through generic tables, which is most of a generation's
time. Copying, crossover, mutation and distance are written out here for its default genes.
"""

from collections.abc import Sequence
from copy import deepcopy
from random import gauss, random
from typing import Any, Self

import neat
from neat.genes import DefaultConnectionGene, DefaultNodeGene

from deap_geaf.cppn.config import Config, EdgeInnovations
from deap_geaf.fitness import Fitness, copy_attributes

_BIAS, _, _ACTIVATION, *_ = DefaultNodeGene._gene_attributes
_WEIGHT, _ = DefaultConnectionGene._gene_attributes
_new = object.__new__


def _node(
    key: int, bias: float, response: float, activation: str, aggregation: str, time_constant: float
) -> DefaultNodeGene:
    gene = _new(DefaultNodeGene)
    gene.key, gene.bias, gene.response = key, bias, response
    gene.activation, gene.aggregation, gene.time_constant = activation, aggregation, time_constant
    return gene


def _link(
    key: tuple[int, int], innovation: int, weight: float, enabled: bool
) -> DefaultConnectionGene:
    gene = _new(DefaultConnectionGene)
    gene.key, gene.innovation, gene.weight, gene.enabled = key, innovation, weight, enabled
    return gene


def _node_values(gene: DefaultNodeGene) -> tuple[int, float, float, str, str, float]:
    time_constant = getattr(gene, "time_constant", 1.0)  # neat-python 1 has none
    return gene.key, gene.bias, gene.response, gene.activation, gene.aggregation, time_constant


class CPPN(neat.DefaultGenome):
    """A ``neat.DefaultGenome`` with a DEAP fitness. Equal genes make equal individuals.

    Args:
        key: neat-python's identifier, which DEAP does not use.
        weights: One for each objective; negative to minimise.
    """

    def __init__(self, key: object = None, weights: Sequence[float] = (1.0,)) -> None:
        self.key = key
        self.connections: dict[tuple[int, int], DefaultConnectionGene] = {}
        self.nodes: dict[int, DefaultNodeGene] = {}
        if not hasattr(self, "fitness"):  # a creator subclass has set its own by now
            self.fitness = Fitness(weights)

    @classmethod
    def from_neat(cls, genome: neat.DefaultGenome, weights: Sequence[float] = (1.0,)) -> Self:
        """A copy of a plain neat-python genome, without its fitness."""
        return cls.from_json(CPPN.to_json(genome), weights, genome.key)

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
        cppn.nodes = {values[0]: _node(*values) for values in data["nodes"]}
        for source, target, *values in data["links"]:
            innovation = EdgeInnovations.get_innovation_number(source, target)
            cppn.connections[source, target] = _link((source, target), innovation, *values)
        return cppn

    def to_json(self) -> dict[str, Any]:
        """The genes as plain data."""
        return {
            "nodes": [_node_values(gene) for gene in self.nodes.values()],
            "links": [(*gene.key, gene.weight, gene.enabled) for gene in self.connections.values()],
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CPPN) and self.to_json() == other.to_json()

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        twin = _new(type(self))
        twin.nodes = {key: _node(*_node_values(gene)) for key, gene in self.nodes.items()}
        twin.connections = {
            key: _link(key, gene.innovation, gene.weight, gene.enabled)
            for key, gene in self.connections.items()
        }
        twin.key = self.key
        copy_attributes(self, twin, memo)
        return twin

    def inherit(self, other: CPPN) -> Self:
        """A child with this genome's structure. Each shared attribute comes from either parent.

        As in neat-python, a link that either parent has disabled is then disabled with a
        further chance of 75%.
        """
        child = type(self)(self.key, self.fitness.weights)
        links, nodes = child.connections, child.nodes
        for edge, own in self.connections.items():
            weight, enabled = own.weight, own.enabled
            if (twin := other.connections.get(edge)) is not None:
                if random() < 0.5:
                    weight = twin.weight
                if enabled != twin.enabled:
                    enabled = random() < 0.125
            links[edge] = _link(edge, own.innovation, weight, enabled)
        for key, own in self.nodes.items():
            twin = other.nodes.get(key, own)
            nodes[key] = _node(
                key,
                (own if random() < 0.5 else twin).bias,
                (own if random() < 0.5 else twin).response,
                (own if random() < 0.5 else twin).activation,
                (own if random() < 0.5 else twin).aggregation,
                own.time_constant,
            )
        return child

    def configure_new(self, config: Config) -> None:
        super().configure_new(config)
        self._fix_outputs(config)

    def mutate(self, config: Config) -> None:
        """neat-python's mutation, draw for draw, until the genome has too many genes."""
        if config.single_structural_mutation or config.mutates_rare_attributes:
            super().mutate(config)
        else:
            if random() < config.node_add_prob:
                self.mutate_add_node(config)
            if random() < config.node_delete_prob:
                self.mutate_delete_node(config)
            if random() < config.conn_add_prob:
                self.mutate_add_connection(config)
            if random() < config.conn_delete_prob:
                self.mutate_delete_connection()
            self._mutate_links(config)
            self._mutate_nodes(config)
        self._fix_outputs(config)
        if len(self.nodes) + len(self.connections) > config.max_genes:
            self._shrink(config)

    def add_node(self, key: int, activation: str, bias: float = 0.0) -> None:
        """Add a node that sums its inputs, or replace the one with this key."""
        self.nodes[key] = _node(key, bias, 1.0, activation, "sum", 1.0)

    def add_link(self, source: int, target: int, weight: float) -> None:
        """Add a link between two keys, or replace it. The inputs' keys are -1, -2 and so on."""
        innovation = EdgeInnovations.get_innovation_number(source, target)
        self.connections[source, target] = _link((source, target), innovation, weight, True)

    def distance(self, other: neat.DefaultGenome, config: Config) -> float:
        """neat-python's compatibility distance."""
        disjoint = config.compatibility_disjoint_coefficient
        scale = config.compatibility_weight_coefficient
        own, theirs = self.nodes, other.nodes
        shared, gap = 0, 0.0
        for key, a in own.items():
            if (b := theirs.get(key)) is not None:
                shared += 1
                gap += abs(a.bias - b.bias) + abs(a.response - b.response)
                gap += abs(a.time_constant - b.time_constant)
                gap += (a.activation != b.activation) + (a.aggregation != b.aggregation)
        unshared = len(own) + len(theirs) - 2 * shared
        total = (scale * gap + disjoint * unshared) / (max(len(own), len(theirs)) or 1)

        own_links, their_links = self.connections, other.connections
        shared, gap = 0, 0.0
        for edge, a in own_links.items():
            if (b := their_links.get(edge)) is not None:
                shared += 1
                gap += abs(a.weight - b.weight) + (a.enabled != b.enabled)
        unshared = len(own_links) + len(their_links) - 2 * shared
        most = max(len(own_links), len(their_links)) or 1
        return total + (scale * gap + disjoint * unshared) / most

    def _mutate_links(self, config: Config) -> None:
        rate, power = config.weight_mutate_rate, config.weight_mutate_power
        redraw = rate + config.weight_replace_rate
        low, high = config.weight_min_value, config.weight_max_value
        toggle = {
            True: config.enabled_mutate_rate + config.enabled_rate_to_false_add,
            False: config.enabled_mutate_rate + config.enabled_rate_to_true_add,
        }
        for link in self.connections.values():
            draw = random()
            if draw < rate:
                weight = link.weight + gauss(0.0, power)
                link.weight = low if weight < low else high if weight > high else weight
            elif draw < redraw:
                link.weight = _WEIGHT.init_value(config)
            if (chance := toggle[link.enabled]) > 0 and random() < chance:
                link.enabled = random() < 0.5

    def _mutate_nodes(self, config: Config) -> None:
        for node in self.nodes.values():
            node.bias = _BIAS.mutate_value(node.bias, config)
            random()  # neat-python draws for the response, and below for the time constant
            node.activation = _ACTIVATION.mutate_value(node.activation, config)
            random()

    def _shrink(self, config: Config) -> None:
        """Drop the genes that no output needs, and if that is too little, the newest links."""
        links = {edge: link for edge, link in self.connections.items() if link.enabled}
        while True:
            needed, known = set(config.output_keys), 0
            while len(needed) > known:
                known = len(needed)
                needed |= {source for source, target in links if target in needed}
            self.nodes = {key: node for key, node in self.nodes.items() if key in needed}
            links = {edge: link for edge, link in links.items() if edge[1] in needed}
            if len(self.nodes) + len(links) <= config.max_genes:
                break
            links.popitem()
        self.connections = links

    def _fix_outputs(self, config: Config) -> None:
        if config.output_activation:
            for key in config.output_keys:
                self.nodes[key].activation = config.output_activation

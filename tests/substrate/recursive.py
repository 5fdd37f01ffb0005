"""ES-HyperNEAT as plain recursion on neat-python networks: the oracle."""

from dataclasses import dataclass, field
from statistics import fmean
from types import SimpleNamespace

import neat


@dataclass
class Cell:
    x: float
    y: float
    half_width: float
    weight: float = 0.0
    children: list = field(default_factory=list)

    def leaves(self):
        return [w for child in self.children for w in child.leaves()] or [self.weight]


def variance(weights):
    mean = fmean(weights)
    return fmean((weight - mean) ** 2 for weight in weights)


def divide(cell, pattern, level, substrate):
    half = cell.half_width / 2
    for dy in (-half, half):
        for dx in (-half, half):
            x, y = cell.x + dx, cell.y + dy
            cell.children.append(Cell(x, y, half, pattern(x, y)))
    varied = variance(cell.leaves()) > substrate.variance_threshold
    if level < substrate.depth and (level < substrate.initial_depth or varied):
        for child in cell.children:
            divide(child, pattern, level + 1, substrate)


def prune(cell, pattern, substrate):
    for child in cell.children:
        if variance(child.leaves()) > substrate.variance_threshold:
            yield from prune(child, pattern, substrate)
            continue
        step = 2 * child.half_width
        left, right, below, above = (
            abs(child.weight - pattern(child.x + dx, child.y + dy))
            for dx, dy in ((-step, 0), (step, 0), (0, -step), (0, step))
        )
        if max(min(left, right), min(below, above)) > substrate.band_threshold:
            yield (child.x, child.y), child.weight


def discover(genome, config, substrate):
    """The hidden neurons, and {(source, target): weight}. Links among them go upwards."""
    network = neat.nn.FeedForwardNetwork.create(genome, SimpleNamespace(genome_config=config))

    def explore(neuron, outgoing):
        def pattern(*point):
            return network.activate((*neuron, *point, 1) if outgoing else (*point, *neuron, 1))[0]

        root = Cell(0, 0, 1)
        divide(root, pattern, 0, substrate)
        return prune(root, pattern, substrate)

    links = {
        (("input", i), point): weight
        for i, neuron in enumerate(substrate.inputs)
        for point, weight in explore(neuron, True)
    }
    hidden, explored = {target for _, target in links}, set()
    for _ in range(substrate.iterations):
        for neuron in hidden - explored:
            explored.add(neuron)
            for point, weight in explore(neuron, True):
                if point[1] > neuron[1]:
                    links[neuron, point] = weight
                    hidden.add(point)
    useful = set()
    for o, neuron in enumerate(substrate.outputs):
        useful.add(("output", o))
        links |= {(p, ("output", o)): w for p, w in explore(neuron, False) if p in hidden}
    while more := {source for source, target in links if target in useful} - useful:
        useful |= more
    return hidden & useful, {ends: weight for ends, weight in links.items() if ends[1] in useful}

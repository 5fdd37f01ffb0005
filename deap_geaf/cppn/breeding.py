"""Children and distances of many packed genomes, in one call each."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from deap_geaf.cppn.chance import Chance, borrowed_random, draw
from deap_geaf.cppn.drafts import MISSING, Draft, find_link, find_node
from deap_geaf.cppn.mutation import MORE_LINKS, MORE_NODES, mutate, nudge
from deap_geaf.cppn.packing import LINK_GENE, NODE_GENE, Pool
from deap_geaf.cppn.rates import Rates
from deap_geaf.jit import helper, kernel

#: How a child comes about: its parents' places, and what happens to it then.
ORIGIN = np.dtype([(name, "i8") for name in ("fitter", "other", "is_crossed", "change")])
#: A ``fitter`` that asks for all four to be drawn.
BY_CHANCE = -1
UNCHANGED, MUTATED, NUDGED = range(3)


class Odds(NamedTuple):
    """Of crossover and of mutation, that a mutation is a nudge, and that a nudge moves a gene."""

    cxpb: float = 0.0
    mutpb: float = 0.0
    nudges: float = 0.0
    indpb: float = 0.3


def children_of(parents: Pool, origins: np.ndarray, odds: Odds, rates: Rates) -> Pool:
    """A child for each origin, with the same draws as ``eaSpeciated`` and the operators."""
    count, starts = len(origins), np.zeros((2, len(origins) + 1), np.int64)
    nodes = np.empty(count * (_longest(parents.node_starts) + MORE_NODES), NODE_GENE)
    links = np.empty(count * (_longest(parents.link_starts) + MORE_LINKS), LINK_GENE)
    children = Pool(nodes, starts[0], links, starts[1])
    scratch = np.zeros(2, np.int64), np.zeros(len(nodes) // max(count, 1), bool)
    with borrowed_random() as chance:
        _breed(parents, origins, odds, rates, chance, children, *scratch)
    return children


def _longest(starts: np.ndarray) -> int:
    return max(last - first for first, last in pairwise(starts.tolist()))


@kernel("cppn/chance.py", "cppn/drafts.py", "cppn/mutation.py", "cppn/rates.py")
def _breed(
    parents: Pool, origins: np.ndarray, odds: Odds, rates: Rates, chance: Chance,
    children: Pool, counts: np.ndarray, marks: np.ndarray,
) -> None:  # fmt: skip
    (nodes, node_starts, links, link_starts), choices = children, len(parents.node_starts) - 1
    for child, origin in enumerate(origins):
        if origin.fitter == BY_CHANCE:
            one, other = int(draw(chance) * choices), int(draw(chance) * choices)
            origin.fitter, origin.other = min(one, other), max(one, other)
            origin.is_crossed = draw(chance) < odds.cxpb
            origin.change = MUTATED if draw(chance) < odds.mutpb else UNCHANGED
        draft = Draft(nodes[node_starts[child] :], links[link_starts[child] :], counts, marks)
        _copy(draft, parents, origin.fitter)
        if origin.is_crossed:
            _cross(draft, parents, origin.other, chance)
        if origin.change == MUTATED and odds.nudges > 0 and draw(chance) < odds.nudges:
            origin.change = NUDGED
        if origin.change == MUTATED:
            mutate(draft, rates, chance)
        elif origin.change == NUDGED:
            nudge(draft, rates, odds.indpb, chance)
        node_starts[child + 1] = node_starts[child] + counts[0]
        link_starts[child + 1] = link_starts[child] + counts[1]


@helper
def _copy(draft: Draft, pool: Pool, genome: int) -> None:
    nodes = pool.nodes[pool.node_starts[genome] : pool.node_starts[genome + 1]]
    links = pool.links[pool.link_starts[genome] : pool.link_starts[genome + 1]]
    draft.counts[0], draft.counts[1] = len(nodes), len(links)
    for i in range(len(nodes)):
        draft.nodes[i] = nodes[i]
    for i in range(len(links)):
        draft.links[i] = links[i]


@helper
def _cross(draft: Draft, pool: Pool, other: int, chance: Chance) -> None:
    """As in neat-python, a link that one parent has disabled is then enabled one time in eight."""
    nodes = pool.nodes[pool.node_starts[other] : pool.node_starts[other + 1]]
    links = pool.links[pool.link_starts[other] : pool.link_starts[other + 1]]
    for i, own in enumerate(draft.links[: draft.counts[1]]):
        place = find_link(links, own.source, own.target, i)
        if place != MISSING:
            own.weight = links[place].weight if draw(chance) < 0.5 else own.weight
            if own.enabled != links[place].enabled:
                own.enabled = draw(chance) < 0.125
    for i, own in enumerate(draft.nodes[: draft.counts[0]]):
        place = find_node(nodes, own.key, i)
        twin = own if place == MISSING else nodes[place]
        own.bias = own.bias if draw(chance) < 0.5 else twin.bias
        own.response = own.response if draw(chance) < 0.5 else twin.response
        own.activation = own.activation if draw(chance) < 0.5 else twin.activation
        own.aggregation = own.aggregation if draw(chance) < 0.5 else twin.aggregation


@kernel("cppn/drafts.py")
def distances_to_last(pool: Pool, disjoint: float, scale: float) -> np.ndarray:
    """neat-python's compatibility distance from each other genome, with these two coefficients."""
    distances = np.zeros(len(pool.node_starts) - 2)
    nodes, links = pool.nodes[pool.node_starts[-2] :], pool.links[pool.link_starts[-2] :]

    def part(gap: float, shared: int, own: int, theirs: int) -> float:
        return (scale * gap + disjoint * (own + theirs - 2 * shared)) / max(own, theirs, 1)

    for g in range(len(distances)):
        own_nodes, gap, shared = pool.nodes[pool.node_starts[g] : pool.node_starts[g + 1]], 0.0, 0
        for i, a in enumerate(own_nodes):
            place = find_node(nodes, a.key, i)
            if place != MISSING:
                b, shared = nodes[place], shared + 1
                gap += abs(a.bias - b.bias) + abs(a.response - b.response)
                gap += abs(a.time_constant - b.time_constant)
                gap += int(a.activation != b.activation) + int(a.aggregation != b.aggregation)
        distances[g] = part(gap, shared, len(own_nodes), len(nodes))
        own_links, gap, shared = pool.links[pool.link_starts[g] : pool.link_starts[g + 1]], 0.0, 0
        for i, c in enumerate(own_links):
            place = find_link(links, c.source, c.target, i)
            if place != MISSING:
                d, shared = links[place], shared + 1
                gap += abs(c.weight - d.weight) + (c.enabled != d.enabled)
        distances[g] += part(gap, shared, len(own_links), len(links))
    return distances

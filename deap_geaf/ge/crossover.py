"""Crossovers of codons. Each changes both individuals in place and returns them.

The point crossovers cut anywhere, or, given a grammar as ``within``, among the codons that it
reads. A child that would pass ``max_length`` or ``max_depth`` keeps its parent's codons.
"""

from deap_geaf.ge.grammar import Grammar
from deap_geaf.ge.regions import MAX_LENGTH, reach, unroll
from deap_geaf.seeding import generator


def cxOnePoint[G: list[int]](ind1: G, ind2: G, within: Grammar | None = None) -> tuple[G, G]:
    """Swap the tails after one point, the same in both: the GEAF paper's crossover."""
    point = _point(min(reach(ind1, within), reach(ind2, within)))
    return _swap(ind1, ind2, slice(point, None), slice(point, None))


def cxTwoPoint[G: list[int]](ind1: G, ind2: G, within: Grammar | None = None) -> tuple[G, G]:
    """Swap the codons between two points, the same in both."""
    middle = _section(min(reach(ind1, within), reach(ind2, within)))
    return _swap(ind1, ind2, middle, middle)


def cxVariableOnePoint[G: list[int]](
    ind1: G, ind2: G, within: Grammar | None = None, max_length: int = MAX_LENGTH
) -> tuple[G, G]:
    """Swap the tails after a point drawn for each, so that lengths change."""
    tail1, tail2 = (slice(_point(reach(ind, within)), None) for ind in (ind1, ind2))
    return _swap(ind1, ind2, tail1, tail2, max_length)


def cxVariableTwoPoint[G: list[int]](
    ind1: G, ind2: G, within: Grammar | None = None, max_length: int = MAX_LENGTH
) -> tuple[G, G]:
    """Swap sections drawn for each, so that lengths change."""
    middle1, middle2 = (_section(reach(ind, within)) for ind in (ind1, ind2))
    return _swap(ind1, ind2, middle1, middle2, max_length)


def cxSubtree[G: list[int]](
    ind1: G,
    ind2: G,
    grammar: Grammar,
    max_depth: int = 17,
    max_wraps: int = 0,
    max_length: int = MAX_LENGTH,
) -> tuple[G, G]:
    """Swap two subtrees of the same non-terminal. Parents that map give children that map."""
    one, other = unroll(ind1, grammar, max_wraps), unroll(ind2, grammar, max_wraps)
    if one is None or other is None:
        return ind1, ind2
    shared = {node.rule for node in other.nodes}
    below_root = [node for node in one.nodes[1:] if node.rule in shared]
    cut1 = generator().choice(below_root or one.nodes[:1])
    cut2 = generator().choice([node for node in other.nodes if node.rule == cut1.rule])
    for child, host, cut, donor, graft in (
        (ind1, one, cut1, other, cut2),
        (ind2, other, cut2, one, cut1),
    ):
        codons = host.grafted(cut, donor.subtree(graft))
        if cut.depth + graft.height - 1 <= max_depth and len(codons) <= max_length:
            child[:] = codons
    return ind1, ind2


def _point(length: int) -> int:
    return generator().randint(1, length - 1) if length > 1 else length


def _section(length: int) -> slice:
    return slice(*sorted(generator().sample(range(length + 1), 2))) if length else slice(0, 0)


def _swap[G: list[int]](
    ind1: G, ind2: G, part1: slice, part2: slice, max_length: float = float("inf")
) -> tuple[G, G]:
    codons1, codons2 = ind1[part1], ind2[part2]
    growth = len(codons2) - len(codons1)
    if growth <= 0 or len(ind1) + growth <= max_length:
        ind1[part1] = codons2
    if growth >= 0 or len(ind2) - growth <= max_length:
        ind2[part2] = codons1
    return ind1, ind2

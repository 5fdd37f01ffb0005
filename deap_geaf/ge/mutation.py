"""Mutations of codons. Each changes the individual in place and returns it in a tuple.

Given a grammar as ``within``, only the codons that it reads are redrawn.
"""

import math

from deap_geaf.ge.grammar import MAX_CODON, Grammar
from deap_geaf.ge.growth import grow_tree
from deap_geaf.ge.regions import MAX_LENGTH, reach, unroll
from deap_geaf.seeding import generator


def mutOneCodon[G: list[int]](
    individual: G, max_codon: int = MAX_CODON, within: Grammar | None = None
) -> tuple[G]:
    """Redraw one codon: the GEAF paper's mutation."""
    if length := reach(individual, within):
        individual[generator().randrange(length)] = generator().randint(0, max_codon)
    return (individual,)


def mutCodons[G: list[int]](
    individual: G, indpb: float, max_codon: int = MAX_CODON, within: Grammar | None = None
) -> tuple[G]:
    """Redraw each codon with probability ``indpb``."""
    position = _gap(indpb)
    end = reach(individual, within) if position < len(individual) else 0  # mostly spares a mapping
    while position < end:
        individual[int(position)] = generator().randint(0, max_codon)
        position += 1 + _gap(indpb)
    return (individual,)


def mutSubtree[G: list[int]](
    individual: G,
    grammar: Grammar,
    max_depth: int = 17,
    max_wraps: int = 0,
    max_codon: int = MAX_CODON,
    max_length: int = MAX_LENGTH,
    subtree_depth: int = 6,
) -> tuple[G]:
    """Grow a new subtree, of up to ``subtree_depth`` or the old one's depth, at a random node.

    An individual that does not map, or would pass a limit, stays as it is.
    """
    if (genome := unroll(individual, grammar, max_wraps)) is None:
        return (individual,)
    node = generator().choice(genome.nodes)
    room = min(max_depth - node.depth + 1, max(subtree_depth, node.height))
    if room >= node.height:
        subtree = grammar.encode(grow_tree(grammar, room, "grow", node.rule), max_codon=max_codon)
        if len(codons := genome.grafted(node, subtree)) <= max_length:
            individual[:] = codons
    return (individual,)


def _gap(chance: float) -> float:
    """The failures before a success, from one draw."""
    if not 0 < chance < 1:
        return 0 if chance > 0 else math.inf
    return generator().expovariate(-math.log1p(-chance)) // 1

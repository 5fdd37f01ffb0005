"""First individuals. As in DEAP, each initialiser takes the container first."""

import math
from collections.abc import Callable, Sequence

from deap_geaf.errors import InputError, check_range
from deap_geaf.ge.grammar import MAX_CODON, Grammar
from deap_geaf.ge.growth import Method, grow_tree
from deap_geaf.seeding import generator


def initRandom[T](
    container: Callable[[list[int]], T], length: int | tuple[int, int], max_codon: int = MAX_CODON
) -> T:
    """Random codons in ``0..max_codon``; ``length`` is their number, or its least and most."""
    randint = generator().randint
    count = length if isinstance(length, int) else randint(*length)
    return container([randint(0, max_codon) for _ in range(count)])


def initSensible[T](
    container: Callable[[list[int]], T],
    grammar: Grammar,
    min_depth: int,
    max_depth: int,
    tail: float = 0.5,
    max_codon: int = MAX_CODON,
) -> T:
    """Ramped half-and-half: a tree grown freely or in full, to a depth drawn from the range.

    The individual always maps. ``tail`` adds unused random codons, as a share of the used ones.
    """
    method: Method = "full" if generator().random() < 0.5 else "grow"
    return container(_tree_codons(grammar, min_depth, max_depth, method, tail, max_codon))


def initPIGrow[T](
    container: Callable[[list[int]], T],
    grammar: Grammar,
    min_depth: int,
    max_depth: int,
    tail: float = 0.5,
    max_codon: int = MAX_CODON,
) -> T:
    """Position-independent grow: branches expand in random order, one as deep as it can.

    The arguments are those of ``initSensible``.
    """
    return container(_tree_codons(grammar, min_depth, max_depth, "independent", tail, max_codon))


def initUnique[G: Sequence[int], T](
    container: Callable[[list[G]], T],
    individual: Callable[[], G],
    grammar: Grammar,
    n: int,
    max_wraps: int = 0,
    max_depth: int | None = None,
    attempts: int = 100,
) -> T:
    """A population of ``n`` individuals that all map, each to a different phenotype.

    Calls ``individual()`` at most ``attempts * n`` times, and raises if that is not enough.
    """
    found: dict[str, G] = {}
    for _ in range(attempts * n):
        candidate = individual()
        phenotype = grammar.phenotype(candidate, max_wraps, max_depth=max_depth)
        if phenotype is not None:
            found.setdefault(phenotype, candidate)
        if len(found) == n:
            break
    if len(found) < n:
        raise InputError(
            f"only {len(found)} of {n} distinct phenotypes turned up in {attempts * n} attempts; "
            "ask for fewer, or allow longer or deeper individuals"
        )
    return container(list(found.values()))


def _tree_codons(
    grammar: Grammar, min_depth: int, max_depth: int, method: Method, tail: float, max_codon: int
) -> list[int]:
    min_depth = max(min_depth, grammar.min_depth)
    check_range("max_depth", max_depth, min_depth)
    tree = grow_tree(grammar, generator().randint(min_depth, max_depth), method)
    codons = grammar.encode(tree, max_codon=max_codon)
    return codons + initRandom(list, math.ceil(tail * len(codons)), max_codon)

"""The parts of a genome that operators work on."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from deap_geaf.ge.grammar import Grammar
from deap_geaf.ge.tree import Node

#: Without a limit, variable-length genomes bloat until they fill the memory.
MAX_LENGTH = 10_000


def reach(codons: Sequence[int], within: Grammar | None) -> int:
    """How many leading codons a grammar reads: all, without one or if the mapping wraps."""
    used = _used_codons(tuple(codons), within) if within else None
    return len(codons) if used is None else used


@lru_cache(maxsize=2**9)  # selection picks the same parents many times
def _used_codons(codons: tuple[int, ...], grammar: Grammar) -> int | None:
    return grammar.map(codons).used_codons


class Unrolled(NamedTuple):
    """A genome with its wraps written out, so that each subtree is one run of codons."""

    codons: list[int]
    nodes: list[Node]

    def subtree(self, node: Node) -> list[int]:
        return self.codons[node.first_codon : node.first_codon + node.codons]

    def grafted(self, node: Node, subtree: list[int]) -> list[int]:
        after = node.first_codon + node.codons
        return self.codons[: node.first_codon] + subtree + self.codons[after:]


def unroll(codons: Sequence[int], grammar: Grammar, max_wraps: int) -> Unrolled | None:
    """None where the mapping does not finish."""
    derivation = grammar.map(codons, max_wraps)
    if (tree := derivation.tree) is None:
        return None
    length = max(len(codons), derivation.used_codons or 0)
    return Unrolled([codons[i % len(codons)] for i in range(length)], tree.nodes)

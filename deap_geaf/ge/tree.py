"""Derivation trees, stored flat so that no depth meets Python's recursion limit."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from deap_geaf.ge.analysis import Option
from deap_geaf.ge.bnf import Rule


class RuleSet(Protocol):
    """What a tree needs of its grammar."""

    rules: list[Rule]
    options: list[list[Option]]
    lazy: bool


@dataclass(slots=True)
class Node:
    """One expansion. ``size``, ``height`` and ``codons`` describe the subtree that it roots."""

    rule: int
    choice: int
    depth: int
    first_codon: int
    codons: int
    size: int = 1
    height: int = 1


@dataclass(frozen=True)
class Tree:
    """A derivation tree: the alternative taken at each expansion, leftmost first."""

    grammar: RuleSet = field(repr=False)
    choices: tuple[int, ...]
    rule: int = 0

    @property
    def symbol(self) -> str:
        """The non-terminal at the root, such as ``"<expr>"``."""
        return self.grammar.rules[self.rule].name

    @property
    def depth(self) -> int:
        """Non-terminals on the longest path down."""
        return self.nodes[0].height

    @property
    def children(self) -> list[Tree | str]:
        """Subtrees and terminals, left to right."""
        children: list[Tree | str] = []
        start = 1
        for symbol in self.grammar.rules[self.rule].productions[self.choices[0]]:
            if isinstance(symbol, str):
                children.append(symbol)
            else:
                stop = start + self.nodes[start].size
                children.append(Tree(self.grammar, self.choices[start:stop], symbol))
                start = stop
        return children

    @cached_property
    def nodes(self) -> list[Node]:
        """Every expansion, leftmost first."""
        nodes: list[Node] = []
        parents, pending, read = [], [(self.rule, 1, 0)], 0
        for index, choice in enumerate(self.choices):
            rule, depth, parent = pending.pop()
            options = self.grammar.options[rule]
            codons = 0 if self.grammar.lazy and len(options) == 1 else 1
            nodes.append(Node(rule, choice, depth, read, codons))
            parents.append(parent)
            read += codons
            pending += [(child, depth + 1, index) for child in options[choice].children[::-1]]
        for index in range(len(nodes) - 1, 0, -1):
            node, above = nodes[index], nodes[parents[index]]
            above.size += node.size
            above.codons += node.codons
            above.height = max(above.height, node.height + 1)
        return nodes

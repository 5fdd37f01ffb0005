"""What rules imply: how small each can end, and which can grow without bound."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from deap_geaf.ge.bnf import GrammarError, Production, Rule

#: The most nodes in a derivation tree. A mapping that needs more does not finish.
MAX_NODES = 100_000


class Option(NamedTuple):
    """A production, with the least depth and nodes of a tree that starts with it."""

    choice: int
    children: tuple[int, ...]
    depth: int
    size: int
    recursive: bool


def analyse(rules: Sequence[Rule]) -> list[list[Option]]:
    """Every rule's options. Refuses rules that cannot end."""
    children = [[_children(production) for production in rule.productions] for rule in rules]
    depths = _cheapest(children, lambda costs: max(costs, default=0))
    if endless := [rule for i, rule in enumerate(rules) if i not in depths]:
        names = ", ".join(rule.name for rule in endless)
        raise GrammarError(
            f"line {endless[-1].line}: {names} can never end: no alternative leads to "
            "terminals alone"
        )
    sizes = _cheapest(children, sum)
    for i, size in sizes.items():
        if size > MAX_NODES:
            rule = rules[i]
            raise GrammarError(f"line {rule.line}: {rule.name} needs over {MAX_NODES} expansions")
    bounded = _bounded(children)
    return [
        [
            Option(
                choice,
                below,
                1 + max((depths[child] for child in below), default=0),
                1 + sum(sizes[child] for child in below),
                not bounded.issuperset(below),
            )
            for choice, below in enumerate(productions)
        ]
        for productions in children
    ]


def covering_texts(rules: Sequence[Rule], options: Sequence[Sequence[Option]]) -> Iterator[str]:
    """For each production that the start can reach, a short text that uses it."""
    smallest = [min(choices, key=lambda option: option.size) for choices in options]
    shortest: dict[int, str] = {}

    def spell(symbols: Production) -> str:
        return "".join(s if isinstance(s, str) else shortest[s] for s in symbols)

    for rule in sorted(range(len(rules)), key=lambda rule: smallest[rule].size):
        shortest[rule] = spell(rules[rule].productions[smallest[rule].choice])
    reached, seen = [(0, "", "")], {0}
    for rule, before, after in reached:
        for production in rules[rule].productions:
            yield before + spell(production) + after
            for i, symbol in enumerate(production):
                if isinstance(symbol, int) and symbol not in seen:
                    seen.add(symbol)
                    left, right = spell(production[:i]), spell(production[i + 1 :])
                    reached.append((symbol, before + left, right + after))


def _children(production: Production) -> tuple[int, ...]:
    return tuple(symbol for symbol in production if isinstance(symbol, int))


def _cheapest(
    children: list[list[tuple[int, ...]]], combine: Callable[[Iterable[int]], int]
) -> dict[int, int]:
    """The least cost of each rule that can end: Dijkstra's algorithm, on a grammar."""
    users, waiting = defaultdict(list), {}
    ready: list[tuple[int, int]] = []
    for rule, productions in enumerate(children):
        for below in set(productions):
            waiting[rule, below] = len(set(below))
            for child in set(below):
                users[child].append((rule, below))
            if not below:
                heapq.heappush(ready, (1, rule))
    costs: dict[int, int] = {}
    while ready:
        cost, done = heapq.heappop(ready)
        if done not in costs:
            costs[done] = cost
            for rule, below in users[done]:
                waiting[rule, below] -= 1
                if not waiting[rule, below]:
                    heapq.heappush(ready, (1 + combine(costs[child] for child in below), rule))
    return costs


def _bounded(children: list[list[tuple[int, ...]]]) -> set[int]:
    """The rules from which no cycle can be reached."""
    order = TopologicalSorter({i: set().union(*below) for i, below in enumerate(children)})
    with suppress(CycleError):
        order.prepare()
    bounded: set[int] = set()
    while ready := order.get_ready():
        bounded.update(ready)
        order.done(*ready)
    return bounded

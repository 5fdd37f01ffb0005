"""Random derivation trees within a depth."""

from typing import Literal

from deap_geaf.errors import check_range
from deap_geaf.ge.analysis import MAX_NODES, Option
from deap_geaf.ge.grammar import Grammar
from deap_geaf.ge.tree import Tree
from deap_geaf.seeding import generator

# Past this many nodes a tree takes its smallest options, since a full one grows exponentially.
_LARGE_TREE = 5_000

Method = Literal["grow", "full", "independent"]


def grow_tree(grammar: Grammar, max_depth: int, method: Method, rule: int = 0) -> Tree:
    """A random tree no deeper than ``max_depth``.

    ``grow`` picks any production that fits. ``full`` prefers recursive ones. ``independent``
    expands open branches in random order, and keeps the last recursive one going until some
    branch has reached the depth.
    """
    check_range("max_depth", max_depth, min(option.depth for option in grammar.options[rule]))
    recursive = {i for i, own in enumerate(grammar.options) if any(o.recursive for o in own)}
    chosen: dict[int, tuple[int, range]] = {}
    branches, created = [(0, rule, 1)], 1
    open_recursive, deepest = (1 if rule in recursive else 0), 1
    while branches:
        if method == "independent":
            pick = generator().randrange(len(branches))
            branches[pick], branches[-1] = branches[-1], branches[pick]
        node, symbol, depth = branches.pop()
        if symbol in recursive:
            open_recursive -= 1
        deepest = max(deepest, depth)
        last_chance = method == "independent" and not open_recursive and deepest < max_depth
        fitting = [o for o in grammar.options[symbol] if depth + o.depth - 1 <= max_depth]
        option = _choose(fitting, created, keep_growing=method == "full" or last_chance)
        children = range(created, created + len(option.children))
        chosen[node] = option.choice, children
        branches += [(n, s, depth + 1) for n, s in zip(children, option.children, strict=True)]
        open_recursive += sum(child in recursive for child in option.children)
        created = children.stop
        check_range("the nodes of a tree this shallow", created, 1, MAX_NODES)

    choices, pending = [], [0]
    while pending:
        choice, children = chosen[pending.pop()]
        choices.append(choice)
        pending += reversed(children)
    return Tree(grammar, tuple(choices), rule)


def _choose(options: list[Option], nodes: int, *, keep_growing: bool) -> Option:
    if nodes > _LARGE_TREE:
        return min(options, key=lambda option: option.size)
    if keep_growing:
        options = [option for option in options if option.recursive] or options
    return generator().choice(options)

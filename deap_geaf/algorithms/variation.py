"""Offspring as DEAP's ``varAnd`` and ``varOr`` make them, with the same draws.

Those draw from ``random`` alone, which any other thread may draw from too.
"""

from collections.abc import Sequence
from typing import Any

from deap import base

from deap_geaf.seeding import generator


def mate_and_mutate(
    parents: Sequence[Any], toolbox: base.Toolbox, cxpb: float, mutpb: float
) -> list[Any]:
    """A child for each parent. Neighbours may cross, and then each child may mutate."""
    random, children = generator(), [toolbox.clone(parent) for parent in parents]
    for i in range(1, len(children), 2):
        if random.random() < cxpb:
            children[i - 1 : i + 1] = map(_unscored, toolbox.mate(*children[i - 1 : i + 1]))
    return [
        _unscored(*toolbox.mutate(child)) if random.random() < mutpb else child
        for child in children
    ]


def mate_or_mutate(parents: Sequence[Any], toolbox: base.Toolbox, cxpb: float, mutpb: float) -> Any:
    """One child: of two parents, or a mutant of one, or else a parent as it is."""
    random = generator()
    chance = random.random()
    if chance < cxpb:
        return _unscored(toolbox.mate(*map(toolbox.clone, random.sample(parents, 2)))[0])
    parent = random.choice(parents)
    return _unscored(*toolbox.mutate(toolbox.clone(parent))) if chance < cxpb + mutpb else parent


def _unscored(child: Any) -> Any:
    del child.fitness.values
    return child

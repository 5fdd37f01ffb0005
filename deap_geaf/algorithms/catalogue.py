"""The classes, functions and GP nodes that a checkpoint may name."""

import array
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from deap import base, creator, gp

from deap_geaf.errors import InputError
from deap_geaf.fitness import Fitness

_SCALARS = (object, bool, int, float, complex, str)
_CONTAINERS = (list, tuple, set, frozenset, dict, Counter, array.array, np.ndarray, Fitness)


class Unsavable(TypeError):
    """A value that a checkpoint could not bring back."""


class Catalogue:
    """Names for what is code and not data. A file picks from these, and imports nothing.

    It starts with DEAP's ``creator`` classes and the toolbox's primitive sets.
    """

    def __init__(self, toolbox: base.Toolbox) -> None:
        self._is_learning = False
        self._entries: dict[str, object] = {}
        created = [one for one in vars(creator).values() if isinstance(one, creator.MetaCreator)]
        self._entries |= {_name(one): one for one in (*_SCALARS, *_CONTAINERS, *created)}
        bound = [value for cls in created for value in vars(cls).values()]
        for pset in _primitive_sets([*bound, *vars(toolbox).values()]):
            groups = [*pset.primitives.values(), *pset.terminals.values()]
            nodes = [node for group in groups for node in group]
            self._entries |= {_name(one): one for one in (*nodes, *pset.terminals)}
        self._learned: set[str] = set()

    @contextmanager
    def learning(self) -> Iterator[None]:
        """Inside ``with``, whatever is named becomes an entry."""
        self._is_learning = True
        try:
            yield
        finally:
            self._is_learning = False

    def name(self, entry: object) -> str:
        """The name by which ``find`` returns this entry in any run of the same script."""
        name = _name(entry)
        if isinstance(entry, gp.Primitive | gp.Terminal):
            if name not in self._entries:  # a few trees would not show all the nodes there are
                raise Unsavable(f"no alias of the toolbox has a primitive set with {entry.name}")
            return name
        if self._is_learning and name not in self._learned:
            self._entries[name] = entry
            self._learned.add(name)
        known = self._entries.get(name)
        # A pool's results bring copies of `creator` classes, which differ in identity alone.
        if known is not entry and not (known and isinstance(entry, creator.MetaCreator)):
            raise Unsavable(f"{name} is not one thing that the run had from its start")
        return name

    def find(self, name: str) -> Any:
        """The entry of that name."""
        if name not in self._entries:
            raise InputError(f"the checkpoint holds a {name}, which this run does not have")
        return self._entries[name]


def _name(entry: Any) -> str:
    if isinstance(entry, gp.Primitive):
        return f"{entry.name}({', '.join(map(_name, entry.args))}) -> {_name(entry.ret)}"
    if isinstance(entry, gp.Terminal):
        return f"{entry.format()} -> {_name(entry.ret)}"
    if isinstance(entry, creator.MetaCreator):
        return f"creator.{entry.__name__}"
    # Without its module, so that a class may move.
    return getattr(entry, "__qualname__", None) or entry.__name__


def _primitive_sets(values: Iterable[object]) -> Iterator[gp.PrimitiveSetTyped]:
    for value in values:
        if isinstance(value, gp.PrimitiveSetTyped):
            yield value
        elif isinstance(value, partial):
            yield from _primitive_sets([value.func, *value.args, *value.keywords.values()])
        elif isinstance(value, list | tuple):
            yield from _primitive_sets(value)

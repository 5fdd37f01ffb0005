"""Python values as JSON data that keeps their types. ``decoding`` reads it back.

Numbers, text, lists and dictionaries with text keys stand for themselves. Anything else is a
dictionary whose ``TAG`` says what it is.
"""

import array
import base64
import io
import random
from collections import deque
from collections.abc import Iterable
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np
from deap import gp

from deap_geaf.algorithms.catalogue import Catalogue, Unsavable
from deap_geaf.algorithms.content import spell

TAG = "$"
#: What an object may be built on. All else that it holds must be in its attributes.
BASES = (list, tuple, set, frozenset, dict, array.array, np.ndarray, object)

_PLAIN = frozenset({type(None), bool, int, float, str})
_CODE = (type, FunctionType, BuiltinFunctionType, ModuleType, gp.Primitive)
_IMMUTABLE_TYPE = 1 << 8  # the flag of classes written in C


class Encoder:
    """Encodes values. An object that it meets twice is decoded as one object again."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        # Each object is kept beside its place, so that no other takes its id.
        self._places: dict[int, tuple[int, object]] = {}

    def encode(self, value: Any) -> Any:
        """JSON data, or else ``Unsavable`` is raised."""
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind is list:
            return self._each(value)
        if kind is dict and TAG not in value and all(type(key) is str for key in value):
            return {key: self.encode(item) for key, item in value.items()}
        if kind in (tuple, frozenset, dict):
            return {TAG: kind.__name__, "items": self._items(value)}
        if kind is bytes:
            return {TAG: "bytes", "hex": value.hex()}
        if kind is complex:
            return {TAG: "complex", "parts": [value.real, value.imag]}
        if isinstance(value, np.generic):
            return {TAG: "scalar", "dtype": value.dtype.str, "hex": value.tobytes().hex()}
        if isinstance(value, np.dtype):
            return {TAG: "dtype", "empty": self._array(np.empty(0, value))}
        if isinstance(value, gp.Terminal):
            return self._terminal(value)
        if isinstance(value, _CODE):
            return {TAG: "named", "name": self._catalogue.name(value)}
        if id(value) in self._places:
            return {TAG: "same", "place": self._places[id(value)][0]}
        self._places[id(value)] = len(self._places), value
        return self._stateful(value)

    def _stateful(self, value: Any) -> dict[str, Any]:
        kind = type(value)
        if kind is random.Random:
            return {TAG: "random", "state": self.encode(value.getstate())}
        if kind is np.random.Generator:
            return {TAG: "generator", "state": self.encode(value.bit_generator.state)}
        if kind is np.random.RandomState:
            return {TAG: "random_state", "state": self.encode(value.get_state(legacy=False))}
        if kind is np.random.SeedSequence:
            return {TAG: "seed_sequence", "state": self.encode(value.state)}
        if kind is deque:
            return {TAG: "deque", "items": self._each(value), "maxlen": value.maxlen}
        if any(cls.__flags__ & _IMMUTABLE_TYPE and cls not in BASES for cls in kind.__mro__):
            raise Unsavable(f"a {kind.__name__} keeps its state out of sight")
        return {
            TAG: "object",
            "class": self._catalogue.name(kind),
            "items": self._items(value),
            "attributes": self.encode(attributes_of(value)),
        }

    def _terminal(self, node: gp.Terminal) -> dict[str, Any]:
        name = self._catalogue.name
        if isinstance(type(node), gp.MetaEphemeral):
            return {TAG: "ephemeral", "class": name(type(node)), "value": self.encode(node.value)}
        if type(node.value) in (int, float):  # some operators make numbers that no set has
            return {TAG: "number", "value": node.value, "type": name(node.ret)}
        return {TAG: "named", "name": name(node)}

    def _items(self, value: object) -> Any:
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, array.array):
            return [value.typecode, value.tolist()]
        if isinstance(value, dict):
            return [self._each(pair) for pair in value.items()]
        if isinstance(value, set | frozenset):
            return self._each(sorted(value, key=spell))
        return self._each(value) if isinstance(value, list | tuple) else None

    def _array(self, values: np.ndarray) -> Any:
        if values.dtype == object:
            return {"shape": values.shape, "objects": self._each(values.flat)}
        # The .npy format keeps the order in memory, on which the rounding of a product depends.
        file = io.BytesIO()
        np.save(file, np.asarray(values), allow_pickle=False)
        return base64.b64encode(file.getvalue()).decode()

    def _each(self, values: Iterable[object]) -> list[Any]:
        return [value if type(value) in _PLAIN else self.encode(value) for value in values]


def attributes_of(value: object) -> dict[str, Any]:
    """An object's own attributes, those in slots included."""
    slots = [name for cls in type(value).__mro__ for name in _slots_of(cls)]
    filled = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    return filled | getattr(value, "__dict__", {})


def _slots_of(cls: type) -> list[str]:
    if "__slots__" not in vars(cls):
        return []
    return [name for name, slot in vars(cls).items() if isinstance(slot, MemberDescriptorType)]


def settle_sets(population: Iterable[object]) -> None:
    """Refill individuals that are sets in the order in which a checkpoint refills them.

    A set's order follows from its history, and decides what ``pop`` takes and how a sum rounds.
    """
    for individual in population:
        if isinstance(individual, set):
            items = sorted(individual, key=spell)
            individual.clear()
            individual.update(items)

"""A text that stands for all of a value's content, in any process.

``repr`` will not do: it shortens long arrays, and shows an address for a plain object.
"""

import dataclasses
import hashlib
import sys
from collections.abc import Callable, Iterable
from functools import cache, partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from deap import base

#: The ids of the objects that a value lies within, by which a cycle is seen.
Parents = tuple[int, ...]

_EXACT_REPR = frozenset({type(None), bool, int, float, complex, str, bytes})


class NoContent(TypeError):
    """The value holds something that cannot be read, such as a lock or an open file."""


def spell(value: object, parents: Parents = ()) -> str:
    """Values with the same text have the same content. A plain value reads as its ``repr``."""
    if type(value) in _EXACT_REPR:
        return repr(value)
    if id(value) in parents:
        return f"<parent {parents.index(id(value))}>"
    kind: type = type(value)
    return _speller(kind)(value, (*parents, id(value)))


def digest(value: object) -> str:
    """A short stand-in for ``spell(value)``."""
    return hashlib.sha256(spell(value).encode()).hexdigest()[:16]


@cache
def _speller(kind: type) -> Callable[[Any, Parents], str]:
    if kind in _BY_TYPE:
        return _BY_TYPE[kind]
    if issubclass(kind, np.ndarray) and not issubclass(kind, np.ma.MaskedArray):
        return _array
    if issubclass(kind, np.number | np.bool_):
        return lambda number, _: f"np.{kind.__name__}({number.item()!r})"
    if issubclass(kind, type):
        return lambda cls, _: f"{cls.__module__}.{cls.__qualname__}"
    if issubclass(kind, base.Fitness):  # a result, where the phenotype is the individual itself
        return lambda *_: "<fitness>"
    if dataclasses.is_dataclass(kind):
        fields = dataclasses.fields(kind)
        compared = [field for field in fields if field.compare]
        if compared and not any(field.init for field in compared):
            # It is compared by what it derives from the rest, as an expression is by its text.
            return partial(_fields, [field.name for field in compared])
        return partial(_dataclass, [field.name for field in fields])
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return partial(_fields, kind._fields)
    return _reduced


def _joined(items: Iterable[object], parents: Parents) -> str:
    return ", ".join([spell(item, parents) for item in items])


def _list(items: list[object], parents: Parents) -> str:
    if _EXACT_REPR.issuperset(map(type, items)):
        return repr(items)
    return f"[{_joined(items, parents)}]"


def _tuple(items: tuple[object, ...], parents: Parents) -> str:
    if _EXACT_REPR.issuperset(map(type, items)):
        return repr(items)
    return f"({_joined(items, parents)}{',' if len(items) == 1 else ''})"


def _set(items: Iterable[object], parents: Parents) -> str:
    return f"set({', '.join(sorted(spell(item, parents) for item in items))})"


def _dict(items: dict[object, object], parents: Parents) -> str:
    pairs = [f"{spell(key, parents)}: {spell(item, parents)}" for key, item in items.items()]
    return "{" + ", ".join(pairs) + "}"


def _fields(names: Iterable[str], value: object, parents: Parents) -> str:
    pairs = [f"{name}={spell(getattr(value, name), parents)}" for name in names]
    return f"{type(value).__qualname__}({', '.join(pairs)})"


def _dataclass(names: list[str], value: object, parents: Parents) -> str:
    has_more = len(getattr(value, "__dict__", ())) > len(names)
    return _reduced(value, parents) if has_more else _fields(names, value, parents)


def _array(array: np.ndarray, parents: Parents) -> str:
    items = spell(array.tolist(), parents).encode() if array.dtype.hasobject else array.tobytes()
    attributes = spell(getattr(array, "__dict__", None), parents)
    return f"array({array.dtype}, {array.shape}, {hashlib.sha256(items).hexdigest()}, {attributes})"


def _function(function: FunctionType, parents: Parents) -> str:
    """A module's function goes by its name; one made on the fly, by its code and what it reads."""
    if getattr(sys.modules.get(function.__module__), function.__name__, None) is function:
        return f"{function.__module__}.{function.__name__}"
    code, scope = function.__code__, function.__globals__
    read = {name: scope[name] for name in _names_in(code) if name in scope}
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    defaults = function.__defaults__, function.__kwdefaults__
    return f"function({_joined([code, read, cells, defaults], parents)})"


def _names_in(code: CodeType) -> list[str]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return [*code.co_names, *(name for one in inner for name in _names_in(one))]


def _code(code: CodeType, parents: Parents) -> str:
    return _joined([code.co_code, code.co_consts, code.co_names, code.co_varnames], parents)


def _reduced(value: object, parents: Parents) -> str:
    """Any other object is what ``copy`` would rebuild it from."""
    try:
        parts = value.__reduce_ex__(4)
    except Exception as error:  # each class refuses in a way of its own
        raise NoContent(f"a {type(value).__name__} has no content to compare") from error
    if isinstance(parts, str):
        return f"{getattr(value, '__module__', '')}.{parts}"
    items = [list(iterator or ()) for iterator in parts[3:5]]
    return f"object({_joined([*parts[:3], *items], parents)})"


_BY_TYPE: dict[type, Callable[[Any, Parents], str]] = {
    list: _list,
    tuple: _tuple,
    set: _set,
    frozenset: _set,
    dict: _dict,
    bytearray: lambda data, _: repr(data),
    FunctionType: _function,
    CodeType: _code,
    ModuleType: lambda module, _: module.__name__,
}

"""Our formulas as C statements. An array is a NumPy array of symbols, one for each number."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import partial, reduce
from itertools import count
from typing import Any

import numpy as np

from deap_geaf.exporting.symbols import Symbol, Tracer

_CONDITIONS = {
    "less": "{} < {}",
    "less_equal": "{} <= {}",
    "equal": "{} == {}",
    "logical_or": "{} || {}",
    "isnan": "isnan({})",
}
_OPERATORS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "negative": "-{}",
    "where": "{} ? {} : {}",
    "sign": "({0} > 0) - ({0} < 0)",
    "full_like": "{1}",
}


class CTracer(Tracer):
    """Collects the body of a C function that computes in ``float`` or in ``double``."""

    def __init__(self, kind: str = "float") -> None:
        self._kind, self._suffix = kind, "f" if kind == "float" else ""
        self.take, self.concatenate, self.sum = np.take, np.concatenate, np.sum
        self.arange, self.zeros_like = np.arange, np.zeros_like
        self._count = count()
        #: The declarations that are not written yet, by the number in their symbol's name.
        self._waiting: dict[int, tuple[str, str]] = {}

    def body(self, statement: str, values: Iterable[Symbol]) -> Iterator[str]:
        """The statement for each value and its index, after the declarations that it needs.

        In that order few values are alive at a time, which keeps the stack small.
        """
        for index, value in enumerate(values):
            needed, texts = {}, [value.name]
            while texts:
                for number in map(int, re.findall(r"\bt(\d+)", texts.pop())):
                    if number in self._waiting:
                        needed[number] = self._waiting.pop(number)
                        texts.append(needed[number][1])
            yield from (
                f"const {kind} t{n} = {text};" for n, (kind, text) in sorted(needed.items())
            )
            yield statement.format(index=index, value=value.name)

    def apply(self, name: str, *arguments: Any) -> Any:
        return np.frompyfunc(partial(self._statement, name), len(arguments), 1)(*arguments)

    def max(self, row: np.ndarray, axis: int, keepdims: bool) -> Symbol:
        return reduce(self.maximum, row.ravel())

    def argmax(self, values: np.ndarray, axis: int) -> Symbol:
        best, place = values[0], self.full_like(values[0], 0)
        for k, value in enumerate(values[1:], 1):
            wins = best < value
            best, place = self.where(wins, value, best), self.where(wins, k, place)
        return place

    def row(self, texts: list[str]) -> np.ndarray:
        """One row of values, from their C expressions."""
        return np.array([[self.declare(text) for text in texts]], object)

    def declare(self, text: str, kind: str | None = None) -> Symbol:
        number = next(self._count)
        self._waiting[number] = kind or self._kind, text
        return Symbol(self, f"t{number}")

    def _statement(self, name: str, *arguments: Symbol | float) -> Symbol:
        texts = [a.name if isinstance(a, Symbol) else literal(a, self._kind) for a in arguments]
        if name in _CONDITIONS:
            return self.declare(_CONDITIONS[name].format(*texts), "int")
        if name in _OPERATORS:
            return self.declare(_OPERATORS[name].format(*texts))
        function = "pow" if name == "power" else name
        return self.declare(f"{function}{self._suffix}({', '.join(texts)})")


def literal(value: float, kind: str = "float") -> str:
    """A number that C reads back exactly."""
    with np.errstate(over="ignore"):
        number = np.float32(value) if kind == "float" else np.float64(value)
    if not math.isfinite(number):
        return "NAN" if math.isnan(number) else "INFINITY" if number > 0 else "-INFINITY"
    return f"{number!s}f" if kind == "float" else str(number)


def identifier(name: str) -> str:
    """A file's name as the start of the names in its header."""
    return re.sub(r"^(?![a-z])", "model_", re.sub(r"[^a-z0-9]", "_", name.lower()))


def string(text: str) -> str:
    """Users' text as a C string, in which nothing can end the string or make a trigraph."""
    safe = (
        chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in text.encode()
    )
    return f'"{"".join(safe)}"'

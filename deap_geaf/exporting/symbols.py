"""A NumPy-like namespace that writes operations down, so that our formulas become other code."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any


def _operator(name: str, reflected: bool = False) -> Callable[..., Symbol]:
    def method(self: Symbol, *others: object) -> Symbol:
        return (
            self.xp.apply(name, *others, self) if reflected else self.xp.apply(name, self, *others)
        )

    return method


class Symbol:
    """The name of a value that the written code will compute."""

    __array_priority__ = 1000  # so that NumPy leaves `array + symbol` to the symbol

    def __init__(self, xp: Tracer, name: str) -> None:
        self.xp, self.name = xp, name

    def __getitem__(self, rows_and_columns: tuple[slice, slice]) -> Symbol:
        columns = rows_and_columns[1]
        return self.xp.take(self, range(columns.start, columns.stop), axis=1)

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("less", reflected=True), _operator("less_equal", reflected=True)
    __neg__ = _operator("negative")


class Tracer(ABC):
    """Any function of NumPy's name becomes a call of ``apply``, unless it is spelled out here."""

    @abstractmethod
    def apply(self, name: str, *arguments: Any) -> Any:
        """Write down one operation, on symbols and numbers."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(self.apply, name)

    def square(self, x: Any) -> Any:
        return x * x

    def ones_like(self, x: Any) -> Any:
        return self.full_like(x, 1.0)

    def maximum(self, a: Any, b: Any) -> Any:
        return self.where(self.logical_or(self.less(b, a), self.isnan(a)), a, b)

    def clip(self, x: Any, low: float, high: float) -> Any:
        return self.where(self.less(high, x), high, self.maximum(x, low))

"""Columns of numbers to a network's inputs, in any NumPy-like namespace.

This file needs NumPy alone, because the exports carry a copy of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from deap_geaf.data.columns.categories import Category, tidy
from deap_geaf.data.columns.types import ColumnType, type_from_json, type_to_json

DAY = 86_400.0
WEEK = 7 * DAY
YEAR = 365.2425 * DAY

#: The forms in which input neurons can read a number.
VALUES = ("raw", "scaled", "quantile")


def restore_values(xp: Any, values: Any, mean: Any, scale: Any, log_offset: Any) -> Any:
    """A network's standardised values in the target's own unit, or in each output's."""
    values = values * scale + mean
    return values if log_offset is None else xp.maximum(xp.exp(values) - log_offset, 0.0)


def number_value(
    xp: Any, name: str, standardised: Any, fill: Any, limit: float | None, knots: Sequence[Any]
) -> Any:
    """One of ``VALUES`` for a standardised number, which is NaN where it is missing.

    The raw one is only filled in. The scaled one is bent to stay within the limit. The quantile
    follows the share of the training rows below, from -2 to 2, where most scaled values lie too.
    """
    filled = xp.where(xp.isnan(standardised), fill, standardised)
    raw = xp.clip(filled, -1e15, 1e15)  # so that its square is finite
    if name == "quantile":
        passed = (xp.clip((raw - low) / (high - low), 0.0, 1.0) for low, high in pairwise(knots))
        return sum(passed, next(passed)) * (4 / (len(knots) - 1)) - 2.0
    return raw / xp.sqrt(1 + xp.square(raw / limit)) if name == "scaled" and limit else raw


class Columns(NamedTuple):
    """A table's columns in the form for which float32 is enough."""

    #: Numbers and dates, less their centres and over their spreads; NaN where missing.
    standardised: Any
    #: For each cycle, a column of the time since it began.
    seconds: Sequence[Any]
    #: For each category, the index of its level or -1.
    codes: Any


@dataclass(frozen=True)
class Encoding:
    """What was learned from the training columns, as plain data.

    A column's cells are first read by its type. The inputs are then the filled and scaled numbers
    and dates, flags for the missing ones, one-hot categories, and the dates' cycles.

    Attributes:
        names: The columns; None where they had no names.
        types: Each column's type.
        fill: For each number or date, what stands for a missing one.
        flagged: Which of those have a flag.
        mean: Their centres.
        scale: Their spreads.
        limit: Scaled values are bent to stay within this.
        cycles: Each cycle's place among the numbers and dates, and its period in seconds.
        precise: The places among them of those for which float32 is too coarse.
        knots: For input neurons, the raw values that part each one's rows into equal shares.
    """

    names: list[str] | None
    types: list[ColumnType]
    fill: list[float]
    flagged: list[int]
    mean: list[float]
    scale: list[float]
    limit: float | None
    cycles: list[tuple[int, float]]
    precise: list[int]
    knots: list[list[float]] = field(default_factory=list)

    @property
    def n_columns(self) -> int:
        """The columns that it reads."""
        return len(self.types)

    @property
    def column_names(self) -> list[str]:
        """Their names, or numbered ones where they had none."""
        return self.names or [f"column_{i + 1}" for i in range(self.n_columns)]

    @property
    def n_inputs(self) -> int:
        """The inputs that it makes."""
        levels = sum(map(len, self.categories))
        return len(self.mean) + len(self.flagged) + levels + 2 * len(self.cycles)

    @property
    def numeric(self) -> list[int]:
        """The positions of the numbers and dates."""
        return [i for i, kind in enumerate(self.types) if not isinstance(kind, Category)]

    @property
    def text(self) -> list[int]:
        """The positions of the categories."""
        return [i for i, kind in enumerate(self.types) if isinstance(kind, Category)]

    @property
    def categories(self) -> list[Sequence[str]]:
        """The levels of each category."""
        return [kind.levels for kind in self.types if isinstance(kind, Category)]

    def named_columns(self, columns: Sequence[Any]) -> list[Any] | None:
        """Which of a DataFrame's columns to read, in order; None to take them by position."""
        if (
            not self.names
            or self.names == [*columns]
            or not all(isinstance(c, str) for c in columns)
        ):
            return None
        given = {tidy(name): name for name in columns} | {name: name for name in columns}
        if absent := [repr(name) for name in self.names if name not in given]:
            raise ValueError(f"the model needs the column(s) {', '.join(absent)}")
        return [given[name] for name in self.names]

    @property
    def raw_fill(self) -> np.ndarray:
        """``fill`` as raw values."""
        return ((np.array(self.fill) - self.mean) / self.scale).astype(np.float32)

    def encode(self, columns: np.ndarray) -> np.ndarray:
        """A float32 matrix, from float64 columns as their types read them."""
        return self.inputs(np, self.standardise(columns)).astype(np.float32, copy=False)

    def standardise(self, columns: np.ndarray) -> Columns:
        """The part of ``encode`` that needs float64."""
        numbers = columns[:, self.numeric] if self.text else columns
        with np.errstate(over="ignore"):
            standardised = ((numbers - self.mean) / self.scale).astype(np.float32)
        # Cycles stay in float64 to the end, so that every processor rounds them alike.
        seconds = [numbers[:, [i]] % period for i, period in self.cycles]
        return Columns(standardised, seconds, columns[:, self.text])

    def inputs(self, xp: Any, columns: Columns, value: str = "scaled") -> Any:
        """The rest of ``encode``, with one of ``VALUES`` for the numbers and dates."""
        blocks = [self.value(xp, columns, value)] if self.mean else []
        blocks += self.other_inputs(xp, columns)
        return xp.concatenate(blocks, axis=1) if blocks[1:] else blocks[0]

    def value(self, xp: Any, columns: Columns, name: str) -> Any:
        """One of ``VALUES``, for each number and date."""
        knots = [*np.array(self.knots, np.float32).T] if name == "quantile" else []
        return number_value(xp, name, columns.standardised, self.raw_fill, self.limit, knots)

    def other_inputs(self, xp: Any, columns: Columns) -> list[Any]:
        """Blocks of flags, one-hot categories and cycles."""
        (standardised, seconds, codes), blocks = columns, []
        one, zero = np.float32(1), np.float32(0)
        if self.flagged:
            missing = xp.isnan(xp.take(standardised, np.array(self.flagged), axis=1))
            blocks.append(xp.where(missing, one, zero))
        for i, levels in enumerate(self.categories):
            if levels:
                indices = np.arange(len(levels), dtype=np.float32)
                blocks.append(xp.where(xp.equal(codes[:, i : i + 1], indices), one, zero))
        for (_, period), elapsed in zip(self.cycles, seconds, strict=True):
            if period == WEEK:  # the weekday; half a second keeps midnight clear of rounding
                elapsed = xp.floor((elapsed + 0.5) / DAY) * DAY
            angle = elapsed * (2 * np.pi / period)
            blocks += [xp.where(xp.isnan(angle), zero, wave(angle)) for wave in (xp.cos, xp.sin)]
        return blocks

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"types": [type_to_json(kind) for kind in self.types]}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        rest = {name: value for name, value in saved.items() if name != "types"}
        own = cls(types=[type_from_json(kind) for kind in saved["types"]], **rest)
        counts = {len(own.numeric), len(own.fill), len(own.mean), len(own.scale)}
        counts.add(len(own.knots or own.mean))
        if len(counts) > 1 or len(own.names or own.types) != own.n_columns:
            raise ValueError("its columns do not go with their names or scales")
        return own

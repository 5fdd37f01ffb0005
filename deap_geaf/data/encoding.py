"""Columns of numbers to a network's inputs, in any NumPy-like namespace.

This file needs NumPy alone, because the exports carry a copy of it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from deap_geaf.data.columns.categories import Category, tidy
from deap_geaf.data.columns.types import ColumnType, type_from_json, type_to_json

DAY = 86_400.0
WEEK = 7 * DAY
YEAR = 365.2425 * DAY


def restore_values(
    xp: Any, values: Any, mean: float, scale: float, log_offset: float | None
) -> Any:
    """A network's standardised values in the target's own unit."""
    values = values * scale + mean
    return values if log_offset is None else xp.maximum(xp.exp(values) - log_offset, 0.0)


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

    def encode(self, columns: np.ndarray) -> np.ndarray:
        """A float32 matrix, from float64 columns as their types read them."""
        numbers = columns[:, self.numeric] if self.text else columns
        with np.errstate(over="ignore"):
            scaled = ((numbers - self.mean) / self.scale).astype(np.float32)
        # Cycles stay in float64 to the end, so that every processor rounds them alike.
        seconds = [numbers[:, [i]] % period for i, period in self.cycles]
        inputs = self.assemble(np, scaled, seconds, columns[:, self.text])
        return inputs.astype(np.float32, copy=False)

    def assemble(self, xp: Any, scaled: Any, seconds: Sequence[Any], codes: Any) -> Any:
        """The part of ``encode`` for which float32 is enough.

        Args:
            xp: NumPy or ``keras.ops``.
            scaled: Numbers and dates, centred and scaled; NaN where missing.
            seconds: For each cycle, a column of the time since it began.
            codes: For each category, the index of its level or -1.
        """
        blocks, one, zero = [], np.float32(1), np.float32(0)
        if self.mean:
            missing = xp.isnan(scaled)
            fill = np.float32((np.array(self.fill) - self.mean) / self.scale)
            z = xp.clip(
                xp.where(missing, fill, scaled), -1e15, 1e15
            )  # so that its square is finite
            blocks.append(z / xp.sqrt(1 + xp.square(z / self.limit)) if self.limit else z)
        if self.flagged:
            blocks.append(xp.where(xp.take(missing, np.array(self.flagged), axis=1), one, zero))
        for i, levels in enumerate(self.categories):
            if levels:
                indices = np.arange(len(levels), dtype=np.float32)
                blocks.append(xp.where(xp.equal(codes[:, i : i + 1], indices), one, zero))
        for (_, period), elapsed in zip(self.cycles, seconds, strict=True):
            if period == WEEK:  # the weekday; half a second keeps midnight clear of rounding
                elapsed = xp.floor((elapsed + 0.5) / DAY) * DAY
            angle = elapsed * (2 * np.pi / period)
            blocks += [xp.where(xp.isnan(angle), zero, wave(angle)) for wave in (xp.cos, xp.sin)]
        return xp.concatenate(blocks, axis=1) if blocks[1:] else blocks[0]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"types": [type_to_json(kind) for kind in self.types]}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        rest = {name: value for name, value in saved.items() if name != "types"}
        own = cls(types=[type_from_json(kind) for kind in saved["types"]], **rest)
        counts = {len(own.numeric), len(own.fill), len(own.mean), len(own.scale)}
        if len(counts) > 1 or len(own.names or own.types) != own.n_columns:
            raise ValueError("its columns do not go with their names or scales")
        return own

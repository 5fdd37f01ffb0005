"""Sheets: groups of neurons with places in two or three dimensions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from deap_geaf.errors import InputError, check_range

#: Stands for a hidden sheet whose neurons are found in the CPPN's pattern.
DISCOVERED = "discovered"
MAX_NEURONS = 2**20

Points = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Grid:
    """A neuron in the middle of each cell of a picture that covers the square from -1 to 1.

    Neurons are in the order of the flattened picture, whose first row is at the top.

    Attributes:
        shape: Rows and columns, and maybe channels, which spread along z.
        z: The height of a flat grid in a substrate of three dimensions.
    """

    shape: tuple[int, ...]
    z: float | None = None

    def __post_init__(self) -> None:
        sides = np.atleast_1d(self.shape)
        if sides.shape not in ((2,), (3,)) or sides.dtype.kind not in "iu" or sides.min() < 1:
            raise InputError(f"a grid's shape is like (11, 11) or (8, 8, 3), not {self.shape}")
        if self.z is not None and (len(sides) > 2 or not math.isfinite(self.z)):
            raise InputError("z is a finite number, for a grid without channels")
        vars(self)["shape"] = tuple(sides.tolist())
        check_range("the number of a grid's neurons", math.prod(self.shape), 1, MAX_NEURONS)

    @property
    def points(self) -> np.ndarray:
        """(neurons, 2 or 3)."""
        centres = [(np.arange(side) + 0.5) * 2 / side - 1 for side in self.shape]
        down, across, *deep = (axis.ravel() for axis in np.meshgrid(*centres, indexing="ij"))
        height = [] if self.z is None else [np.full_like(down, self.z)]
        return np.stack([across, 0.0 - down, *deep, *height], axis=1)


#: A number of neurons in a row, their coordinates, a grid, or ``"discovered"``.
SheetLike = int | Points | Grid | Mapping[str, Any] | str


@dataclass(frozen=True, eq=False)
class Sheet:
    """Neurons that links join to another sheet's."""

    #: (neurons, 3); None where they are discovered.
    points: np.ndarray | None
    #: The height of its plane.
    z: float
    #: Whether it came with a third coordinate.
    is_spatial: bool = False
    grid: Grid | None = None


def sheet_of(given: SheetLike, y: float, z: float) -> Sheet:
    """A row stands along ``y``, and a sheet without a third coordinate at ``z``."""
    if isinstance(given, str):
        if given != DISCOVERED:
            raise InputError(f"a sheet is a number, coordinates, a Grid or {DISCOVERED!r}: {given}")
        return Sheet(None, z)
    grid = Grid(**given) if isinstance(given, Mapping) else given  # as JSON has it
    if isinstance(grid, Grid):
        return _sheet(grid.points, z, grid)
    if isinstance(given, Integral):
        count = int(given)
        check_range("the number of a sheet's neurons", count, 1, MAX_NEURONS)
        xs = np.linspace(-1, 1, count) if count > 1 else np.zeros(1)
        return _sheet(np.stack([xs, np.full(count, y)], axis=1), z)
    try:
        points = np.array(given, float)
    except TypeError, ValueError:
        points = np.array(given, object)
    is_table = points.dtype == float and points.ndim == 2 and points.shape[1] in (2, 3)
    if not (is_table and points.size and np.isfinite(points).all()):
        raise InputError(
            f"expected finite (x, y) pairs or (x, y, z) triples, not an array of {points.shape}"
        )
    return _sheet(points, z)


def _sheet(points: np.ndarray, z: float, grid: Grid | None = None) -> Sheet:
    if points.shape[1] == 3:
        return Sheet(np.ascontiguousarray(points), z, True, grid)
    return Sheet(np.column_stack([points, np.full(len(points), z)]), z, False, grid)

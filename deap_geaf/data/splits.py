"""Seeded ways to part rows, so that held-out rows are as new as a user's next ones will be."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from deap_geaf.errors import InputError

#: Rows to train on, and rows that are held out.
Fold = tuple[np.ndarray, np.ndarray]

# Rows in time order count as so many stretches that are independent of each other.
_STRETCHES = 20


class Split(Protocol):
    """A way to part the rows of one table."""

    @property
    def description(self) -> str:
        """What is held out, in words."""

    def arrange(self, labels: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
        """All rows, with those to hold out first. ``labels`` are class indices, if any."""

    def split_off(self, order: np.ndarray, share: float) -> Fold:
        """Hold out about a share of some arranged rows. Neither part is empty."""

    def folds(self, order: np.ndarray, count: int, rows: int) -> list[Fold]:
        """``count`` folds of about ``rows`` of the arranged rows, the most telling first."""

    def take(self, rows: np.ndarray) -> Split:
        """The same way to part a table of these rows only."""

    def alike(self, rows: np.ndarray) -> np.ndarray:
        """A number for each of these rows, which those share that are not independent."""


def stratified(count: int, labels: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """All rows in a random order, in which every stretch has the classes in proportion."""
    order = rng.permutation(count)
    if labels is None:
        return order
    position = np.empty(count)
    for label in np.unique(labels):
        rows = order[labels[order] == label]
        position[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
    return order[np.argsort(position[order], kind="stable")]


@dataclass(frozen=True)
class Shuffled:
    """Holds out single rows at random, with the classes in proportion."""

    size: int
    description: str = "random rows"

    def arrange(self, labels: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
        return stratified(self.size, labels, rng)

    def split_off(self, order: np.ndarray, share: float) -> Fold:
        # From the front, since a class of one row is arranged in the middle.
        size = min(max(round(share * len(order)), 1), len(order) - 1)
        return order[size:], order[:size]

    def folds(self, order: np.ndarray, count: int, rows: int) -> list[Fold]:
        order = order[:rows]
        size = len(order) // count
        parts = [slice(fold * size, (fold + 1) * size) for fold in range(count)]
        return [(np.delete(order, part), order[part]) for part in parts]

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, size=len(rows))

    def alike(self, rows: np.ndarray) -> np.ndarray:
        return rows


@dataclass(frozen=True, eq=False)
class Grouped:
    """Holds out whole groups of rows at random.

    Attributes:
        groups: A number for each row, which the rows of a group share.
        copies: A number for each row, which its copies share. A copy of a held-out row does not
            train, whatever its group.
    """

    groups: np.ndarray
    copies: np.ndarray
    description: str = "whole groups"

    def arrange(self, labels: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
        _, first, group = np.unique(self.groups, return_index=True, return_inverse=True)
        order = stratified(len(first), None if labels is None else labels[first], rng)
        # A group with most of the rows has to train, or little would be left that can.
        huge = np.bincount(group)[order] > len(group) / 2
        place = np.argsort([*order[~huge], *order[huge]])
        return np.argsort(place[group], kind="stable")

    def split_off(self, order: np.ndarray, share: float) -> Fold:
        (cut,) = self._cuts(order, [share])
        return self._fold(order[cut:], order[:cut])

    def folds(self, order: np.ndarray, count: int, rows: int) -> list[Fold]:
        if rows < len(order):
            order = order[np.linspace(0, len(order) - 1, rows).astype(int)]
        folds = self._folds(order, count)
        return [folds[i % len(folds)] for i in range(count)]

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, groups=self.groups[rows], copies=self.copies[rows])

    def alike(self, rows: np.ndarray) -> np.ndarray:
        return self.groups[rows]

    def _folds(self, order: np.ndarray, count: int) -> list[Fold]:
        parts = np.split(order, self._cuts(order, np.arange(1, count) / count))
        return [self._fold(order[~np.isin(order, part)], part) for part in parts]

    def _cuts(self, order: np.ndarray, shares: np.ndarray | list[float]) -> np.ndarray:
        """The places between groups that are nearest to some shares of the rows."""
        borders = np.flatnonzero(self.groups[order][1:] != self.groups[order][:-1]) + 1
        if not len(borders):
            raise InputError(f"there are too few to hold out {self.description}")
        return np.unique([borders[np.argmin(abs(borders - s * len(order)))] for s in shares])

    def _fold(self, training: np.ndarray, held: np.ndarray) -> Fold:
        training = training[~np.isin(self.copies[training], self.copies[held])]
        if not len(training):
            raise InputError(f"holding out {self.description} leaves only their copies to train on")
        return training, held


@dataclass(frozen=True, eq=False)
class Ordered(Grouped):
    """Holds out the latest rows, and trains on earlier ones only. Its ``groups`` are times."""

    description: str = "the latest rows"

    def arrange(self, labels: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
        return np.argsort(-self.groups, kind="stable")

    def alike(self, rows: np.ndarray) -> np.ndarray:
        times = np.unique(self.groups[rows], return_inverse=True)[1]
        return times * _STRETCHES // (times.max() + 1)

    def _folds(self, order: np.ndarray, count: int) -> list[Fold]:
        cuts = self._cuts(order, np.arange(1, count + 1) / (count + 1))
        starts = [0, *cuts[:-1]]
        return [self._fold(order[b:], order[a:b]) for a, b in zip(starts, cuts, strict=True)]

"""Validations with one training, for networks that are costly to train."""

from dataclasses import replace
from typing import Self

import numpy as np

from deap_geaf.activations.validation.cross_validation import CrossValidation
from deap_geaf.data.splits import Fold
from deap_geaf.errors import InputError

#: A search on the fit sees at most this many rows. Its finalists train on all.
MAX_FIT_ROWS = 65_536


class Holdout(CrossValidation):
    """One of our folds, or each of the user's, with one seed.

    Finalists keep both, since a model goes on from the very weights that scored best.
    """

    def fresh(self) -> Self:
        return self

    def _drawn_folds(self, rng: np.random.Generator) -> tuple[list[Fold], int]:
        return super()._drawn_folds(rng)[0], 1

    def _given_folds(self, folds: list[Fold]) -> tuple[list[Fold], int]:
        return folds, len(folds)

    def rungs(self) -> list[Self]:
        return []


class Fit(Holdout):
    """Scores a network on the rows that it trained on, which says nothing of other rows."""

    def fresh(self) -> Self:
        return self if len(self.data) <= MAX_FIT_ROWS else replace(self, purpose="finalists")

    def _drawn_folds(self, rng: np.random.Generator) -> tuple[list[Fold], int]:
        rows = np.arange(len(self.data))
        if self.purpose == "search" and len(rows) > MAX_FIT_ROWS:
            rows = np.sort(rng.choice(rows, MAX_FIT_ROWS, replace=False))
        return [(rows, rows)], 1

    def _given_folds(self, folds: list[Fold]) -> tuple[list[Fold], int]:
        raise InputError("a search on the fit holds out no rows, so it takes no cv")

"""Scores of any model's outputs on held-out rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from deap_geaf.activations.outputs import CLIP
from deap_geaf.data.targets import Target, as_vector


@dataclass(frozen=True)
class HeldOut:
    """The labels or values of rows that no model has seen.

    Attributes:
        target: The models' classes or scale.
        y: The truth for each row.
        absolute: A regression is judged by its absolute errors, and not by their squares.
    """

    target: Target
    y: ArrayLike
    absolute: bool = False

    @property
    def loss_name(self) -> Literal["log_loss", "mae", "rmse"]:
        """The score by which models are compared."""
        return "log_loss" if self.target.classes else "mae" if self.absolute else "rmse"

    def row_losses(self, outputs: np.ndarray) -> np.ndarray:
        """A row without a prediction counts as the worst probability, or as a guess of the mean."""
        if not self.target.classes:
            return abs(self.errors(outputs)) ** (1 if self.absolute else 2)
        given = (self.target.encode(self.y) * np.nan_to_num(outputs)).sum(axis=1)
        return -np.log(np.maximum(given, CLIP))

    def loss(self, mean_row_loss: np.ndarray) -> np.ndarray:
        """From a mean of ``row_losses`` to the score of ``loss_name``."""
        return np.sqrt(mean_row_loss) if self.loss_name == "rmse" else mean_row_loss

    def errors(self, outputs: np.ndarray) -> np.ndarray:
        """A regression's predictions less the truth."""
        said = np.where(np.isfinite(outputs[:, 0]), outputs[:, 0], self.target.restore(np.zeros(1)))
        return said - as_vector(self.y).astype(float)

    def scores(self, outputs: np.ndarray) -> dict[str, float | None]:
        """Those of ``Target.assess``, with ``auc`` and ``log_loss``, or with ``mae``."""
        usual = self.target.assess(outputs, self.y)
        if not self.target.classes:
            return {**usual, "mae": float(abs(self.errors(outputs)).mean())}
        log_loss = float(self.row_losses(outputs).mean())
        return {**usual, "auc": self._auc(outputs), "log_loss": log_loss}

    def _auc(self, outputs: np.ndarray) -> float | None:
        """Each class against the rest, averaged over those that some rows have and some lack."""
        truth, ranks = self.target.encode(self.y), rankdata(np.nan_to_num(outputs), axis=0)
        counts = truth.sum(axis=0, dtype=float)
        pairs = counts * (len(truth) - counts)
        wins = (ranks * truth).sum(axis=0) - counts * (counts + 1) / 2
        return float(np.mean(wins[pairs > 0] / pairs[pairs > 0])) if pairs.any() else None

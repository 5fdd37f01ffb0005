"""Scores of any model's outputs on held-out rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from deap_geaf.activations.outputs import CLIP
from deap_geaf.data.targets import Target, as_target


@dataclass(frozen=True)
class HeldOut:
    """The labels or values of rows that no model has seen.

    Attributes:
        target: The models' classes or scale.
        y: The truth for each row.
        absolute: A regression is judged by its absolute errors, and not by their squares.
        spreads: Of several outputs, what each one's errors are divided by, as their units differ.
    """

    target: Target
    y: ArrayLike
    absolute: bool = False
    spreads: float | list[float] = 1.0

    @property
    def loss_name(self) -> str:
        """The score by which models are compared."""
        if self.target.classes:
            return "log_loss"
        name = "mae" if self.absolute else "rmse"
        return name if self.spreads == 1 else f"scaled_{name}"

    def row_losses(self, outputs: np.ndarray) -> np.ndarray:
        """A row without a prediction counts as the worst probability, or as a guess of the mean."""
        if not self.target.classes:
            errors = self.errors(outputs) / self.spreads
            return np.mean(abs(errors) ** (1 if self.absolute else 2), axis=1)
        given = (self.target.encode(self.y) * np.nan_to_num(outputs)).sum(axis=1)
        return -np.log(np.maximum(given, CLIP))

    def loss(self, mean_row_loss: np.ndarray) -> np.ndarray:
        """From a mean of ``row_losses`` to the score of ``loss_name``."""
        return np.sqrt(mean_row_loss) if self.loss_name.endswith("rmse") else mean_row_loss

    def errors(self, outputs: np.ndarray) -> np.ndarray:
        """A regression's predictions less the truth, with a column for each output."""
        said = np.where(np.isfinite(outputs), outputs, self.target.restore(np.zeros(1)))
        return said - as_target(self.y).astype(float).reshape(said.shape)

    def scores(self, outputs: np.ndarray) -> dict[str, float | None]:
        """Those of ``Target.assess``, with ``auc`` or ``mae``, and the loss."""
        scores: dict[str, float | None] = {**self.target.assess(outputs, self.y)}
        if self.target.classes:
            scores["auc"] = self._auc(outputs)
        else:
            scores["mae"] = float(abs(self.errors(outputs)).mean())
        return {**scores, self.loss_name: float(self.loss(self.row_losses(outputs).mean()))}

    def _auc(self, outputs: np.ndarray) -> float | None:
        """Each class against the rest, averaged over those that some rows have and some lack."""
        truth, ranks = self.target.encode(self.y), rankdata(np.nan_to_num(outputs), axis=0)
        counts = truth.sum(axis=0, dtype=float)
        pairs = counts * (len(truth) - counts)
        wins = (ranks * truth).sum(axis=0) - counts * (counts + 1) / 2
        return float(np.mean(wins[pairs > 0] / pairs[pairs > 0])) if pairs.any() else None

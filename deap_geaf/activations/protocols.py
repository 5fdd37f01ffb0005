"""How a network is scored: on which rows, with which seeds, by which measure."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deap_geaf.activations.dataset import Dataset
from deap_geaf.activations.native.trainer import Trained, train
from deap_geaf.activations.network import Network, Replicates
from deap_geaf.activations.outputs import decode_outputs

FOLDS = 4
#: The search sees at most this many rows. The delivered model trains on all.
MAX_SEARCH_ROWS = 16_000
# Replicates × rows stay near this, so an evaluation costs about the same on any table.
_ROWS_PER_EVALUATION = 8_000
_MAX_REPLICATES = 16


class Assessment(NamedTuple):
    """A score (NaN if training failed), and the optimiser steps that it took."""

    score: float
    steps: int
    #: Each validation row's share of the error; their sum is 1 - score.
    errors: np.ndarray | None = None


def replicates_for(rows: int) -> int:
    """16, 8, 4, 2 or 1: fewer on a larger table, whose score is less noisy."""
    return min(2 ** max(round(np.log2(_ROWS_PER_EVALUATION / rows)), 0), _MAX_REPLICATES)


class CrossValidation:
    """The skill of held-out predictions, 1 - squared error / the error of a constant guess.

    That is R² for values, and the Brier skill score for class probabilities. It is smooth, so it
    orders networks that make the same mistakes.

    Args:
        data: The rows.
        rng: Draws the folds and the seeds, which all networks then share.
        effort: 1 for the full score. A quarter uses a quarter of the replicates, or of the rows.
    """

    def __init__(self, data: Dataset, rng: np.random.Generator, effort: float = 1.0) -> None:
        self.data = data
        wanted = replicates_for(len(data)) * effort
        rows = int(min(len(data), MAX_SEARCH_ROWS) * min(wanted, 1))
        parts = data.split.folds(data.split.arrange(data.labels, rng), FOLDS, rows)
        count = max(int(wanted), 1)
        self._folds = min(count, FOLDS)
        training, validation = zip(*(parts[i % FOLDS] for i in range(count)), strict=True)
        seeds = rng.integers(2**63, size=count)
        self.replicates = Replicates(seeds, _of_one_length(training), _of_one_length(validation))

        scored = self.replicates.score_rows[: self._folds]
        weights = data.problem.row_weights
        guess = np.average(data.truth, axis=0, weights=weights[:, 0])
        spread = np.mean(weights * (data.truth - guess) ** 2) * data.truth.shape[1]
        self._truth = data.truth[scored]
        sizes = np.array([len(rows) for rows in validation[: self._folds]])
        counted = np.arange(scored.shape[1]) < sizes[:, None]  # each row once
        self._weights = counted * weights[scored, 0] / (int(sizes.sum()) * (float(spread) or 1.0))

    def assess(self, network: Network, members: int = 1) -> Assessment:
        """Score the network as an ensemble of ``members``, as far as the seeds allow."""
        trained = train(network, self.data.problem, self.replicates)
        steps = int(trained.steps.sum())
        if trained.failed.any():
            return Assessment(np.nan, steps)
        seeds = len(self.replicates) // self._folds
        together = 2 ** int(np.log2(min(members, seeds)))
        predictions = predict(network, self.data, trained)
        ensembles = predictions.reshape(-1, together, *self._truth.shape).mean(axis=1)
        errors = ((ensembles - self._truth) ** 2).sum(axis=-1).mean(axis=0) * self._weights
        return Assessment(1 - float(errors.sum()), steps, errors.ravel())


class PaperProtocol:
    """Validation accuracy × test F1, on one split. It selects on those test rows."""

    def __init__(self, data: Dataset, rng: np.random.Generator) -> None:
        self.data = data
        rest, self.test_rows = data.split.split_off(data.split.arrange(None, rng), 0.25)
        training, self._validation = data.split.split_off(rest, 0.2)
        scored = np.concatenate([self._validation, self.test_rows])
        self.replicates = Replicates(rng.integers(2**63), training, scored)
        self._positive = data.truth[scored, data.target.positive] == 1

    def assess(self, network: Network, members: int = 1) -> Assessment:
        trained = train(network, self.data.problem, self.replicates)
        if trained.failed.any():
            return Assessment(np.nan, int(trained.steps[0]))
        said = predict(network, self.data, trained)[0, :, self.data.target.positive] >= 0.5
        cut = len(self._validation)
        accuracy = np.mean(said[:cut] == self._positive[:cut])
        said, actual = said[cut:], self._positive[cut:]
        f1 = 2 * np.sum(said & actual) / max(said.sum() + actual.sum(), 1)
        return Assessment(float(accuracy * f1), int(trained.steps[0]))


def _of_one_length(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Replicates train in step, so a shorter list of rows starts over."""
    return np.array([np.resize(rows, max(map(len, parts))) for rows in parts])


def predict(network: Network, data: Dataset, trained: Trained) -> np.ndarray:
    """Each replicate's probabilities or standardised values on its score rows."""
    return decode_outputs(np, trained.outputs.astype(float), network.loss(data.problem.loss).name)

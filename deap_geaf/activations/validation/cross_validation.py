"""The default validation: folds × seeds."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from deap_geaf.activations.complement import sketch
from deap_geaf.activations.dataset import Dataset
from deap_geaf.activations.problem import Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers import Trained, Trainer
from deap_geaf.activations.validation.metrics import (
    Ensembles,
    Scoring,
    Skill,
    make_metric,
    of_one_length,
)
from deap_geaf.activations.validation.protocol import RUNG_EFFORT, Assessment, stream
from deap_geaf.data.splits import Fold
from deap_geaf.errors import InputError

FOLDS = 4
#: The search sees at most this many rows. The delivered model trains on all.
MAX_SEARCH_ROWS = 16_000
# Replicates × rows stay near this, so an evaluation costs about the same on any table.
_ROWS_PER_EVALUATION = 8_000
_MAX_REPLICATES = 16
_REDRAWS = 20


@dataclass(eq=False)
class CrossValidation:
    """Scores held-out predictions, on the dataset's own folds or on folds drawn from its split.

    Attributes:
        scoring: A scikit-learn scorer or its name; by default the skill of the predictions.
        purpose: With the seed, it decides the folds and the seeds of the replicates.
        effort: 1 for the full score. A quarter uses a quarter of the replicates, or of the rows.
        fewest_seeds: Each fold is trained on at least this often.
    """

    data: Dataset
    trainer: Trainer
    seed: int
    scoring: Scoring | None = None
    purpose: str = "search"
    effort: float = 1.0
    fewest_seeds: int = 1

    sign = 1.0
    test_rows = ()

    def __post_init__(self) -> None:
        rng = stream(self.seed, self.purpose)
        for _ in range(0 if self.data.folds else _REDRAWS):
            with suppress(InputError):  # the metric may need a class that a fold lacks
                return self._arrange(rng)
        return self._arrange(rng)

    def assess(self, network: Network, members: int = 1) -> Assessment:
        return self.judge(network, self.train(network), members)

    def train(self, network: Network) -> Trained:
        """The replicates, which go round the folds."""
        return self.trainer(network, self.data.problem, self.replicates)

    def judge(self, network: Network, trained: Trained, members: int = 1) -> Assessment:
        """The score of what ``train`` gave."""
        steps = int(trained.steps.sum())
        if trained.failed.any():
            return Assessment(np.nan, steps)
        folds = len(self.held)
        together = 2 ** int(np.log2(min(members, len(self.replicates) // folds)))
        # Ensembles × their members × folds.
        places = np.arange(len(self.replicates)).reshape(-1, together, folds)
        said = self.data.decoded(network, trained.outputs)[places].mean(axis=1)
        ensembles = Ensembles(said, lambda i, fold: [*map(trained.member, places[i, :, fold])])
        try:
            score, shares = self.metric(ensembles)
        except ValueError as error:
            hint = "" if self.data.target.classes else " (a log target predicts no negative value)"
            failure = f"the metric refused its predictions: {error}{hint}"
            return Assessment(np.nan, steps, failure=failure)
        return Assessment(score, steps, shares, sketch=sketch(self._skill.errors(ensembles)))

    def rungs(self) -> list[Self]:
        return [replace(self, effort=RUNG_EFFORT)]

    def fresh(self) -> Self:
        return replace(self, purpose="finalists", fewest_seeds=2)

    def _arrange(self, rng: np.random.Generator) -> None:
        given = self.data.folds
        folds, count = self._given_folds(given) if given else self._drawn_folds(rng)
        folds = folds[:count]
        count = max(count, self.fewest_seeds * len(folds))
        training, held = zip(*(folds[i % len(folds)] for i in range(count)), strict=True)
        seeds = rng.integers(2**63, size=count)
        self.replicates = Replicates(seeds, of_one_length(training), of_one_length(held))
        #: The rows that each fold holds out.
        self.held = held[: len(folds)]
        self.metric = make_metric(self.scoring, self.data, self.held)
        self._skill = Skill(self.data, self.held)

    def _drawn_folds(self, rng: np.random.Generator) -> tuple[list[Fold], int]:
        """Folds, and the number of replicates that go round them."""
        data, wanted = self.data, _replicates_for(len(self.data)) * self.effort
        rows = int(min(len(data), MAX_SEARCH_ROWS) * min(wanted, 1))
        order = data.split.arrange(data.labels, rng)
        return data.split.folds(order, FOLDS, rows), max(int(wanted), 1)

    def _given_folds(self, folds: list[Fold]) -> tuple[list[Fold], int]:
        """The full score uses every fold, each as often as the others."""
        seeds = 2 ** int(np.log2(max(_replicates_for(len(self.data)) / len(folds), 1)))
        return folds, max(int(len(folds) * seeds * self.effort), 1)


def _replicates_for(rows: int) -> int:
    """16, 8, 4, 2 or 1: fewer on a larger table, whose score is less noisy."""
    return min(2 ** max(round(np.log2(_ROWS_PER_EVALUATION / rows)), 0), _MAX_REPLICATES)

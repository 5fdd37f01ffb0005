"""The score that an average of networks can expect, from held-out predictions of a few seeds."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from deap_geaf.activations.member import Member
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers import Trained
from deap_geaf.activations.validation.cross_validation import CrossValidation
from deap_geaf.activations.validation.metrics import Ensembles, Metric


@dataclass(frozen=True, eq=False)
class Candidate:
    """A network, trained on each fold with two or more seeds."""

    network: Network
    trained: Trained
    #: What its logits are multiplied by, which makes its probabilities more or less confident.
    confidence: float = 1.0


#: Candidates to average. One that occurs again is trained again, with another seed.
Blend = tuple[Candidate, ...]


class Judged(NamedTuple):
    """A blend with its expected score, and each row's or fold's share of that."""

    blend: Blend
    score: float
    shares: np.ndarray


class Judge:
    """Scores blends by a metric.

    What the luck of its seed costs a network falls as one over the number of seeds that are
    averaged. So a few seeds tell the score of any number, and with less noise than so many would.

    Args:
        validation: The folds that the candidates were trained on.
        metric: The score.
        gist: What the metric takes of probabilities or values. It must be linear in them.
    """

    def __init__(
        self,
        validation: CrossValidation,
        metric: Metric,
        gist: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> None:
        self._data, self._metric, self._gist = validation.data, metric, gist
        self._folds = len(validation.held)
        self.seeds = len(validation.replicates) // self._folds
        self._mean_and_luck = cache(self._measure)

    def __call__(self, blend: Blend) -> Judged:
        said, luck = np.zeros(1), 0.0
        for one, count in Counter(blend).items():
            (mean, own), share = self._mean_and_luck(one), count / len(blend)
            said = said + share * mean
            luck += own * share**2 * (1 / count - 1 / self.seeds)
        score, shares = self._metric(Ensembles(said, lambda _, fold: self.members(blend, fold)))
        return Judged(blend, score - luck, shares)

    def alone(self, network: Network, trained: Sequence[Trained]) -> float:
        """The score of a network that was trained once for each fold; -inf if it has none."""
        if any(own.failed[0] for own in trained):
            return -np.inf
        said = self._gist(self._data.decoded(network, [[own.outputs[0] for own in trained]]))
        try:
            return self._metric(Ensembles(said, lambda _, fold: [trained[fold].member(0)]))[0]
        except ValueError:  # the user's metric may refuse some predictions
            return -np.inf

    def _measure(self, one: Candidate) -> tuple[np.ndarray, float]:
        """The mean of its seeds' predictions, and what luck costs a single seed."""
        said = self._data.decoded(one.network, np.multiply(one.trained.outputs, one.confidence))
        said = self._gist(said.reshape(self.seeds, self._folds, *said.shape[1:]))
        mean = said.mean(axis=0, keepdims=True)
        together, _ = self._metric(Ensembles(mean, lambda _, fold: self.members((one,), fold)))
        alone, _ = self._metric(
            Ensembles(said, lambda i, fold: self.members((one,), fold)[i : i + 1])
        )
        return mean, max(together - alone, 0) * self.seeds / (self.seeds - 1)

    def members(self, blend: Blend, fold: int) -> list[Member]:
        """Every seed of each of its candidates, as trained without a fold's held-out rows."""
        return [
            one.trained.member(seed * self._folds + fold).with_confidence(one.confidence)
            for one in blend
            for seed in range(self.seeds)
        ]

"""The validation of a model that brings its own metrics, as a compiled Keras model does."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from deap_geaf.activations.dataset import Data
from deap_geaf.activations.problem import Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers import Trained, Trainer
from deap_geaf.activations.validation.protocol import RUNG_EFFORT, Assessment
from deap_geaf.errors import check_choice


@dataclass(eq=False)
class ReportedMetric:
    """One training, and the metric of this name that it reports on a quarter of the rows."""

    data: Data
    trainer: Trainer
    seed: int
    name: str
    sign: float
    #: The share of the training rows that is used.
    effort: float = 1.0

    test_rows = ()

    def __post_init__(self) -> None:
        split = self.data.split
        training, held = split.split_off(
            split.arrange(None, np.random.default_rng(self.seed)), 0.25
        )
        training = training[: max(int(len(training) * self.effort), 1)]
        self.replicates = Replicates(self.seed, training, held)

    def assess(self, network: Network, members: int = 1) -> Assessment:
        return self.judge(network, self.train(network))

    def train(self, network: Network) -> Trained:
        return self.trainer(network, self.data.problem, self.replicates)

    def judge(self, network: Network, trained: Trained) -> Assessment:
        """The score of what ``train`` gave."""
        if trained.failed[0]:
            return Assessment(np.nan, int(trained.steps[0]))
        check_choice("metric", self.name, trained.outputs[0])
        score = float(np.mean(trained.outputs[0][self.name]))
        return Assessment(score, int(trained.steps[0]), np.array([score]))

    def rungs(self) -> list[Self]:
        return [replace(self, effort=RUNG_EFFORT)]

    def fresh(self) -> Self:
        return replace(self, seed=self.seed + 1)


class OnValidationData(ReportedMetric):
    """The same for a problem that has validation data of its own, so no rows are parted."""

    def __post_init__(self) -> None:
        self.replicates = Replicates(self.seed, [0], [0])

    def rungs(self) -> list[Self]:
        return []

    def fresh(self) -> Self:
        """Finalists keep their seed, since the best of them is the model."""
        return self

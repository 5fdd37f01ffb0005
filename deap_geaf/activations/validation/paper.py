"""The GEAF paper's validation."""

import numpy as np

from deap_geaf.activations.dataset import Dataset
from deap_geaf.activations.problem import Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers import Trainer
from deap_geaf.activations.validation.cross_validation import CrossValidation
from deap_geaf.activations.validation.protocol import Assessment, stream
from deap_geaf.errors import InputError


class PaperSplit:
    """Validation accuracy × test F1, on one split. It selects on those test rows."""

    sign = 1.0

    def __init__(self, data: Dataset, trainer: Trainer, seed: int, scoring: object = None) -> None:
        data.check_binary("the paper's protocol")
        if scoring is not None or data.folds or data.sample_weight is not None:
            raise InputError("the paper's protocol takes no other metric, cv or sample_weight")
        self._data, self._trainer, self._seed = data, trainer, seed
        rng = stream(seed, "search")
        rest, self.test_rows = data.split.split_off(data.split.arrange(None, rng), 0.25)
        training, self._validation = data.split.split_off(rest, 0.2)
        scored = np.concatenate([self._validation, self.test_rows])
        self.replicates = Replicates(rng.integers(2**63), training, scored)
        self._positive = data.truth[scored, data.target.positive] == 1

    def assess(self, network: Network, members: int = 1) -> Assessment:
        data = self._data
        trained = self._trainer(network, data.problem, self.replicates)
        if trained.failed.any():
            return Assessment(np.nan, int(trained.steps[0]))
        said = data.decoded(network, trained.outputs)[0, :, data.target.positive] >= 0.5
        cut = len(self._validation)
        accuracy = np.mean(said[:cut] == self._positive[:cut])
        said, actual = said[cut:], self._positive[cut:]
        f1 = 2 * np.sum(said & actual) / max(said.sum() + actual.sum(), 1)
        return Assessment(float(accuracy * f1), int(trained.steps[0]))

    def rungs(self) -> list[CrossValidation]:
        return []

    def fresh(self) -> CrossValidation:
        return CrossValidation(self._data, self._trainer, self._seed, purpose="finalists")

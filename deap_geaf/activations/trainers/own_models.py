"""What the trainers of a user's own model return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from deap_geaf.expressions import Expression


class Training(NamedTuple):
    """One trained model."""

    #: With the constants that they learned written into them.
    activations: Sequence[Expression]
    weights: Any
    #: The loss and the metrics on its score rows, by name.
    scores: Mapping[str, float]
    steps: int
    loss: float


@dataclass(frozen=True)
class Trainings:
    """A ``Trained`` whose ``outputs`` are scores by name."""

    each: Sequence[Training]

    @property
    def outputs(self) -> list[Mapping[str, float]]:
        return [one.scores for one in self.each]

    @property
    def steps(self) -> np.ndarray:
        return np.array([one.steps for one in self.each])

    @property
    def final_losses(self) -> np.ndarray:
        return np.array([one.loss for one in self.each])

    @property
    def failed(self) -> np.ndarray:
        return ~np.isfinite([one.loss + one.scores.get("loss", 0) for one in self.each])

    def member(self, replicate: int) -> Training:
        return self.each[replicate]._replace(scores={})

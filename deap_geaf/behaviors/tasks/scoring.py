"""From networks to a score on each task, and the way to do that with the user's function."""

from __future__ import annotations  # some are imported only for the type checker

import inspect
from annotationlib import Format
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.behaviors.network import Networks
from deap_geaf.behaviors.tasks.grading import Grading
from deap_geaf.behaviors.tasks.seeds import UNSEEN
from deap_geaf.errors import InputError

if TYPE_CHECKING:
    from deap_geaf.behaviors.model import Model

#: From networks, and maybe a ``seed``, to their scores: (networks,) or (networks, tasks).
FitnessFunction = Callable[..., ArrayLike]


class Scoring(Protocol):
    """Scores networks on some tasks."""

    #: Why scores might not be finite, in words.
    failure: str

    @property
    def takes_seed(self) -> bool:
        """Whether its scores depend on the seed, which must then change each generation."""

    def __call__(self, networks: Networks, seed: int) -> tuple[ArrayLike, ArrayLike]:
        """Scores and losses by network and task. Rows for padding may follow."""

    def of_model(self, model: Model) -> ArrayLike:
        """The scores of a model as it would be saved."""


@dataclass
class FunctionScoring:
    """Scores by the user's function, on any scale. A loss is what a score lacks."""

    function: FitnessFunction
    grading: Grading
    failure: str = "the fitness function returned NaN or infinity for each"

    def __call__(self, networks: Networks, seed: int) -> tuple[np.ndarray, np.ndarray]:
        more = {"seed": seed} if self.takes_seed else {}
        scores = np.array(self.function(networks, **more), float)
        if scores.shape not in ((len(networks),), (len(networks), len(self.grading.names))):
            raise InputError(
                f"the fitness function must return one score for each of {len(networks)} "
                f"networks, or for each network and task, not an array of {scores.shape}"
            )
        scores = scores.reshape(len(networks), -1)
        sign, threshold = self.grading.sign, self.grading.threshold
        if threshold is None:
            return scores, -sign * scores
        return scores, np.maximum(sign * (threshold - scores), 0)

    def of_model(self, model: Model) -> np.ndarray:
        return self(model.networks(), UNSEEN)[0][0]

    @cached_property
    def takes_seed(self) -> bool:
        """Whether the function has a parameter ``seed`` that it cannot do without."""
        signature = inspect.signature(self.function, annotation_format=Format.STRING)
        seed = signature.parameters.get("seed")
        return seed is not None and seed.default is seed.empty

"""From networks to a score on each task, and the way to do that with the user's function."""

from __future__ import annotations  # some are imported only for the type checker

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.behaviors.network.protocol import Batch
from deap_geaf.behaviors.tasks.grading import Grading
from deap_geaf.behaviors.tasks.seeds import UNSEEN
from deap_geaf.errors import InputError

if TYPE_CHECKING:
    from deap_geaf.behaviors.task_model import TaskModel

#: From networks, and maybe a ``seed``, to their scores: (networks,) or (networks, tasks).
#: Or to a dictionary, with those as ``scores`` and a row for each network of any other details.
FitnessFunction = Callable[..., ArrayLike | Mapping[str, ArrayLike]]

_OUR_DETAILS = {"score", "loss", "losses", "closeness", "hidden", "cut", "links", "possible_links"}


class Scores(NamedTuple):
    """By network and task. Rows for padding may follow."""

    scores: ArrayLike
    losses: ArrayLike
    #: Further details, with a row for each network.
    details: Mapping[str, np.ndarray]


class Scoring(Protocol):
    """Scores networks on some tasks."""

    #: Why scores might not be finite, in words.
    failure: str

    @property
    def takes_seed(self) -> bool:
        """Whether its scores depend on the seed, which must then change each generation."""

    def __call__(self, networks: Batch, seed: int) -> Scores:
        """Those of all the networks."""

    def of_model(self, model: TaskModel) -> ArrayLike:
        """The scores of a model as it would be saved."""


@dataclass
class FunctionScoring:
    """Scores by the user's function, on any scale. A loss is what a score lacks."""

    function: FitnessFunction
    grading: Grading
    failure: str = "the fitness function returned NaN or infinity for each"

    def __call__(self, networks: Batch, seed: int) -> Scores:
        more = {"seed": seed} if self.takes_seed else {}
        details = _as_details(self.function(networks, **more), len(networks))
        scores = details.pop("scores")
        if scores.shape not in ((len(networks),), (len(networks), len(self.grading.names))):
            raise InputError(
                f"the fitness function must return one score for each of {len(networks)} "
                f"networks, or for each network and task, not an array of {scores.shape}"
            )
        scores = scores.reshape(len(networks), -1)
        sign, threshold = self.grading.sign, self.grading.threshold
        if threshold is None:
            return Scores(scores, -sign * scores, details)
        return Scores(scores, np.maximum(sign * (threshold - scores), 0), details)

    def of_model(self, model: TaskModel) -> np.ndarray:
        return np.asarray(self(model.networks(), UNSEEN).scores)[0]

    @cached_property
    def takes_seed(self) -> bool:
        """Whether the function has a parameter ``seed`` that it cannot do without."""
        signature = inspect.signature(self.function, annotation_format=Format.STRING)
        seed = signature.parameters.get("seed")
        return seed is not None and seed.default is seed.empty


def _as_details(returned: ArrayLike | Mapping[str, ArrayLike], count: int) -> dict[str, np.ndarray]:
    if not isinstance(returned, Mapping):
        return {"scores": np.array(returned, float)}
    details = {name: np.array(rows, float) for name, rows in returned.items()}
    if "scores" not in details or _OUR_DETAILS & details.keys():
        raise InputError(
            f'a fitness function\'s dictionary has "scores", and none of {sorted(_OUR_DETAILS)}'
        )
    for name, rows in details.items():
        if rows.shape[:1] != (count,):
            raise InputError(f"{name} needs a row for each of {count} networks, not {rows.shape}")
    return details

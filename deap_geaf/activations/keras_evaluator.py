"""The same search over any Keras model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.activations.evaluator import Evaluator
from deap_geaf.activations.own_model import OwnData, fit_with, for_own_model
from deap_geaf.activations.settings import Settings
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.keras import Arrays, Build, KerasTrainer, plain_model
from deap_geaf.activations.trainers.own_models import Training
from deap_geaf.activations.validation.reported import ReportedMetric
from deap_geaf.algorithms.child_process import end_child
from deap_geaf.algorithms.content import digest
from deap_geaf.algorithms.identity import Facts
from deap_geaf.data import choose_split
from deap_geaf.errors import InputError, check_choice, check_range
from deap_geaf.expressions import Activation, Expression
from deap_geaf.searching import Measure
from deap_geaf.storage import StrPath

_ERRORS = (
    r"loss|error|entropy|hinge|divergence|poisson|cosh|huber|false_|^(r?m[as][pl]?e|kld|[bc]ce)$"
)
_SCORES = r"acc|auc|precision|recall|f1|fbeta|r2|iou|io_u|true_|similar|correl|sensitiv|specific"


@dataclass(frozen=True)
class KerasModel:
    """The winner of a search: ``keras`` is your own model, trained on all rows."""

    network: Network
    #: As text, with any constants that they learned.
    activations: list[str]
    keras: Any

    @property
    def networks(self) -> list[Network]:
        return [self.network]

    @property
    def parameters(self) -> int:
        return self.keras.count_params()

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.keras.predict(np.asarray(X), verbose=0)

    def save(self, path: StrPath) -> None:
        self.keras.save(path)


class _Rows(OwnData):
    """The ``Data`` of a Keras model. ``problem`` is the arrays as its trainer takes them."""

    def __init__(self, arrays: Arrays, problem: object, build: Build) -> None:
        self.arrays, self.problem, self._build = arrays, problem, build
        X, y = (array.reshape(len(array), -1) for array in (arrays.x, arrays.y))
        self.split = choose_split(X, y[:, 0], shuffle=True)

    def __len__(self) -> int:
        return len(self.arrays.x)

    def model(self, network: Network, members: Sequence[Training]) -> KerasModel:
        activations, weights = members[0].activations, members[0].weights
        model = plain_model(self._build, activations, self.arrays.x[:1])
        variables = (*model.trainable_variables, *model.non_trainable_variables)
        for variable, value in zip(variables, chain(*weights), strict=True):
            variable.assign(value)
        return KerasModel(network, [activation.text for activation in activations], model)

    def datasets(self) -> list[tuple[str, Any, Any]]:
        return [("training rows", self.arrays.x, self.arrays.y)]

    def identify(self) -> Facts:
        return {"data": digest(self.arrays)}


class KerasEvaluator(Evaluator):
    """An ``Evaluator`` that trains your Keras model with each individual's activations.

    TensorFlow never frees all of a model, so training runs in a worker process that is replaced
    now and then, and memory stays flat. Use it inside ``with`` to end that process promptly.
    ``search`` gives a model with ``activations``, whose ``keras`` is your own.

    Args:
        build: From a list of activations, as callables, to a compiled model.
        X: Inputs, of which a quarter is held out for the fitness.
        y: Targets, as the model's loss expects them.
        layers: How many activations ``build`` takes.
        metric: ``"loss"``, or the name of a compiled metric.
        minimise: Whether a lower metric is better, where its name does not tell.
        settings: The grammar, the algorithm and the finalists; its network settings are not used.
        seed: Decides the split, and every model's weights and batches.
        objectives: As for ``Evaluator``; the one detail is ``score``.
        models_per_worker: Models that a worker trains before it is replaced.
        fit_options: Passed to ``model.fit``, such as ``epochs``.
    """

    trainer: Any
    data: _Rows
    _jobs: int | None = 1

    def __init__(
        self,
        build: Build,
        X: ArrayLike,
        y: ArrayLike,
        *,
        layers: int = 1,
        metric: str = "loss",
        minimise: bool | None = None,
        settings: Settings | None = None,
        seed: int = 0,
        objectives: Mapping[Measure, float] | None = None,
        models_per_worker: int = 30,
        **fit_options: Any,
    ) -> None:
        as_compiled = {"learning_rates": 1, "epochs": 1, "anneal": False}
        settings = for_own_model(settings or Settings(), layers, **as_compiled)
        if settings.race_epochs:
            raise InputError("a Keras model races on a share of the rows, and not by race_epochs")
        check_range("models_per_worker", models_per_worker, 1)
        weights = fit_options.pop("sample_weight", None)
        rows = Arrays(
            np.asarray(X), np.asarray(y), None if weights is None else np.asarray(weights)
        )
        self._build, self._options, self._models_per_worker = build, fit_options, models_per_worker
        trainer, problem = self._trainer_for(rows, settings, seed)
        lower_is_better = _is_an_error(metric) if minimise is None else minimise
        super().__init__(
            _Rows(rows, problem, build),
            settings,
            seed,
            jobs=self._jobs,
            trainer=trainer,
            validation=partial(ReportedMetric, name=metric, sign=-1.0 if lower_is_better else 1.0),
            objectives=objectives,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        end_child()

    def activations(self, individual: Sequence[int]) -> tuple[Expression, ...] | None:
        """The functions that an individual writes."""
        network = self.genome.decode(individual)
        return network.activations if network else None

    def fit(self, activations: Sequence[Activation]) -> Any:
        """Your model with these activations, trained here on all rows."""
        return self.trainer.fit(activations, self.data.arrays, self.seed)

    def _trainer_for(self, rows: Arrays, settings: Settings, seed: int) -> tuple[Any, object]:
        """The trainer, and the rows as it takes them."""
        return KerasTrainer(self._build, self._options, self._models_per_worker), rows


class KerasJaxEvaluator(KerasEvaluator):
    """A ``KerasEvaluator`` that compiles your model once, and not for each individual.

    Keras must run on JAX: set ``KERAS_BACKEND=jax`` before it is imported. The model's own loss,
    optimiser and metrics are used, and ``learn`` constants train. Of ``fit``'s options it takes
    ``epochs``, ``batch_size`` and ``sample_weight``.
    """

    _jobs = None

    def fit(self, activations: Sequence[Activation]) -> Any:
        return fit_with(activations, self).keras

    def _trainer_for(self, rows: Arrays, settings: Settings, seed: int) -> tuple[Any, object]:
        from deap_geaf.activations.trainers.feeds import Epochs
        from deap_geaf.activations.trainers.jax import JaxTrainer, capacity_for
        from deap_geaf.activations.trainers.keras_learner import KerasLearner

        options = {"epochs": 1, "batch_size": 32}
        for name, value in self._options.items():
            check_choice("option", name, (*options, "sample_weight"))
            check_range(name, value, 1)
        learner = KerasLearner(self._build, settings.layers[0], rows.take(np.arange(1)), seed)
        return JaxTrainer(learner, capacity_for(settings)), Epochs(rows, **options | self._options)


def _is_an_error(metric: str) -> bool:
    is_error, is_score = (bool(re.search(words, metric.lower())) for words in (_ERRORS, _SCORES))
    if is_error == is_score:
        raise InputError(f"is a lower {metric!r} better? Give minimise=True or minimise=False")
    return is_error

"""The same search over any Keras model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.activations.evaluator import Evaluator
from deap_geaf.activations.problem import Shape
from deap_geaf.activations.settings import CHOICES, Settings
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.keras import Arrays, Build, KerasTrainer
from deap_geaf.activations.validation.reported import ReportedMetric
from deap_geaf.algorithms.child_process import end_child
from deap_geaf.algorithms.content import digest
from deap_geaf.algorithms.identity import Facts
from deap_geaf.data import choose_split
from deap_geaf.errors import InputError, check_range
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
    keras: Any

    @property
    def activations(self) -> list[str]:
        return [expression.text for expression in self.network.activations]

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


class _Rows:
    """The ``Data`` of a model whose shape is its own affair."""

    shape = Shape(1, 1)

    def __init__(self, problem: Arrays, trainer: KerasTrainer) -> None:
        self.problem, self._trainer = problem, trainer
        X, y = (array.reshape(len(array), -1) for array in (problem.x, problem.y))
        self.split = choose_split(X, y[:, 0], shuffle=True)

    def __len__(self) -> int:
        return len(self.problem.x)

    def under(self, settings: Settings | None) -> tuple[Self, Settings]:
        return self, settings or Settings()

    def sizes(self, network: Network) -> dict[str, int]:
        return {}

    def model(self, network: Network, members: Sequence[Any]) -> KerasModel:
        model = self._trainer.built(network.activations)
        if not model.built:
            model(self.problem.x[:1])
        model.set_weights(members[0])
        return KerasModel(network, model)

    def identify(self) -> Facts:
        return {"data": digest(self.problem)}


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

    trainer: KerasTrainer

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
        settings = settings or Settings()
        if settings.max_parameters or settings.against or settings.evolve_output:
            raise InputError("max_parameters, against and evolve_output are for our own networks")
        if settings.input_grammar:
            raise InputError("input neurons are for our own networks")
        check_range("models_per_worker", models_per_worker, 1)
        fixed = dict.fromkeys(CHOICES, 1) | {"layers": layers, "ensemble": 1, "max_work": None}
        weights = fit_options.pop("sample_weight", None)
        rows = Arrays(
            np.asarray(X), np.asarray(y), None if weights is None else np.asarray(weights)
        )
        trainer = KerasTrainer(build, fit_options, models_per_worker)
        lower_is_better = _is_an_error(metric) if minimise is None else minimise
        super().__init__(
            _Rows(rows, trainer),
            settings.changed(**fixed),
            seed,
            jobs=1,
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
        return self.trainer.fit(activations, self.data.problem, self.seed)


def _is_an_error(metric: str) -> bool:
    is_error, is_score = (bool(re.search(words, metric.lower())) for words in (_ERRORS, _SCORES))
    if is_error == is_score:
        raise InputError(f"is a lower {metric!r} better? Give minimise=True or minimise=False")
    return is_error

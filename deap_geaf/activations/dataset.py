"""Training rows, prepared for a search."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Literal, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.activations.member import Member
from deap_geaf.activations.model import Model
from deap_geaf.activations.outputs import decode_outputs
from deap_geaf.activations.problem import Loss, Problem, Shape
from deap_geaf.activations.settings import Settings
from deap_geaf.activations.space import Network
from deap_geaf.algorithms.content import digest
from deap_geaf.algorithms.identity import Facts
from deap_geaf.data import Split, choose_split
from deap_geaf.data.columns.types import ColumnType
from deap_geaf.data.encoding import VALUES
from deap_geaf.data.preprocessing import Preprocessor
from deap_geaf.data.splits import Shuffled
from deap_geaf.data.splitters import folds_of
from deap_geaf.data.targets import Target, Task, as_target
from deap_geaf.data.weights import checked_weights, weigh_rows
from deap_geaf.errors import InputError, check_choice

MIN_ROWS = 4


class Data(Protocol):
    """What an ``Evaluator`` needs of the training rows."""

    @property
    def problem(self) -> Any:
        """What the trainer is given."""

    @property
    def split(self) -> Split:
        """How to part the rows."""

    @property
    def shape(self) -> Shape:
        """The inputs and outputs of a network for these rows."""

    def __len__(self) -> int: ...

    def under(self, settings: Settings | None) -> tuple[Self, Settings]:
        """The rows as a search with these settings needs them, and the settings that hold."""

    def sizes(self, network: Network) -> dict[str, int]:
        """Measures of a network for these rows, which may be objectives."""

    def model(self, network: Network, members: Sequence[Any]) -> Any:
        """The model of some trained replicates."""

    def portray(self, network: Network) -> dict[str, object]:
        """A network as a row of a table."""

    def datasets(self) -> list[tuple[str, Any, Any]]:
        """The rows as they were given, under a name."""

    def identify(self) -> Facts:
        """What a checkpoint must find unchanged."""


class Dataset:
    """Training rows with the preprocessing that was fitted on them. Keep test rows out of it.

    Args:
        X: An array or a DataFrame; text, dates and missing values are allowed.
        y: Labels or values; for several outputs, a column of values for each.
        settings: Decides whether inputs are scaled; by default the ``Evaluator``'s do.
        task: ``classification`` or ``regression``; by default guessed from ``y``.
        positive: Of two classes, the one that F1 is about.
        class_weight: ``"balanced"``, or a weight for each label.
        sample_weight: A weight for each row, in training and in the score. Rows of 0 are left out.
        loss: What a regression minimises: the ``squared`` or the ``absolute`` error.
        log_target: A regression learns the logarithm of its values, which must not be negative.
        types: The ``types`` of the ``Table`` that the rows come from; by default inferred.
        split: How the search parts the rows; by default ``choose_split(X, y, groups=groups)``.
        groups: A label for each row. No group both trains and is held out.
        cv: The search's folds instead, as in scikit-learn: a count, a splitter, or pairs of rows.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        settings: Settings | None = None,
        *,
        task: Task | None = None,
        positive: object = None,
        class_weight: Mapping[Any, float] | str | None = None,
        sample_weight: ArrayLike | None = None,
        loss: Literal["squared", "absolute"] = "squared",
        log_target: bool = False,
        types: Mapping[str, ColumnType] | None = None,
        split: Split | None = None,
        groups: ArrayLike | None = None,
        cv: object = None,
    ) -> None:
        if len(y) < MIN_ROWS:
            raise InputError(f"a search needs {MIN_ROWS} training rows, but n_samples={len(y)}")
        if split and (groups is not None or cv is not None):
            raise InputError("give either a split, or groups and cv")
        y, weights = as_target(y), checked_weights(sample_weight, len(y))
        kept = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
        self.target = _target(y[kept], task, positive, loss, log_target)
        if len(kept) < MIN_ROWS:
            raise InputError(f"a search needs {MIN_ROWS} rows of nonzero weight, not {len(kept)}")
        self.X, self.y = X if len(kept) == len(y) else take_rows(X, kept), y[kept]
        self.sample_weight = None if weights is None else weights[kept]
        #: One-hot classes or standardised values: what predictions are compared with.
        self.truth = self.target.encode(self.y)
        #: The class of each row, or None for a regression.
        self.labels = self.truth.argmax(axis=1) if self.target.classes else None
        usual = Loss.for_classes(len(self.target.classes))
        self._loss = Loss.ABSOLUTE if loss == "absolute" else usual
        self._weights = weigh_rows(self.target, self.y, class_weight, self.sample_weight)
        self._settings, self._types = settings, types
        self._prepare((settings or Settings()).scale_inputs)
        classify = self.labels is not None
        #: The user's own folds, if any.
        self.folds = None if cv is None else folds_of(cv, X, y, groups, kept, classify)
        if settings and settings.protocol == "fit":
            if groups is not None:
                raise InputError("a search on the fit holds out no rows, so it takes no groups")
            split = Shuffled(len(y))
        self.split = (split or choose_split(X, y, groups=None if self.folds else groups)).take(kept)

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def shape(self) -> Shape:
        """The inputs and outputs of a network for these rows."""
        return self.problem.shape

    def under(self, settings: Settings | None) -> tuple[Self, Settings]:
        settings = settings or self._settings or Settings()
        if settings.evolve_output:
            self.check_binary("an evolved output")
        if settings.scale_inputs != self._scaled and self._settings:
            raise InputError("the Dataset's settings and the Evaluator's differ in scale_inputs")
        data, is_straight = copy(self), self._scaled and not self.preprocessor.limit
        if settings.scale_inputs != self._scaled or (settings.bend_inputs and is_straight):
            data._prepare(settings.scale_inputs)
        if data.preprocessor.limit and not settings.bend_inputs:
            data._straighten()
        if settings.protocol == "fit" and self.target.width > 1 and not self.target.classes:
            data._share_one_scale()
        return data, settings

    def check_binary(self, what: str) -> None:
        if (count := len(self.target.classes)) != 2:
            kind = f"{count} classes" if count else "numbers"
            raise InputError(f"{what} needs two classes, not {kind}")

    def sizes(self, network: Network) -> dict[str, int]:
        shape = self.shape
        return {"parameters": network.parameters(*shape), "operations": network.operations(*shape)}

    def decoded(self, network: Network, outputs: ArrayLike) -> np.ndarray:
        """A network's last layer as probabilities or standardised values."""
        return decode_outputs(np, np.asarray(outputs, float), network.loss(self._loss).name)

    def model(self, network: Network, members: Sequence[Member]) -> Model:
        return Model(network, list(members), self.preprocessor, self.target)

    def answered(self, read: np.ndarray, members: Sequence[Member], weights: np.ndarray) -> Problem:
        """Rows as the preprocessor reads them, with the members' mean outputs for their targets."""
        inputs, values = self.preprocessor.for_networks(read)
        said = self.model(members[0].network, members).mean_outputs(inputs, values)
        return Problem(inputs, self._targets(said), self._loss, weights, values)

    def portray(self, network: Network) -> dict[str, object]:
        return {
            "activations": network.spelled,
            "input_neurons": network.inputs,
            "widths": " ".join(map(str, network.widths)),
            "parameters": network.parameters(*self.shape),
            **network.training,
        }

    def datasets(self) -> list[tuple[str, Any, Any]]:
        return [("training rows", self.X, self.y)]

    def identify(self) -> Facts:
        problem = self.problem
        return {
            "data": digest([problem.inputs, problem.targets, problem.row_weights]),
            "positive class": self.target.positive,
            "loss": problem.loss.name,
        }

    def _prepare(self, scaled: bool) -> None:
        self._scaled = scaled
        own = Preprocessor.fit(self.X, scale=scaled, types=self._types)
        read = own.read(self.X)
        self.preprocessor = own.with_knots(read)
        inputs, values = self.preprocessor.for_networks(read)
        self.problem = Problem(inputs, self._targets(self.truth), self._loss, self._weights, values)

    def _straighten(self) -> None:
        """Let the scaled values be the raw ones."""
        self.preprocessor, self.problem = replace(self.preprocessor, limit=None), copy(self.problem)
        problem, raw = self.problem, self.problem.values[VALUES.index("raw")]
        problem.inputs = np.hstack([raw, problem.inputs[:, raw.shape[1] :]])
        problem.values = problem.values[[VALUES.index(v) for v in ("raw", "raw", "quantile")]]

    def _share_one_scale(self) -> None:
        """A signal's channels have one unit, so the fit weighs their errors alike."""
        self.target, self.problem = self.target.on_one_scale(), copy(self.problem)
        self.truth = self.target.encode(self.y)
        self.problem.targets = np.ascontiguousarray(self.truth, np.float32)

    def _targets(self, outputs: np.ndarray) -> np.ndarray:
        """Of two classes, a network learns only the second."""
        return outputs[:, 1:] if self._loss == Loss.LOGISTIC else outputs


def take_rows(X: ArrayLike, rows: np.ndarray) -> Any:
    """Some rows of a DataFrame, an array or a list."""
    from sklearn.utils import _safe_indexing  # public, despite its name

    return _safe_indexing(X, rows)


def _target(y: np.ndarray, task: Task | None, positive: object, loss: str, log: bool) -> Target:
    check_choice("loss", loss, ("squared", "absolute"))
    target = Target.fit(y, task, positive)
    if target.classes and (log or loss == "absolute"):
        raise InputError("the absolute error and a log target are for a regression")
    if log:
        target = target.logarithmic(y)
    return target.around_median(y) if loss == "absolute" else target

"""scikit-learn estimators over the activation search."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from deap_geaf.activations.dataset import Dataset
from deap_geaf.activations.evaluator import Evaluator
from deap_geaf.activations.settings import PRESETS, Settings
from deap_geaf.activations.validation.metrics import Scoring
from deap_geaf.algorithms.loop import Callback
from deap_geaf.data.targets import as_target, as_vector
from deap_geaf.errors import InputError, check_choice, check_range
from deap_geaf.expressions.defining import adopt
from deap_geaf.expressions.definitions import DEFINED
from deap_geaf.searching import Measure, search
from deap_geaf.seeding import seeded_apart
from deap_geaf.storage import StrPath

_OVERRIDES = ("activations", "max_parameters", "against", "population", "generations")


@dataclass(kw_only=True, repr=False, eq=False)
class _Estimator(BaseEstimator):
    activations: str | Sequence[str] | None = None
    settings: Settings | str = "default"
    hidden_layers: int | None = None
    max_parameters: int | None = None
    against: str | None = None
    population: int | None = None
    generations: int | None = None
    scoring: Scoring | None = None
    cv: object = None
    objectives: Mapping[Measure, float] | None = None
    time_limit: float | None = None
    callbacks: Sequence[Callback] | None = None
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = -1

    def __getstate__(self) -> dict[str, Any]:
        """scikit-learn's workers get an unfitted copy, whose grammar may use ``define``'s names."""
        definitions = () if hasattr(self, "model_") else DEFINED.entries
        return super().__getstate__() | {"definitions": definitions}

    def __setstate__(self, state: dict[str, Any]) -> None:
        adopt(state.pop("definitions"))
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def save(self, path: StrPath) -> None:
        """Write the fitted model to a file that ``deap_geaf.load`` opens."""
        check_is_fitted(self)
        self.model_.save(path)

    def _fit(self, X: ArrayLike, y: np.ndarray, **rows: Any) -> Dataset:
        started = time.perf_counter()
        check_range("time_limit", self.time_limit or 0, 0)
        X, settings = self._checked(X, reset=True), self._settings()
        check_consistent_length(X, y)
        data = Dataset(X, y, settings, cv=self.cv, **rows)
        evaluator = Evaluator(
            data,
            settings,
            self._seed(),
            self.n_jobs or 1,
            scoring=self.scoring,
            objectives=self.objectives,
        )
        left = self.time_limit and max(self.time_limit - (time.perf_counter() - started), 0)
        result = search(
            evaluator, time_limit=left, callbacks=self.callbacks or (), seeding=seeded_apart
        )
        self.model_, self.front_, self.logbook_ = result.model, list(result.front), result.logbook
        self.activations_, self.n_parameters_ = result.model.activations, result.model.parameters
        self.best_fitness_ = result.best_fitness
        return data

    def _model(self) -> Any:
        check_is_fitted(self)
        return replace(self.model_, jobs=self.n_jobs or 1)

    def _checked(self, X: ArrayLike, *, reset: bool = False) -> Any:
        if not hasattr(X, "columns"):  # a DataFrame keeps its columns' types
            X = np.array(X, object) if isinstance(X, list) else X
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _settings(self) -> Settings:
        settings = self.settings
        if not isinstance(settings, Settings):
            check_choice("preset", settings, PRESETS)
            settings = PRESETS[settings]
        if self.hidden_layers is not None:
            settings = settings.with_hidden_layers(self.hidden_layers)
        own = {name: getattr(self, name) for name in _OVERRIDES}
        return settings.changed(**{name: value for name, value in own.items() if value is not None})

    def _seed(self) -> int:
        if self.random_state is None:  # fresh entropy, so that NumPy's global state is left alone
            return int(np.random.default_rng().integers(2**32))
        if isinstance(self.random_state, Integral):
            check_range("random_state", int(self.random_state), 0)
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))


@dataclass(kw_only=True, repr=False, eq=False)
class GEAFClassifier(ClassifierMixin, _Estimator):
    """A small network, or a blend of several, with evolved input neurons and activations.

    It takes arrays and DataFrames, with missing values, text and dates.

    Args:
        activations: Fix the activations, such as ``"relu"``, on plain inputs; the shape and the
            training are still searched.
        settings: ``"default"``, ``"paper"``, ``"signal"`` or a ``Settings``.
            The other arguments override it.
        hidden_layers: Use the paper's network, with this many hidden layers.
        max_parameters: A bound on the fitted model, ensemble included.
        against: ``"parameters"`` or ``"operations"``: also find the front of score against that.
        population: Offspring in a generation.
        generations: The last generation. By default the search ends by itself.
        scoring: A scikit-learn scorer or its name, by which networks are selected.
        cv: Their folds: a count, a scikit-learn splitter, or pairs of rows.
        objectives: What to maximise and minimise; see ``activations.Evaluator``.
        time_limit: Seconds for ``fit``. It only chooses the last generation.
        class_weight: ``"balanced"``, or a weight for each label.
        callbacks: Called after each generation, such as an open ``MLflowLogger``.
        random_state: Decides the whole fit.
        n_jobs: Threads for ``fit`` and ``predict``; -1 for all cores. No result depends on it.

    Attributes:
        model_: The fitted ``Model``, which can be saved and exported.
        activations_: Each layer's function in the first network, as text.
        n_parameters_: The model's size.
        front_: With ``against``, ``(score, size, model)`` from the smallest to the best; with
            several ``objectives``, each one's value and the model.
        logbook_: The search's history.
        best_fitness_: The best score of the search, in the metric of ``scoring``. It overstates
            the model's.
        classes_: The labels.

    Example:
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> model = GEAFClassifier(hidden_layers=1, generations=1, random_state=0).fit(X, y)
        >>> model.predict_proba(X).shape
        (150, 3)
    """

    class_weight: Mapping[Any, float] | str | None = None

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Search on these rows, and train the winner on all of them.

        Args:
            X: The inputs.
            y: The labels.
            sample_weight: A weight for each row, in training and in the score.
            groups: A label for each row. No group both trains and is held out.
        """
        y = as_vector(column_or_1d(y, warn=True))
        check_classification_targets(y)
        weights = {"class_weight": self.class_weight, "sample_weight": sample_weight}
        data = self._fit(X, y, task="classification", groups=groups, **weights)
        self.classes_ = np.unique(data.y)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """A probability for each of ``classes_``."""
        return self._model().predict_proba(self._checked(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest label of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


@dataclass(kw_only=True, repr=False, eq=False)
class GEAFRegressor(RegressorMixin, _Estimator):
    """``GEAFClassifier``'s search for numeric targets, with its arguments but ``class_weight``.

    Args:
        loss: The error that training minimises: ``"squared"`` aims at the mean, and
            ``"absolute"`` at the median, which a few extreme values do not move.
        log_target: Learn the logarithm of the target, so that errors count in proportion.

    Example:
        >>> X = np.random.default_rng(0).uniform(-2, 2, (200, 2))
        >>> model = GEAFRegressor(hidden_layers=1, generations=1, random_state=0)
        >>> model.fit(X, X[:, 0] * X[:, 1]).score(X, X[:, 0] * X[:, 1]) > 0.8
        True
    """

    loss: Literal["squared", "absolute"] = "squared"
    log_target: bool = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """As ``GEAFClassifier.fit``, with a value for each row, or a column for each output."""
        learned = {"task": "regression", "loss": self.loss, "log_target": self.log_target}
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        self._fit(X, as_target(y), sample_weight=sample_weight, groups=groups, **learned)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """A value for each row, or a row of values."""
        return self._model().predict(self._checked(X))

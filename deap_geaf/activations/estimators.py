"""scikit-learn estimators over the activation search."""

import time
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from deap_geaf.activations.dataset import Dataset
from deap_geaf.activations.evaluator import Evaluator
from deap_geaf.activations.search import search
from deap_geaf.activations.settings import PRESETS, Settings
from deap_geaf.algorithms.loop import Callback
from deap_geaf.data.targets import as_vector
from deap_geaf.errors import check_choice, check_range
from deap_geaf.storage import StrPath


class _Estimator(BaseEstimator):
    def __init__(
        self,
        *,
        activations: str | Sequence[str] | None = None,
        settings: Settings | str = "default",
        hidden_layers: int | None = None,
        max_parameters: int | None = None,
        against: str | None = None,
        population: int | None = None,
        generations: int | None = None,
        time_limit: float | None = None,
        callbacks: Sequence[Callback] | None = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.activations = activations
        self.settings = settings
        self.hidden_layers = hidden_layers
        self.max_parameters = max_parameters
        self.against = against
        self.population = population
        self.generations = generations
        self.time_limit = time_limit
        self.callbacks = callbacks
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def save(self, path: StrPath) -> None:
        """Write the fitted model to a file that ``deap_geaf.load`` opens."""
        check_is_fitted(self)
        self.model_.save(path)

    def _fit(self, X: Any, y: Any, **task: Any) -> Self:
        started = time.perf_counter()
        check_range("time_limit", self.time_limit or 0, 0)
        X, settings = self._checked(X, reset=True), self._settings()
        check_consistent_length(X, y)
        data = Dataset(X, y, settings, **task)
        evaluator = Evaluator(data, settings, self._seed(), self.n_jobs or 1)
        left = self.time_limit and max(self.time_limit - (time.perf_counter() - started), 0)
        result = search(evaluator, time_limit=left, callbacks=self.callbacks or ())
        self.model_, self.front_, self.logbook_ = result.model, result.front, result.logbook
        self.activations_, self.n_parameters_ = result.model.activations, result.model.parameters
        self.best_fitness_ = result.best_fitness
        return self

    def _checked(self, X: Any, *, reset: bool = False) -> Any:
        if not reset:
            check_is_fitted(self)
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
        names = ("activations", "max_parameters", "against", "population", "generations")
        return settings.changed(**{name: getattr(self, name) for name in names})

    def _seed(self) -> int:
        if self.random_state is None:  # fresh entropy, so that NumPy's global state is left alone
            return int(np.random.default_rng().integers(2**32))
        if isinstance(self.random_state, Integral):
            check_range("random_state", int(self.random_state), 0)
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))


class GEAFClassifier(ClassifierMixin, _Estimator):
    """A small network, or an ensemble of its replicates, with evolved activations and settings.

    It takes arrays and DataFrames, with missing values, text and dates.

    Args:
        activations: Fix the activations, such as ``"relu"``; all else is still searched.
        settings: ``"default"``, ``"paper"`` or a ``Settings``. The next five override it.
        hidden_layers: Use the paper's network, with this many hidden layers.
        max_parameters: A bound on the fitted model, ensemble included.
        against: ``"parameters"`` or ``"operations"``: also find the front of score against that.
        population: Offspring in a generation.
        generations: The last generation.
        time_limit: Seconds for ``fit``. It only chooses the last generation.
        class_weight: ``"balanced"``, or a weight for each label.
        callbacks: Called after each generation, such as an open ``MLflowLogger``.
        random_state: Decides the whole fit.
        n_jobs: Threads; -1 for all cores. The result does not depend on it.

    Attributes:
        model_: The fitted ``Model``, which can be saved and exported.
        activations_: Each layer's function, as text.
        n_parameters_: The model's size.
        front_: With ``against``, ``(score, size, model)`` from the smallest to the best.
        logbook_: The search's history.
        best_fitness_: The best score of the search, which overstates the model's.
        classes_: The labels.
    """

    def __init__(
        self,
        *,
        activations: str | Sequence[str] | None = None,
        settings: Settings | str = "default",
        hidden_layers: int | None = None,
        max_parameters: int | None = None,
        against: str | None = None,
        population: int | None = None,
        generations: int | None = None,
        time_limit: float | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        callbacks: Sequence[Callback] | None = None,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        # scikit-learn reads the parameters from this signature, so it repeats the base's.
        super().__init__(
            activations=activations,
            settings=settings,
            hidden_layers=hidden_layers,
            max_parameters=max_parameters,
            against=against,
            population=population,
            generations=generations,
            time_limit=time_limit,
            callbacks=callbacks,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any) -> Self:
        """Search on these rows, and train the winner on all of them."""
        y = as_vector(column_or_1d(y, warn=True))
        check_classification_targets(y)
        self._fit(X, y, task="classification", class_weight=self.class_weight)
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """A probability for each of ``classes_``."""
        X = self._checked(X)
        return self.model_.predict_proba(X)

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest label of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class GEAFRegressor(RegressorMixin, _Estimator):
    """``GEAFClassifier``'s search for a numeric target, with its arguments but ``class_weight``."""

    def fit(self, X: Any, y: Any) -> Self:
        """Search on these rows, and train the winner on all of them."""
        return self._fit(X, column_or_1d(y, warn=True), task="regression")

    def predict(self, X: Any) -> np.ndarray:
        """A value for each row."""
        X = self._checked(X)
        return self.model_.predict(X)

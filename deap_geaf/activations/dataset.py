"""Training rows, prepared for a search."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from deap_geaf.activations.network import Loss, Problem
from deap_geaf.activations.settings import Settings
from deap_geaf.data import Split, choose_split
from deap_geaf.data.columns.types import ColumnType
from deap_geaf.data.preprocessing import Preprocessor
from deap_geaf.data.targets import Target, Task
from deap_geaf.errors import InputError

MIN_ROWS = 4


class Dataset:
    """Training rows with the preprocessing that was fitted on them. Keep test rows out of it.

    Args:
        X: An array or a DataFrame; text, dates and missing values are allowed.
        y: Labels or values.
        settings: Decides whether inputs are scaled and the output is evolved.
        task: ``classification`` or ``regression``; by default guessed from ``y``.
        positive: Of two classes, the one that F1 is about.
        class_weight: ``"balanced"``, or a weight for each label.
        types: The ``types`` of the ``Table`` that the rows come from; by default inferred.
        split: How the search parts the rows; by default ``choose_split(X, y)``.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        settings: Settings | None = None,
        *,
        task: Task | None = None,
        positive: Any = None,
        class_weight: Mapping[Any, float] | str | None = None,
        types: Mapping[str, ColumnType] | None = None,
        split: Split | None = None,
    ) -> None:
        settings = settings or Settings()
        if len(y) < MIN_ROWS:
            raise InputError(f"a search needs {MIN_ROWS} training rows, but n_samples={len(y)}")
        self.target = Target.fit(y, task, positive)
        self.preprocessor = Preprocessor.fit(X, scale=settings.scale_inputs, types=types)
        self.split = split or choose_split(X, y)
        #: One-hot classes or standardised values: what predictions are compared with.
        self.truth = self.target.encode(y)
        #: The class of each row, or None for a regression.
        self.labels = self.truth.argmax(axis=1) if self.target.classes else None

        loss = Loss.for_classes(len(self.target.classes))
        if loss != Loss.LOGISTIC and (settings.evolve_output or settings.protocol == "paper"):
            kind = f"{len(self.target.classes)} classes" if self.target.classes else "numbers"
            raise InputError(f"the paper's protocol and output need two classes, not {kind}")
        self.problem = Problem(
            self.preprocessor.transform(X),
            self.truth[:, 1:] if loss == Loss.LOGISTIC else self.truth,
            loss,
            None if class_weight is None else self._row_weights(class_weight),
        )

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def shape(self) -> tuple[int, int]:
        """The inputs and outputs of a network for these rows."""
        return self.problem.inputs.shape[1], self.problem.targets.shape[1]

    def _row_weights(self, class_weight: Mapping[Any, float] | str) -> np.ndarray:
        from sklearn.utils.class_weight import compute_sample_weight

        weights = compute_sample_weight(class_weight, np.array(self.target.classes)[self.labels])
        if weights.min() < 0 or not 0 < weights.mean() < np.inf:
            raise InputError("class weights must be finite, not negative, and not all zero")
        return weights / weights.mean()

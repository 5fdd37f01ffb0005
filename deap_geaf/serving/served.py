"""What MLflow calls of a served model."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Answer(NamedTuple):
    """One thing that a model predicts."""

    columns: Sequence[str]
    #: Empty for values.
    classes: np.ndarray
    #: From rows to probabilities or values.
    outputs: Callable[[Any], np.ndarray]


class Served:
    """Answers in a DataFrame; with ``bare``, the only answer as an array."""

    def __init__(self, answers: Sequence[Answer], bare: bool = False) -> None:
        self._answers, self._bare = answers, bare

    def predict(self, X: Any, params: Mapping[str, Any] | None = None) -> Any:
        method = (params or {}).get("predict_method", "predict")
        if method not in ("predict", "predict_proba"):
            raise ValueError(f"predict_method is predict or predict_proba, not {method!r}")
        wants_probabilities = method == "predict_proba"
        if wants_probabilities and not any(len(answer.classes) for answer in self._answers):
            raise ValueError("a regression has no probabilities; use predict")
        if isinstance(X, pd.DataFrame) and len(X) == 1 and isinstance(X.iloc[0, 0], list):
            X = pd.DataFrame(X.iloc[0].to_dict())  # MLflow takes columns of text for one row
        columns: dict[str, np.ndarray] = {}
        for names, classes, outputs in self._answers:
            said = outputs(X)
            if len(classes) and wants_probabilities:
                names = [f"P({names[0]}={label})" for label in classes]
            elif len(classes):
                said = classes[said.argmax(axis=1), None]
            if self._bare:
                return said if wants_probabilities else said[:, 0]
            columns.update(zip(names, said.T, strict=True))
        return pd.DataFrame(columns)

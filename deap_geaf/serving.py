"""Saved models in MLflow's format, which ``mlflow models serve`` answers with."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from deap_geaf.loading import load
from deap_geaf.storage import StrPath
from deap_geaf.tracking import MLflowLogger

_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}


def log_model(logger: MLflowLogger, path: StrPath) -> None:
    """Log a saved model as the run's MLflow model, ``runs:/RUN_ID/model``, with a signature."""
    model = load(path)
    owners = getattr(model, "tasks", [model])
    preprocessor = owners[0].preprocessor
    if preprocessor and (preprocessor.names or preprocessor.text):
        inputs = [
            # MLflow lets a value be missing only in a column that is not required.
            {"type": "string" if i in preprocessor.text else "double"}
            | ({"name": preprocessor.names[i], "required": False} if preprocessor.names else {})
            for i in range(preprocessor.n_columns)
        ]
    else:
        shape = [-1, preprocessor.n_columns if preprocessor else model.n_inputs]
        inputs = [{"type": "tensor", "tensor-spec": {"dtype": "float64", "shape": shape}}]
    outputs = [
        {"type": _TYPES.get(np.array(owner.target.classes).dtype.kind, "string")}
        | ({} if owner is model else {"name": owner.name})
        for owner in owners
    ]
    logger.log_model(path, __name__, {"inputs": json.dumps(inputs), "outputs": json.dumps(outputs)})


class _Served:
    def __init__(self, model: Any) -> None:
        self._model = model

    def predict(self, X: Any, params: Mapping[str, Any] | None = None) -> Any:
        """Labels or values; for a behaviors model, a column for each task."""
        model = self._model
        if not hasattr(model, "tasks"):
            return model.predict(X)
        return pd.DataFrame({task.name: model.predict(X, task.name) for task in model.tasks})


def _load_pyfunc(path: str) -> _Served:
    """MLflow calls this by name."""
    return _Served(load(path))

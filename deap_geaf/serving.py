"""Saved models in MLflow's format, which ``mlflow models serve`` answers with."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from deap_geaf.loading import load
from deap_geaf.searching import Head, TableModel
from deap_geaf.storage import StrPath
from deap_geaf.tracking import MLflowLogger

_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}


def log_model(logger: MLflowLogger, path: StrPath) -> None:
    """Log a saved model as the run's MLflow model, ``runs:/RUN_ID/model``, with a signature."""
    heads = load(path).heads
    names = heads[0].preprocessor and heads[0].preprocessor.names
    # The model reads each cell by its own stored type, so MLflow must pass it on as it is: its
    # "double" refuses an int64, and its "string" a category. A required column may have no gaps.
    inputs = [{"type": "any", "name": name, "required": False} for name in names or ()]
    outputs = [
        {"type": _TYPES.get(np.array(head.target.classes).dtype.kind, "string")}
        | ({} if _is_plain(head) else {"name": column})
        for head in heads
        for column in head.columns
    ]
    # Without names, MLflow would either insist on one dtype or quietly drop extra columns.
    signature = {"inputs": json.dumps(inputs)} if inputs else {}
    logger.log_model(path, __name__, signature | {"outputs": json.dumps(outputs)})


def _is_plain(head: Head) -> bool:
    """Whether it is all that its model predicts, and has one column."""
    return head.task is None and len(head.columns) == 1


class _Served:
    def __init__(self, model: TableModel) -> None:
        self._model = model

    def predict(self, X: ArrayLike, params: Mapping[str, Any] | None = None) -> Any:
        """Labels or values; for several outputs or tasks, a column for each."""
        model = self._model
        if isinstance(X, pd.DataFrame) and len(X) == 1 and isinstance(X.iloc[0, 0], list):
            X = pd.DataFrame(X.iloc[0].to_dict())  # MLflow takes columns of text for one row
        columns: dict[str, np.ndarray] = {}
        for head in model.heads:
            if _is_plain(head):
                return model.predict(X)
            columns |= head.by_column(model.predict(X, head.task))
        return pd.DataFrame(columns)


def _load_pyfunc(path: str) -> _Served:
    """MLflow calls this by name."""
    return _Served(load(path))

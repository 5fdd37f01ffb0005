"""Saved models in MLflow's format, which ``mlflow models serve`` answers with.

A logged model is its numbers as JSON, and one Python file that runs them with NumPy. That file is
made of ``dense``, ``modulated`` or ``plain``, and of what those import.
"""

import json
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from deap_geaf.loading import load
from deap_geaf.searching import Head
from deap_geaf.serving.packing import pack
from deap_geaf.storage import StrPath
from deap_geaf.tracking import MLflowLogger
from deap_geaf.tracking.datasets import column_type

__all__ = ["log_model"]

_METHOD = {"name": "predict_method", "type": "string", "default": "predict", "shape": None}


def log_model(logger: MLflowLogger, path: StrPath) -> None:
    """Log a saved model as an artifact, and as the run's MLflow model, ``runs:/RUN_ID/model``.

    That one needs NumPy and pandas, and not this package. With
    ``params={"predict_method": "predict_proba"}`` it gives probabilities.
    """
    model = load(path)
    loader, text = pack(model)
    logger.log_artifact(path, Path(path).name)
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "served.json")).write_text(text, encoding="utf-8")
        logger.log_model(file, loader, _signature(model.heads))


def _signature(heads: list[Head]) -> dict[str, str]:
    names = heads[0].preprocessor and heads[0].preprocessor.names
    # The model reads each cell by its own stored type, so MLflow must pass it on as it is: its
    # "double" refuses an int64, and its "string" a category. A required column may have no gaps.
    inputs = [{"type": "any", "name": name, "required": False} for name in names or ()]
    outputs = [
        {"type": column_type(np.array(head.target.classes).dtype)}
        | ({"name": column} if head.task or head.columns[1:] else {})
        for head in heads
        for column in head.columns
    ]
    # Without names, MLflow would either insist on one dtype or quietly drop extra columns.
    parts = {"inputs": inputs, "outputs": outputs, "params": [_METHOD]}
    return {name: json.dumps(part) for name, part in parts.items() if part}


def _load_pyfunc(path: str) -> Any:
    """MLflow calls this by name, for a model that was logged in format 1."""
    loader, text = pack(load(path))
    return import_module(loader).served(text)

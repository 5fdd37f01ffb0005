"""Serves a model of the activation search."""

from pathlib import Path

from deap_geaf.activations.export.runtime import Exported
from deap_geaf.exporting.documents import read_document
from deap_geaf.serving.served import Answer, Served


def served(text: str) -> Served:
    document = read_document(text)
    model, columns = Exported(document["model"]), document["columns"]
    return Served([Answer(columns, model.classes, model.predict_proba)], bare=len(columns) == 1)


def _load_pyfunc(path: str) -> Served:
    """MLflow calls this by name."""
    return served(Path(path).read_text(encoding="utf-8"))

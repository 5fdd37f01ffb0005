"""``deap-geaf predict``: a saved model's answers for a table, as CSV."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd

from deap_geaf.data import read_inputs
from deap_geaf.data.numbers import looks_numeric
from deap_geaf.errors import InputError
from deap_geaf.loading import load
from deap_geaf.storage import replacing


def run(
    path: Path, data: Path, task: str | None, probabilities: bool, out: Path | None, **reading: Any
) -> None:
    if out and out.exists():
        raise InputError(f"{out} exists; choose another --out")
    model = load(path)
    if hasattr(model, "tasks"):
        tasks = [model.task(task)] if task else model.tasks
        parts = [(own.name, own, {"task": own.name}) for own in tasks]
    elif task:
        raise InputError("--task is for a behaviors model")
    else:
        parts = [(model.schema.targets[0] if model.schema else "prediction", model, {})]

    X, columns = _read(data, model, parts[0][1].preprocessor, reading), {}
    for name, owner, which in parts:
        columns[name] = model.predict(X, **which)
        if probabilities and owner.target.classes:
            labels = (f"P({name}={label})" for label in owner.target.classes)
            columns |= dict(zip(labels, model.predict_proba(X, **which).T.round(6), strict=True))
    frame = pd.DataFrame(columns).rename(columns=_as_text)
    for name, column in frame.select_dtypes("str").items():
        frame[name] = column.map({label: _as_text(label) for label in column.unique()})
    if out:
        with replacing(out) as file:
            frame.to_csv(file, index=False)
    else:
        frame.to_csv(sys.stdout, index=False, lineterminator="\n")


def _read(data: Path, model: Any, preprocessor: Any, reading: dict[str, Any]) -> Any:
    if preprocessor and preprocessor.names:
        text = [preprocessor.names[i] for i in preprocessor.text]
        return read_inputs(data, preprocessor.names, text, model.schema, **reading)
    count = preprocessor.n_columns if preprocessor else model.n_inputs
    names = [f"column_{i + 1}" for i in range(count)]
    text = [names[i] for i in preprocessor.text] if preprocessor else []
    return read_inputs(data, names, text, by_position=True, **reading)


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, unless a quote comes first."""
    formula = len(cell) > 1 and cell[0] in "=+-@\t\r" and not looks_numeric(cell)
    return f"'{cell}" if formula else cell

"""``deap-geaf predict``: a saved model's answers for a table, as CSV."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd

from deap_geaf.data import read_inputs
from deap_geaf.data.columns.cells import as_text
from deap_geaf.data.columns.numbers import is_number
from deap_geaf.errors import InputError
from deap_geaf.loading import load
from deap_geaf.storage import replacing


def run(
    path: Path, data: Path, task: str | None, probabilities: bool, out: Path | None, **hints: Any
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

    X, columns = _read(data, model, parts[0][1].preprocessor, hints), {}
    for name, owner, which in parts:
        spellings = model.schema.spellings.get(name, {}) if model.schema else {}
        written = {c: spellings.get(as_text(c), str(c)) for c in owner.target.classes}
        said = pd.Series(model.predict(X, **which))
        columns[name] = (
            said.map({c: _inert(text) for c, text in written.items()}) if written else said
        )
        if probabilities and written:
            labels = (f"P({name}={label})" for label in written.values())
            columns |= dict(zip(labels, model.predict_proba(X, **which).T.round(6), strict=True))
    frame = pd.DataFrame(columns).rename(columns=_inert)
    if out:
        with replacing(out) as file:
            frame.to_csv(file, index=False)
    else:
        frame.to_csv(sys.stdout.buffer, index=False, lineterminator="\n")


def _read(data: Path, model: Any, preprocessor: Any, hints: dict[str, Any]) -> pd.DataFrame:
    count = preprocessor.n_columns if preprocessor else model.n_inputs
    named = preprocessor and preprocessor.names
    names = named or [f"column_{i + 1}" for i in range(count)]
    types = preprocessor and dict(zip(names, preprocessor.types, strict=True))
    schema = model.schema if named else None
    return read_inputs(data, names, schema=schema, by_position=not named, types=types, **hints)


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, unless a quote comes first."""
    formula = len(cell) > 1 and cell[0] in "=+-@\t\r" and not is_number(cell)
    return f"'{cell}" if formula else cell

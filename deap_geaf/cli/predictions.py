"""``deap-geaf predict``: a saved model's answers for a table, as CSV."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd

from deap_geaf.data import read_inputs
from deap_geaf.data.columns.cells import as_text
from deap_geaf.data.columns.numbers import is_number
from deap_geaf.data.preprocessing import Preprocessor
from deap_geaf.errors import InputError
from deap_geaf.loading import load
from deap_geaf.searching import TableModel
from deap_geaf.storage import replacing


def run(
    path: Path, data: Path, task: str | None, probabilities: bool, out: Path | None, **hints: Any
) -> None:
    if out and out.exists():
        raise InputError(f"{out} exists; choose another --out")
    model: TableModel = load(path)
    heads = [model.head(task)] if task else model.heads
    X, columns = _read(data, model, heads[0].preprocessor, hints), dict[str, Any]()
    for head in heads:
        name = head.columns[0]
        spellings = model.schema.spellings.get(name, {}) if model.schema else {}
        written = {c: spellings.get(as_text(c), str(c)) for c in head.target.classes}
        columns |= head.by_column(model.predict(X, head.task))
        if written:
            columns[name] = pd.Series(columns[name]).map({c: _inert(w) for c, w in written.items()})
        if written and probabilities:
            labels = (f"P({name}={label})" for label in written.values())
            columns |= dict(zip(labels, model.predict_proba(X, head.task).T.round(6), strict=True))
    frame = pd.DataFrame(columns).rename(columns=_inert)
    if out:
        with replacing(out) as file:
            frame.to_csv(file, index=False)
    else:
        frame.to_csv(sys.stdout.buffer, index=False, lineterminator="\n")


def _read(
    data: Path, model: TableModel, preprocessor: Preprocessor | None, hints: dict[str, Any]
) -> pd.DataFrame:
    count = preprocessor.n_columns if preprocessor else model.n_inputs
    named = preprocessor.names if preprocessor else None
    names = named or [f"column_{i + 1}" for i in range(count)]
    types = dict(zip(names, preprocessor.types, strict=True)) if preprocessor else None
    schema = model.schema if named else None
    return read_inputs(data, names, schema=schema, by_position=not named, types=types, **hints)


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, unless a quote comes first."""
    formula = len(cell) > 1 and cell[0] in "=+-@\t\r" and not is_number(cell)
    return f"'{cell}" if formula else cell

"""The table that a command was given, parted into training rows and test rows."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from deap_geaf.cli.workspace import Workspace
from deap_geaf.data import Hints, Split, Table, choose_split, load_table, read_like
from deap_geaf.data.dependence import find_copies
from deap_geaf.data.holdout import MIN_ROWS, part_rows
from deap_geaf.data.splits import Shuffled
from deap_geaf.data.targets import Task, guess_task
from deap_geaf.errors import InputError
from deap_geaf.migrations.tables import load_format1_table

_TEST_SHARE = 0.25


@dataclass(frozen=True)
class Rows:
    """``y`` and ``y_test`` are Series or DataFrames, as the table's target is."""

    table: Table
    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    X_test: pd.DataFrame
    y_test: pd.Series | pd.DataFrame
    #: A number for each test row, which rows that are not independent share.
    test_groups: np.ndarray | None
    #: How the search parts the training rows.
    split: Split
    #: What the test rows are, in words.
    held_out: str
    #: The account of every row and column that is not used.
    notes: list[str]
    #: A digest of all that was read.
    fingerprint: str

    def account(self, headline: str) -> str:
        """What to tell the user before the search."""
        read = "\n  ".join([headline, *self.notes])
        return f"{read}\nTesting on {len(self.X_test)} rows: {self.held_out}."


def read_all_rows(workspace: Workspace, target: str | list[str] | None, **roles: Any) -> Rows:
    """Read DATA for a search on the fit. Without ``--test``, it is tested on the same rows."""
    options, hints = workspace.options, _hints(workspace)
    if options.groups or options.order or options.shuffle:
        raise InputError("signal holds out no rows, so it takes no --groups, --order or --shuffle")
    table = test = load_table(options.data, target, na=options.na, **roles, **hints)
    held_out, notes = "the very rows that it fits, which say nothing of others", table.notes
    if options.test:
        test = read_like(table, options.test, **hints)
        held_out = f"the rows of {test.name}"
        notes = [*notes, *(f"in {test.name}, {note}" for note in test.notes)]
    split = Shuffled(len(table.X))
    return Rows(
        table, table.X, table.y, test.X, test.y, None, split, held_out, notes, table.fingerprint
    )


def read_rows(workspace: Workspace, target: str | list[str] | None, **roles: Any) -> Rows:
    """Read ``--data`` or DATA, and hold out a quarter of it, or take ``--test``."""
    options, as_it_began = workspace.options, workspace.first_format == 1
    hints = _hints(workspace)
    parting = {"groups": options.groups, "order": options.order}
    load = load_format1_table if as_it_began else load_table
    table: Table = load(options.data, target, na=options.na, **roles, **parting, **hints)
    y = pd.DataFrame(table.y).iloc[:, 0]
    split: Split = Shuffled(len(y))
    if not as_it_began:
        parting = {"groups": table.groups, "order": table.order}
        split = choose_split(table.X, y, **parting, shuffle=options.shuffle)

    notes, fingerprint = [*table.notes], table.fingerprint
    if options.test:
        test = read_like(table, options.test, **hints)
        X_test, y_test, held_out = test.X, test.y, f"the rows of {test.name}"
        training, groups = _without_copies(table.X, y, test.X), None
        unknown = _unknown_labels(table, test, roles.get("task"))
        notes += [f"in {test.name}, {note}" for note in (*test.notes, *unknown)]
        fingerprint, unused = fingerprint + test.fingerprint, len(y) - len(training)
    else:
        training, held = part_rows(split, y, options.seed, _TEST_SHARE, roles.get("task"))
        X_test, y_test, held_out = table.X.iloc[held], table.y.iloc[held], split.description
        unused, groups = len(y) - len(training) - len(held), split.alike(held)
    if unused:
        notes.append(f"left out {unused} row(s) that are copies of test rows")
    X, y = table.X.iloc[training], table.y.iloc[training]
    split = split.take(training)
    return Rows(table, X, y, X_test, y_test, groups, split, held_out, notes, fingerprint)


def _hints(workspace: Workspace) -> dict[str, Any]:
    return {field.name: getattr(workspace.options, field.name) for field in fields(Hints)}


def _unknown_labels(table: Table, test: Table, task: Task | None) -> Iterator[str]:
    """No model gets such rows right. Where they are most, the files spell their labels apart."""
    for name, labels in pd.DataFrame(test.y).items():
        known = pd.DataFrame(table.y)[name]
        unknown = labels[~labels.isin(known)].tolist()
        if unknown and (task or guess_task(known)) == "classification":
            note = f"{len(unknown)} row(s) have a label that training lacks, such as {unknown[0]!r}"
            if 2 * len(unknown) > len(labels):
                raise InputError(f"{test.name}: {note}")
            yield note


def _without_copies(X: pd.DataFrame, y: pd.Series, X_test: pd.DataFrame) -> np.ndarray:
    repeats_are_natural = find_copies(X, y.to_numpy()).max() + 1 > len(X.drop_duplicates())
    rows, test = (pd.util.hash_pandas_object(part, index=False) for part in (X, X_test))
    training = np.flatnonzero(repeats_are_natural | ~rows.isin(test))
    if len(training) < min(MIN_ROWS, len(X)):
        raise InputError("nearly every training row is in the --test file too")
    return training

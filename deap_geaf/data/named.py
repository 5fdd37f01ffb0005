"""Data sets that need no file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deap_geaf.data.files.grid import Sheet
from deap_geaf.data.schema import Hints
from deap_geaf.data.signals import is_signal, signal_table
from deap_geaf.data.tables import Roles, Table, as_table, read_table
from deap_geaf.errors import InputError
from deap_geaf.seeding import seeded
from deap_geaf.storage import StrPath


def spirals(rows: int = 800, seed: int = 0) -> pd.DataFrame:
    """Two interleaved spirals of one and a half turns, with normal noise of 0.4."""
    rng = np.random.default_rng(seed)
    angle, label = 3 * np.pi * np.sqrt(rng.random(rows)), np.arange(rows) % 2
    points = (2 * label - 1) * angle * np.array([np.cos(angle), np.sin(angle)])
    x, y = points + rng.normal(0, 0.4, points.shape)
    return pd.DataFrame({"x": x, "y": y, "spiral": label})


def checkerboard(rows: int = 1600, seed: int = 0) -> pd.DataFrame:
    """Uniform points on a 4×4 board, labelled by their square's colour."""
    x, y = np.random.default_rng(seed).uniform(0, 4, (2, rows))
    return pd.DataFrame({"x": x, "y": y, "colour": (x.astype(int) + y.astype(int)) % 2})


def _bundled(name: str) -> pd.DataFrame:
    with seeded(0):  # importing scikit-learn draws from `random`
        from sklearn import datasets

    return getattr(datasets, f"load_{name}")(as_frame=True).frame


def wbcd() -> pd.DataFrame:
    """Wisconsin breast cancer (diagnostic), with malignant as 1, as in the GEAF paper."""
    frame = _bundled("breast_cancer")
    return frame.assign(malignant=1 - frame.pop("target"))


#: The tables that ``load_table`` knows by name.
NAMED: dict[str, Callable[[], pd.DataFrame]] = {
    "wbcd": wbcd,
    "spirals": spirals,
    "checkerboard": checkerboard,
    "diabetes": lambda: _bundled("diabetes"),
    "digits": lambda: _bundled("digits"),
}


def load_table(source: StrPath, target: str | list[str] | None = None, **options: Any) -> Table:
    """A table (see ``read_table`` for the options), a picture, a sound, or one of ``NAMED``."""
    name = str(source)
    if is_signal(source):
        options |= {"target": target, "task": options.get("task") == "classification" or None}
        if given := [option for option, value in options.items() if value not in (None, ())]:
            raise InputError(f"{name} is a picture or a sound, which takes no {given[0]}")
        return signal_table(source)
    if Path(source).is_file() or name not in NAMED:
        if name.isidentifier() and not Path(source).exists():
            raise InputError(f"{name}: no such file; the named data sets are {', '.join(NAMED)}")
        return read_table(source, target, **options)
    frame = NAMED[name]()
    roles = Roles(target, **{k: options[k] for k in ("drop", "groups", "order") if k in options})
    found = roles.among([*frame])
    # These sets come whole: the digits' empty corners, for one, are part of the picture.
    roles = replace(roles, keep={*frame} - {*found.drop, found.groups})
    table = as_table(name, Sheet(frame), roles, Hints(), None, None)
    y = frame[found.target if isinstance(target, list) else table.y.name]
    return replace(table, X=frame[table.X.columns], y=y)

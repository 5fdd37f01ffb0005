"""The paper's four tables, where they come from, and what it reports for them."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from deap_geaf.data import load_table
from deap_geaf.errors import InputError


class Source(NamedTuple):
    hidden_layers: int
    shape: tuple[int, int]
    #: The labels, in any source, of the class that is not the positive one.
    negative: tuple[str, ...]
    file: str = ""
    openml: tuple[int, str] = (0, "")


SOURCES = {
    "heart": Source(1, (303, 13), ("0", "<50"), "heart.data", (49, "heart-c")),
    "pima": Source(3, (768, 8), ("0", "tested_negative"), "pima.csv", (37, "diabetes")),
    "sonar": Source(3, (208, 60), ("R", "Rock"), "sonar.csv", (40, "sonar")),
    "wbcd": Source(1, (569, 30), ("0",)),
}

#: MAE, RMSE and F1 of the best of ten runs: Table VI, and Table IV for ReLU.
_GEAF = {
    "heart": (0.258, 0.508, 0.8),
    "pima": (0.272, 0.522, 0.656),
    "sonar": (0.095, 0.309, 0.933),
    "wbcd": (0.034, 0.186, 0.941),
}
REPORTED: Mapping[str, Mapping[str, tuple[float, float, float]]] = {
    "GEAF": _GEAF,
    "ReLU": _GEAF,  # as printed: Table IV repeats the GEAF row
    "naive Bayes": {
        "heart": (0.066, 0.182, 0.442),
        "pima": (0.108, 0.232, 0.336),
        "sonar": (0.141, 0.265, 0.351),
        "wbcd": (0.023, 0.107, 0.468),
    },
    "decision tree": {
        "heart": (0.089, 0.211, 0.418),
        "pima": (0.129, 0.254, 0.316),
        "sonar": (0.107, 0.231, 0.394),
        "wbcd": (0.019, 0.098, 0.473),
    },
    "SVM": {
        "heart": (0.169, 0.291, 0.372),
        "pima": (0.115, 0.239, 0.298),
        "sonar": (0.102, 0.226, 0.416),
        "wbcd": (0.035, 0.133, 0.45),
    },
    "k-NN": {
        "heart": (0.162, 0.285, 0.355),
        "pima": (0.132, 0.256, 0.3),
        "sonar": (0.117, 0.236, 0.408),
        "wbcd": (0.028, 0.119, 0.462),
    },
}

#: Table V: each layer's function, the output's last.
TABLE_V = {
    "heart": ("tanh(x)/tanh(x)^3", "max(x,1.0)+sin(x)/max(x,0.1)", "min(x,2.0)-tanh(x)"),
    "pima": ("max(x,0.1)/sin(x)", "min(x,0.1)", "tan(x)", "max(x,0.1)", "tanh(x)-min(x,0.1)"),
    "sonar": (
        *("min(x,0.1)", "max(x,0.1)-sin(x)", "cos(x)/(max(x,2.0)+e^x)"),
        *("max(x,1.0)+min(x,0.1)", "max(x,0.1)-sin(x)"),
    ),
    "wbcd": ("tan(x)+cos(x)-tanh(x)-cos(x)", "max(x,2.0)", "min(x,0.1)×max(x,0.1)-tanh(x)"),
}


def load(name: str, data_dir: Path | None) -> tuple[pd.DataFrame, pd.Series]:
    """Inputs, and labels of 0 and 1: from scikit-learn, else from ``data_dir``, else OpenML."""
    source = SOURCES[name]
    if data_dir or not source.file:
        table = load_table(data_dir / source.file if data_dir and source.file else name)
        X, y = table.X, table.y
    else:
        X, y = _fetch(*source.openml)
    if X.shape != source.shape:
        raise InputError(f"{name} should have the shape {source.shape}, not {X.shape}")
    return X, (~y.astype(str).isin(source.negative)).astype(int)


def _fetch(number: int, expected: str) -> tuple[pd.DataFrame, pd.Series]:
    from sklearn.datasets import fetch_openml

    try:
        data = fetch_openml(data_id=number, as_frame=True, n_retries=1)
    except OSError as error:
        raise InputError(
            f"cannot fetch {expected} from OpenML ({error}); pass --data-dir"
        ) from None
    if data.details["name"] != expected:
        raise InputError(
            f"OpenML's {number} is {data.details['name']}, not {expected}; pass --data-dir"
        )
    return data.data, data.target

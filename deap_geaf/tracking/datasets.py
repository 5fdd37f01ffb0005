"""What MLflow is told of some data: its name, size, columns and digest, and none of its rows."""

import hashlib
import json
from typing import Any

import numpy as np

from deap_geaf.tracking.values import as_text

_LONGEST_NAME, _MOST_COLUMNS = 500, 1000
_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double", "M": "datetime"}


def column_type(dtype: Any) -> str:
    """MLflow's name for a type of NumPy or pandas."""
    return _TYPES.get(dtype.kind, "string")


def summary(name: str, X: Any, y: Any, source: str | None) -> dict[str, str | None]:
    """The fields of MLflow's ``Dataset``."""
    import pandas as pd  # it loads slowly, and many toolboxes have no data

    parts = {"input": X, "target": y}
    frames = [_frame(part, role) for role, part in parts.items() if part is not None]
    digest = hashlib.sha256(b"" if frames else name.encode(errors="replace"))
    types: dict[str, str] = {}
    for frame in frames:
        digest.update(pd.util.hash_pandas_object(frame, index=False).to_numpy().tobytes())
        types |= {str(own): column_type(kind) for own, kind in frame.dtypes.items()}
    columns = [
        {"name": as_text(own, _LONGEST_NAME), "type": kind, "required": False}
        for own, kind in types.items()
    ][:_MOST_COLUMNS]
    rows = len(frames[0]) if frames else 0
    size = {"num_rows": rows, "num_elements": sum(frame.size for frame in frames)}
    return {
        "name": as_text(name, _LONGEST_NAME),
        "digest": digest.hexdigest()[:8],
        "source_type": "local" if source else "code",
        "source": json.dumps({"uri": source} if source else {"tags": {}}),
        "schema": json.dumps({"mlflow_colspec": columns}) if frames else None,
        "profile": json.dumps(size) if frames else None,
    }


def _frame(part: Any, role: str) -> Any:
    import pandas as pd

    part = part.to_pandas() if hasattr(part, "to_pandas") else part
    if isinstance(part, pd.DataFrame):
        return part
    if isinstance(part, pd.Series):
        return part.to_frame(role if part.name is None else part.name)
    array = np.asarray(part)
    array = array.reshape(len(array), -1)
    names = [f"{role}_{i + 1}" for i in range(array.shape[1])]
    return pd.DataFrame(array, columns=names if names[1:] else [role], copy=False)

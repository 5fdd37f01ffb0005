"""The form of a journal's events.

Every event has its run's key as ``run``, and a ``time``. One that starts or resumes a run has
``name``, ``root``, ``parent`` and ``nested``, and the first also what ``context`` found. The others
carry ``params``, ``tags``, ``metrics`` with a ``step``, a ``file``, a ``model``, a ``dataset``, a
``description`` or a ``status``. A generation may have a ``champion``, and a file be a ``table``.
"""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

Event = dict[str, Any]

DEFAULT_EXPERIMENT = "deap_geaf"


def is_sound(event: object) -> bool:
    """Whether an event is whole, and safe to build paths and search filters from."""
    if not isinstance(event, dict):
        return False
    needed = {"run", "time"}
    if "name" in event:
        needed |= {"root", "parent", "nested"}
    if "dataset" in event:
        needed |= {"context"}
    if "metrics" in event:
        needed |= {"step"}
    checks = (is_valid(event[name]) for name, is_valid in _FIELDS.items() if name in event)
    return needed <= event.keys() and all(checks)


def is_inner_path(name: object) -> bool:
    """Whether a name stays inside the folder that it is joined to."""
    return isinstance(name, str | Path) and not Path(name).anchor and ".." not in Path(name).parts


def is_id(value: object) -> bool:
    """Whether a value can be a run's key or one of MLflow's ids."""
    return isinstance(value, str) and re.fullmatch(r"[\w-]{1,64}", value, re.ASCII) is not None


def _is_long(value: object) -> bool:
    return isinstance(value, int) and abs(value) < 2**63


def _is_metrics(value: object) -> bool:
    return isinstance(value, dict) and all(
        _is_long(x) or (isinstance(x, float) and math.isfinite(x)) for x in value.values()
    )


def _is_model(value: object) -> bool:
    return (
        isinstance(value, dict)
        and is_inner_path(value.get("file"))
        and isinstance(value.get("loader"), str)
        and isinstance(value.get("signature"), dict)
    )


def _is_dataset(value: object) -> bool:
    needed, optional = ("name", "digest", "source_type", "source"), ("schema", "profile")
    return (
        isinstance(value, dict)
        and value.keys() == {*needed, *optional}
        and all(isinstance(value[name], str) for name in needed)
        and all(isinstance(value[name], str | None) for name in optional)
    )


_FIELDS: dict[str, Callable[[object], bool]] = {
    "run": is_id,
    "root": is_id,
    "parent": lambda value: value is None or is_id(value),
    "run_id": is_id,
    "experiment_id": is_id,
    "time": _is_long,
    "step": _is_long,
    "status": lambda value: value in ("RUNNING", "FINISHED", "FAILED", "KILLED"),
    "params": lambda value: isinstance(value, dict),
    "tags": lambda value: isinstance(value, dict),
    "metrics": _is_metrics,
    "file": is_inner_path,
    "model": _is_model,
    "dataset": _is_dataset,
    "context": lambda value: isinstance(value, str),
    "description": lambda value: isinstance(value, str),
    "champion": lambda value: isinstance(value, dict),
}

"""Records and settings in the flat forms that MLflow accepts."""

import math
import re
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np


def as_metrics(record: Mapping[str, Any]) -> dict[str, float]:
    """The finite numbers of a record. Chapters and vectors become ``chapter/name/0``."""
    leaves = _leaves(record, "", split_sequences=True)
    return {k: float(v) for k, v in leaves if isinstance(v, Real | np.bool_) and math.isfinite(v)}


def as_params(settings: Mapping[str, Any]) -> dict[str, str]:
    """Settings as text, cut to MLflow's limit."""
    return {k: str(v)[:6000] for k, v in _leaves(settings, "", split_sequences=False)}


def _leaves(value: Any, key: str, *, split_sequences: bool) -> Iterator[tuple[str, Any]]:
    if split_sequences and isinstance(value, np.ndarray):
        value = value.tolist()
    if split_sequences and isinstance(value, list | tuple):
        value = value[0] if len(value) == 1 else dict(enumerate(value))
    if not isinstance(value, Mapping):
        yield key[-250:].lstrip("/."), value
        return
    for name, item in value.items():
        parts = (re.sub(r"[^\w .-]|^\.+", "_", part) or "_" for part in str(name).split("/"))
        yield from _leaves(item, "/".join((key, *parts)), split_sequences=split_sequences)

"""Records and settings in the flat forms that MLflow accepts, each name under a key of its own."""

import hashlib
import math
import os
import re
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np

#: The tags by which the uploader finds what it has already logged.
KEY_TAG, ROOT_TAG, MODEL_TAG = "deap_geaf.key", "deap_geaf.root", "deap_geaf.model"

LONGEST_TAG = 8000
_LONGEST_KEY, _LONGEST_PARAM = 250, 6000
_FORBIDDEN = re.compile(r"[^\w .-]|^\.+" if os.name == "nt" else r"[^\w .:-]|^\.+")

#: The names that lead to a value in a nested record.
_Names = tuple[object, ...]


def as_metrics(record: Mapping[str, Any]) -> dict[str, float]:
    """The finite numbers of a record. Chapters and vectors become ``chapter/name/0``."""
    leaves = _flatten(record, split_sequences=True).items()
    return {k: float(v) for k, v in leaves if isinstance(v, Real | np.bool_) and math.isfinite(v)}


def as_params(settings: Mapping[str, Any]) -> dict[str, str]:
    """Settings as text."""
    leaves = _flatten(settings, split_sequences=False).items()
    return {key: as_text(value, _LONGEST_PARAM) for key, value in leaves}


def as_tags(tags: Mapping[str, Any]) -> dict[str, str]:
    """Tags as text, clear of the uploader's own."""
    texts = {}
    for key, value in _flatten(tags, split_sequences=False).items():
        if key in (KEY_TAG, ROOT_TAG, MODEL_TAG):
            key = _marked(key, key)
        texts[key] = as_text(value, LONGEST_TAG)
    return texts


def as_text(value: object, longest: int) -> str:
    """Text that a database can hold, cut to one of MLflow's limits."""
    return str(value).encode(errors="backslashreplace").decode().replace("\0", r"\x00")[:longest]


def _flatten(record: Mapping[str, Any], *, split_sequences: bool) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    leaves = _leaves(record, (), split_sequences=split_sequences)
    # "a/b" beside {"a": {"b": ...}}: the deeper keeps the plain key, whatever their order.
    for names, value in sorted(leaves, key=lambda leaf: -len(leaf[0])):
        key = _key(names)
        while key in flat:
            key = _shortened(_marked(key, names))
        flat[key] = value
    return flat


def _leaves(value: Any, names: _Names, *, split_sequences: bool) -> Iterator[tuple[_Names, Any]]:
    if split_sequences and isinstance(value, np.ndarray):
        value = value.tolist()
    if split_sequences and isinstance(value, list | tuple):
        value = value[0] if len(value) == 1 else dict(enumerate(value))
    if not isinstance(value, Mapping):
        yield names, value
        return
    for name, item in value.items():
        yield from _leaves(item, (*names, name), split_sequences=split_sequences)


def _key(names: _Names) -> str:
    """A key that MLflow accepts. One that it would accept already stays as it is."""
    parts = []
    for name in map(str, names):
        allowed = "/".join(_FORBIDDEN.sub("_", part) or "_" for part in name.split("/"))
        parts.append(name if allowed == name else _marked(allowed, name))
    return _shortened("/".join(parts))


def _shortened(key: str) -> str:
    return key if len(key) <= _LONGEST_KEY else f"{_marked(key[:120], key)}-{key[-120:]}"


def _marked(key: str, original: object) -> str:
    """A changed name ends in a digest of the original, so that no two become the same."""
    return f"{key}-{hashlib.sha256(ascii(original).encode()).hexdigest()[:8]}"

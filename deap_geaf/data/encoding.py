"""Raw columns to a network's inputs.

This file needs NumPy alone, because the NumPy export carries a copy of it.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def category(value: Any) -> str:
    """One spelling for a category, whatever its case, spaces or type. Missing is ``""``."""
    text = " ".join(str(value).casefold().split())
    return "" if text in ("nan", "<na>", "nat") or value is None else text.removesuffix(".0")


def squash(xp: Any, z: Any, limit: float) -> Any:
    """Bend standardised values so that they stay within ``limit``."""
    return z / xp.sqrt(1 + xp.square(z / limit))


def encode_inputs(
    numbers: np.ndarray, texts: Sequence[Sequence[Any]], spec: Mapping[str, Any]
) -> np.ndarray:
    """Filled and scaled numbers, then flags for missing ones, then one-hot categories."""
    missing = np.isnan(numbers)
    if missing.any():
        numbers = np.where(missing, spec["fill"], numbers)
    scaled = np.clip((numbers - spec["mean"]) / spec["scale"], -1e15, 1e15).astype(np.float32)
    blocks = [squash(np, scaled, spec["limit"]) if spec["limit"] else scaled]
    blocks += [missing[:, spec["flagged"]]] if spec["flagged"] else []
    for column, categories in zip(texts, spec["categories"], strict=True):
        position = {name: i for i, name in enumerate(categories)}
        codes = {value: position.get(category(value), -1) for value in set(column)}
        found = np.fromiter(map(codes.__getitem__, column), int, len(column))
        blocks.append(found[:, None] == np.arange(len(categories)))
    return np.hstack(blocks, dtype=np.float32) if len(blocks) > 1 else blocks[0]

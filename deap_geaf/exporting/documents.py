"""JSON data with arrays in it, as text. Exported and served models carry a copy of this file."""

import base64
import io
import json
from typing import Any

import numpy as np


def write_document(document: Any) -> str:
    return json.dumps(document, default=_from_array)


def read_document(text: str) -> Any:
    return json.loads(text, object_hook=_to_array)


def _from_array(array: np.ndarray) -> dict[str, str]:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return {".npy": base64.b64encode(file.getvalue()).decode()}


def _to_array(item: dict[str, Any]) -> Any:
    return np.load(io.BytesIO(base64.b64decode(item[".npy"]))) if ".npy" in item else item

"""The end of an exported NumPy file: a forward pass without the compiled kernel."""

from typing import Any

import numpy as np

from deap_geaf.activations.export.rows import read_rows
from deap_geaf.activations.forward import Plan, mean_outputs
from deap_geaf.data.encoding import Encoding, restore_values
from deap_geaf.exporting.documents import read_document

_CHUNK_ROWS = 1024


class Exported:
    """A model, from the text that ``source.document_of`` has made of it."""

    def __init__(self, text: str) -> None:
        self._document = read_document(text)
        self._encoding = Encoding.from_json(self._document["preprocessor"])
        self._plans = [Plan(*plan) for plan in self._document["plans"]]
        self.classes = np.array(self._document["target"]["classes"])

    def predict(self, X: Any) -> np.ndarray:
        """A label, a value or a row of values for each row."""
        outputs = self.predict_proba(X)
        if len(self.classes):
            return self.classes[outputs.argmax(axis=1)]
        return outputs if outputs.shape[1] > 1 else outputs[:, 0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """A probability for each of ``classes``; for a regression, a column for each value."""
        target, rows = self._document["target"], read_rows(self._encoding, X)
        chunks = np.array_split(rows, len(rows) // _CHUNK_ROWS + 1)
        mean = np.concatenate([self._mean_outputs(chunk) for chunk in chunks], dtype=float)
        if not np.isfinite(mean).all():
            raise ValueError("some rows drive an activation outside its domain")
        return restore_values(np, mean, target["mean"], target["scale"], target["log_offset"])

    def _mean_outputs(self, rows: np.ndarray) -> np.ndarray:
        columns = self._encoding.standardise(rows)
        with np.errstate(all="ignore"):
            return mean_outputs(np, self._plans, self._encoding, columns, self._document["loss"])

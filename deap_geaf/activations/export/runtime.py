"""The end of an exported NumPy file: a forward pass without the compiled kernel."""

import base64
import io
import json
from typing import Any

import numpy as np

from deap_geaf.activations.export.rows import read_rows
from deap_geaf.activations.outputs import decode_outputs
from deap_geaf.data.encoding import Encoding, restore_values
from deap_geaf.expressions.primitives import run_postfix


class Exported:
    def __init__(self, document: str, weights: bytes) -> None:
        self._document = json.loads(document)
        self._encoding = Encoding.from_json(self._document["preprocessor"])
        self._layers = list(np.load(io.BytesIO(base64.b85decode(weights))).values())
        self.classes = np.array(self._document["target"]["classes"])

    def predict(self, X: Any) -> np.ndarray:
        """A label, or a value, for each row."""
        outputs = self.predict_proba(X)
        return self.classes[outputs.argmax(axis=1)] if len(self.classes) else outputs[:, 0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """A probability for each of ``classes``; for a regression, the values in one column."""
        target = self._document["target"]
        inputs, results = self._encoding.encode(read_rows(self._encoding, X)), []
        for member, programs in enumerate(self._document["programs"]):
            values = inputs
            for i, layer in enumerate(self._layers):
                values = values @ layer[member, :-1] + layer[member, -1]
                with np.errstate(all="ignore"):
                    values = run_postfix(programs[i], np, values) if i < len(programs) else values
            results.append(decode_outputs(np, values.astype(float), self._document["loss"]))
        if not np.isfinite(results).all():
            raise ValueError("some rows drive an activation outside its domain")
        mean = np.mean(results, axis=0)
        return restore_values(np, mean, target["mean"], target["scale"], target["log_offset"])

"""A model as a Keras graph of built-in layers and ``keras.ops``, which loads in safe mode."""

from itertools import zip_longest
from typing import Any

import numpy as np

from deap_geaf.activations.model import Model
from deap_geaf.activations.outputs import decode_outputs
from deap_geaf.data.encoding import squash
from deap_geaf.data.preprocessing import Preprocessor
from deap_geaf.errors import import_extra
from deap_geaf.expressions import evaluate


def to_keras_model(model: Model) -> Any:
    """From float32 columns to ``predict_proba``, or to one column of values.

    NaN is a missing number. A text column is given as the index of its category, or -1.
    """
    keras = import_extra("keras", "tensorflow")
    columns = keras.Input((model.preprocessor.n_columns,), name="columns")
    inputs, results = _encode(keras.ops, columns, model.preprocessor), []
    for member in model.members:
        values = inputs
        for weights, expression in zip_longest(member.weights, member.expressions):
            dense = keras.layers.Dense(weights.shape[1])
            values = dense(values)
            dense.set_weights([weights[:-1], weights[-1]])
            if expression:
                values = evaluate(expression, keras.ops, values)
        results.append(decode_outputs(keras.ops, values, model.loss))
    mean = sum(results[1:], results[0]) * (model.target.scale / len(results)) + model.target.mean
    return keras.Model(columns, mean)


def _encode(ops: Any, columns: Any, spec: Preprocessor) -> Any:
    """``encode_inputs``, on indices of categories in place of text."""
    blocks = []
    if spec.numeric:
        numbers = ops.take(columns, np.array(spec.numeric), axis=1)
        missing = ops.isnan(numbers)
        fill, mean, scale = (np.array(values, "f") for values in (spec.fill, spec.mean, spec.scale))
        scaled = (ops.where(missing, fill, numbers) - mean) / scale
        blocks.append(squash(ops, scaled, spec.limit) if spec.limit else scaled)
        if spec.flagged:
            blocks.append(ops.take(ops.cast(missing, "float32"), np.array(spec.flagged), axis=1))
    for position, categories in zip(spec.text, spec.categories, strict=True):
        index = ops.take(columns, np.array([position]), axis=1)
        blocks.append(ops.cast(ops.equal(index, np.arange(len(categories), dtype="f")), "float32"))
    return ops.concatenate(blocks, axis=1) if blocks[1:] else blocks[0]

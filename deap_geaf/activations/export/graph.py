"""A model as a Keras graph of built-in layers and ``keras.ops``, which loads in safe mode."""

from itertools import count
from typing import Any

import numpy as np

from deap_geaf.activations.forward import mean_outputs
from deap_geaf.activations.model import Model
from deap_geaf.data.encoding import Columns, Encoding, restore_values
from deap_geaf.errors import InputError, import_extra

_LARGEST = 1e36


def to_keras_model(model: Model) -> Any:
    """From float32 columns to ``predict_proba``, or to a column for each value.

    NaN is a missing number. A text column is given as the index of its category, or -1, and a date
    as seconds since 1970. Where float32 is too coarse for a column, what rounding took from it
    follows as a further column. The ``inputs`` of ``to_inputs_source`` does all that.
    """
    keras = import_extra("keras", "tensorflow")
    encoding = model.preprocessor
    columns = keras.Input((encoding.n_columns + len(encoding.precise),), name="columns")

    def dense(values: Any, weights: np.ndarray) -> Any:
        layer = keras.layers.Dense(weights.shape[1])
        sums = layer(values)
        layer.set_weights([weights[:-1], weights[-1]])
        return sums

    plans, target = [member.plan for member in model.members], model.target
    standardised = _standardise(keras.ops, columns, encoding)
    mean = mean_outputs(keras.ops, plans, encoding, standardised, model.loss, dense)
    units = (target.mean, target.scale, target.log_offset)
    own = (np.array(part, np.float32) if isinstance(part, list) else part for part in units)
    return keras.Model(columns, restore_values(keras.ops, mean, *own))


def _standardise(ops: Any, columns: Any, encoding: Encoding) -> Columns:
    """``Encoding.standardise`` without float64, which TFLite lacks and Keras rounds."""

    def take(positions: Any) -> Any:
        return ops.take(columns, np.array(positions), axis=1) if len(positions) else None

    if not encoding.numeric:
        return Columns(None, [], take(encoding.text))
    mean, scale = np.array(encoding.mean), np.array(encoding.scale)
    if max(abs(mean).max(), scale.max(), 1 / scale.min()) > _LARGEST:
        raise InputError("a column's values are beyond float32; use the numpy format")
    numbers = take(encoding.numeric)
    lost = dict(zip(encoding.precise, count(encoding.n_columns)))
    small = np.float32(mean.astype(np.float32) - mean)
    if lost:
        places = range(len(mean))
        own = take([lost.get(i, 0) for i in places])
        small = ops.where(np.array([i in lost for i in places]), own, 0.0) + small
    scaled = ((numbers - np.float32(mean)) + small) / np.float32(scale)
    seconds = [
        ops.mod(ops.mod(numbers[:, i : i + 1], period) + take([lost[i]]), period)
        for i, period in encoding.cycles
    ]
    return Columns(scaled, seconds, take(encoding.text))

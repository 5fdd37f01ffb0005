"""A model as one Python file that needs NumPy alone."""

import json
from collections.abc import Callable

import numpy as np

from deap_geaf.activations.export import rows, runtime
from deap_geaf.activations.model import Model
from deap_geaf.exporting.documents import write_document
from deap_geaf.exporting.python_source import bundle

_INPUTS_HEAD = '''"""inputs(X) gives what a Keras, SavedModel, TFLite or ONNX export takes.

X is a DataFrame, or rows with the training columns in order.
"""
'''
_INPUTS_TAIL = """
import json


def inputs(X):
    return {reader}(Encoding.from_json(json.loads({encoding!r})), X)
"""
_HEAD = '''"""A model evolved with deap_geaf. It has predict(X) and predict_proba(X).

X is a DataFrame, or rows with the training columns in order.
The first network's activations are
{activations}
"""
'''
_TAIL = """
_MODEL = Exported({document!r})
classes, predict, predict_proba = _MODEL.classes, _MODEL.predict, _MODEL.predict_proba
"""


def to_numpy_source(model: Model) -> str:
    """The file's text. It carries this package's own code for preprocessing and primitives."""
    # Users' names and labels enter only inside a string literal, as JSON.
    tail = _TAIL.format(document=document_of(model))
    head = _HEAD.format(activations="\n".join(model.activations))
    return "\n\n".join([head, bundle(runtime.__name__), tail])


def document_of(model: Model) -> str:
    """All that ``runtime.Exported`` needs of it."""
    return write_document(
        {
            "preprocessor": model.preprocessor.to_json(),
            "target": vars(model.target),
            "loss": model.loss,
            "plans": [member.plan for member in model.members],
        }
    )


def to_inputs_source(model: Model, reader: Callable[..., np.ndarray] = rows.graph_inputs) -> str:
    """The text of a file whose ``inputs(X)`` turns raw rows into what ``to_keras_model`` takes.

    With ``read_rows`` as the reader, it gives what ``to_onnx_model`` takes.
    """
    tail = _INPUTS_TAIL.format(
        reader=reader.__name__, encoding=json.dumps(model.preprocessor.to_json())
    )
    return "\n\n".join([_INPUTS_HEAD, bundle(rows.__name__), tail])

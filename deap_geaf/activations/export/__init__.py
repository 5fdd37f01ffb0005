"""A model in forms that run without this package."""

import json
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from joblib.externals import loky

from deap_geaf.activations.export.c_header import to_c_header
from deap_geaf.activations.export.graph import to_keras_model
from deap_geaf.activations.export.onnx_graph import to_onnx_model
from deap_geaf.activations.export.rows import read_rows
from deap_geaf.activations.export.source import to_inputs_source, to_numpy_source
from deap_geaf.activations.model import Model
from deap_geaf.data.columns.dates import Date
from deap_geaf.errors import InputError, check_choice, import_extra
from deap_geaf.exporting.files import FORMATS, drafting
from deap_geaf.storage import StrPath

__all__ = [
    "FORMATS",
    "export",
    "to_c_header",
    "to_inputs_source",
    "to_keras_model",
    "to_numpy_source",
    "to_onnx_model",
]

Writer = Callable[[Model, Path], None]


def export(model: Model, format: str, path: StrPath) -> None:
    """Write the model in one of ``FORMATS``. Nothing that exists is overwritten.

    ONNX and the three TensorFlow formats take numbers only. Beside ``model.keras``, for one, come
    ``model_keras_inputs.py``, whose ``inputs(X)`` makes those numbers from raw rows, and
    ``model.keras.json``, which lists the columns, the categories and the classes.
    """
    check_choice("format", format, FORMATS)
    if not isinstance(model, Model):
        raise InputError("this is for an activations model; a controller has model.export")
    path = Path(path)
    if format == "keras" and path.suffix != ".keras":
        raise InputError(f"Keras needs a name that ends in .keras, not {path.name}")
    with drafting(path) as draft:
        _WRITERS[format](model, draft)


def _numpy(model: Model, path: Path) -> None:
    path.write_text(to_numpy_source(model), encoding="utf-8")


def _c(model: Model, path: Path) -> None:
    path.write_text(to_c_header(model, path.stem), encoding="utf-8")


def _onnx(model: Model, path: Path) -> None:
    path.write_bytes(to_onnx_model(model).SerializeToString())
    _write_companions(model, path, to_inputs_source(model, read_rows), remainders=[])


def _keras(model: Model, path: Path) -> None:
    to_keras_model(model).save(path)
    _write_companions(model, path, to_inputs_source(model), model.preprocessor.precise)


def _savedmodel(model: Model, path: Path) -> None:
    to_keras_model(model).export(str(path), verbose=False)
    _write_companions(model, path, to_inputs_source(model), model.preprocessor.precise)


def _tflite(model: Model, path: Path) -> None:
    with tempfile.TemporaryDirectory() as saved:
        to_keras_model(model).export(saved, verbose=False)
        converter = import_extra("tensorflow", "tensorflow").lite.TFLiteConverter
        path.write_bytes(converter.from_saved_model(saved).convert())
    _write_companions(model, path, to_inputs_source(model), model.preprocessor.precise)


def _on_tensorflow(write: Writer, model: Model, path: Path) -> None:
    """Only Keras on TensorFlow gives plain operations, and a process has one back end."""
    if import_extra("keras", "tensorflow").backend.backend() == "tensorflow":
        write(model, path)
    else:
        with loky.ProcessPoolExecutor(1, env={"KERAS_BACKEND": "tensorflow"}) as worker:
            worker.submit(write, model, path).result()


_WRITERS: Mapping[str, Writer] = {
    "keras": _keras,
    "savedmodel": partial(_on_tensorflow, _savedmodel),
    "tflite": partial(_on_tensorflow, _tflite),
    "numpy": _numpy,
    "c": _c,
    "onnx": _onnx,
}


def _write_companions(model: Model, path: Path, inputs: str, remainders: list[int]) -> None:
    own, columns = model.preprocessor, model.preprocessor.column_names
    legend = {
        "columns": columns,
        "categories": {
            columns[i]: known for i, known in zip(own.text, own.categories, strict=True)
        },
        "dates": [columns[i] for i, kind in enumerate(own.types) if isinstance(kind, Date)],
        "remainders": [columns[own.numeric[i]] for i in remainders],
        "classes": model.target.classes,
        "targets": model.head().columns,
    }
    path.with_name(f"{path.name}.json").write_text(json.dumps(legend, indent=1), encoding="utf-8")
    path.with_name(f"{path.name.replace('.', '_')}_inputs.py").write_text(inputs, encoding="utf-8")

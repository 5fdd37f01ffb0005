"""A model in forms that run without this package."""

import json
import tempfile
from pathlib import Path

from joblib.externals import loky

from deap_geaf.activations.export.graph import to_keras_model
from deap_geaf.activations.export.source import to_inputs_source, to_numpy_source
from deap_geaf.activations.model import Model
from deap_geaf.data.columns.dates import Date
from deap_geaf.errors import InputError, check_choice, import_extra
from deap_geaf.storage import StrPath

__all__ = ["FORMATS", "export", "to_inputs_source", "to_keras_model", "to_numpy_source"]

#: Each format with its usual suffix.
FORMATS = {"keras": ".keras", "savedmodel": "", "tflite": ".tflite", "numpy": ".py"}


def export(model: Model, format: str, path: StrPath) -> None:
    """Write the model in one of ``FORMATS``. Nothing that exists is overwritten.

    The three TensorFlow formats take numbers only. Beside ``model.keras``, for one, come
    ``model_keras_inputs.py``, whose ``inputs(X)`` makes those numbers from raw rows, and
    ``model.keras.json``, which lists the columns, the categories and the classes.
    """
    check_choice("format", format, FORMATS)
    if not isinstance(model, Model):
        raise InputError("only an activations model can be exported")
    path = Path(path)
    if format == "keras" and path.suffix != ".keras":
        raise InputError(f"Keras needs a name that ends in .keras, not {path.name}")
    names = [path.name] if format == "numpy" else [path.name, *_companions(model, path)]
    if taken := [name for name in names if path.with_name(name).exists()]:
        raise InputError(f"{path.with_name(taken[0])} exists; remove it, or choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".export-") as folder:
        _write(model, format, Path(folder) / path.name)
        for name in names:
            (Path(folder) / name).rename(path.with_name(name))


def _write(model: Model, format: str, path: Path) -> None:
    if format == "numpy":
        path.write_text(to_numpy_source(model), encoding="utf-8")
        return
    if format != "keras" and import_extra("keras", "tensorflow").backend.backend() != "tensorflow":
        # Only Keras on TensorFlow gives plain operations, and a process has one back end.
        with loky.ProcessPoolExecutor(1, env={"KERAS_BACKEND": "tensorflow"}) as worker:
            worker.submit(_write, model, format, path).result()
        return
    graph = to_keras_model(model)
    if format == "keras":
        graph.save(path)
    elif format == "savedmodel":
        graph.export(str(path), verbose=False)
    else:
        saved = str(path.with_name(f"{path.name}.saved"))
        graph.export(saved, verbose=False)
        converter = import_extra("tensorflow", "tensorflow").lite.TFLiteConverter
        path.write_bytes(converter.from_saved_model(saved).convert())
    for name, text in _companions(model, path).items():
        path.with_name(name).write_text(text, encoding="utf-8")


def _companions(model: Model, path: Path) -> dict[str, str]:
    """The files that go with a TensorFlow format, by name."""
    own = model.preprocessor
    columns = own.names or [f"column_{i + 1}" for i in range(own.n_columns)]
    legend = {
        "columns": columns,
        "categories": {
            columns[i]: known for i, known in zip(own.text, own.categories, strict=True)
        },
        "dates": [columns[i] for i, kind in enumerate(own.types) if isinstance(kind, Date)],
        "remainders": [columns[own.numeric[i]] for i in own.precise],
        "classes": model.target.classes,
    }
    return {
        f"{path.name}.json": json.dumps(legend, indent=1),
        f"{path.name.replace('.', '_')}_inputs.py": to_inputs_source(model),
    }

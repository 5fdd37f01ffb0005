"""A model in forms that run without this package."""

import json
import tempfile
from pathlib import Path

from deap_geaf.activations.export.graph import to_keras_model
from deap_geaf.activations.export.source import to_numpy_source
from deap_geaf.activations.model import Model
from deap_geaf.errors import InputError, check_choice, import_extra
from deap_geaf.storage import StrPath

__all__ = ["FORMATS", "export", "to_keras_model", "to_numpy_source"]

#: Each format with its usual suffix.
FORMATS = {"keras": ".keras", "savedmodel": "", "tflite": ".tflite", "numpy": ".py"}


def export(model: Model, format: str, path: StrPath) -> None:
    """Write the model in one of ``FORMATS``. Nothing that exists is overwritten.

    The three TensorFlow formats take numbers only, so ``PATH.json`` beside them lists the columns,
    each text column's categories, and the classes.
    """
    check_choice("format", format, FORMATS)
    if not isinstance(model, Model):
        raise InputError("only an activations model can be exported")
    path = Path(path)
    if format == "keras" and path.suffix != ".keras":
        raise InputError(f"Keras needs a name that ends in .keras, not {path.name}")
    names = [path.name] if format == "numpy" else [path.name, f"{path.name}.json"]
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
    graph, inputs = to_keras_model(model), model.preprocessor
    if format == "keras":
        graph.save(path)
    elif format == "savedmodel":
        graph.export(str(path), verbose=False)
    else:
        saved = str(path.with_name(f"{path.name}.saved"))
        graph.export(saved, verbose=False)
        converter = import_extra("tensorflow", "tensorflow").lite.TFLiteConverter
        path.write_bytes(converter.from_saved_model(saved).convert())
    columns = inputs.names or [f"column_{i + 1}" for i in range(inputs.n_columns)]
    categories = {
        columns[i]: known for i, known in zip(inputs.text, inputs.categories, strict=True)
    }
    legend = {"columns": columns, "categories": categories, "classes": model.target.classes}
    path.with_name(f"{path.name}.json").write_text(json.dumps(legend, indent=1))

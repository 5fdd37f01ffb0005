"""Writing an export without harm to what exists."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from deap_geaf.errors import InputError

#: Each format with its usual suffix.
FORMATS = {
    "keras": ".keras",
    "savedmodel": "",
    "tflite": ".tflite",
    "numpy": ".py",
    "c": ".h",
    "onnx": ".onnx",
}


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A path to write to. It and any files beside it then move to ``path``, if all are new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _refuse_existing([path])
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".export-") as folder:
        yield Path(folder) / path.name
        places = {written: path.with_name(written.name) for written in Path(folder).iterdir()}
        _refuse_existing(places.values())
        for written, place in places.items():
            written.rename(place)


def _refuse_existing(paths: Iterable[Path]) -> None:
    if taken := next(filter(Path.exists, paths), None):
        raise InputError(f"{taken} exists; remove it, or choose another name")

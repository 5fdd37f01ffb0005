"""Opening a saved model of any kind."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from deap_geaf.errors import InputError
from deap_geaf.migrations.models import upgrade_model
from deap_geaf.storage import StrPath, read_archive

MODEL_FILE = "model.npz"

#: Each kind of file, with the module and the class that read it.
_CLASSES = {
    "activations model": "deap_geaf.activations.model:Model",
    "behaviors model": "deap_geaf.behaviors.model:Model",
    "neat model": "deap_geaf.behaviors.plain.model:PlainModel",
}


def load(path: StrPath) -> Any:
    """The model in a file, or in a run's folder. Nothing in the file is executed.

    Example:
        >>> from deap_geaf import behaviors
        >>> evaluator = behaviors.Evaluator(behaviors.boolean_tasks("xor,and"))
        >>> behaviors.search(evaluator).model.save("gates.npz")
        >>> load("gates.npz").predict([[0, 1], [1, 1]], task="xor").tolist()
        [1, 0]
    """
    archive = read_archive(Path(path) / MODEL_FILE if Path(path).is_dir() else path, *_CLASSES)
    model = resolve_name(_CLASSES[archive.kind])
    try:
        return model.from_archive(upgrade_model(archive))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}") from error

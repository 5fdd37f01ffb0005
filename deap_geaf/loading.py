"""Opening a saved model of either kind."""

from importlib import import_module
from pathlib import Path
from typing import Any

from deap_geaf.errors import InputError
from deap_geaf.migrations.models import upgrade_model
from deap_geaf.storage import StrPath, read_archive

MODEL_FILE = "model.npz"

_MODULES = {f"{name} model": f"deap_geaf.{name}.model" for name in ("activations", "behaviors")}


def load(path: StrPath) -> Any:
    """The model in a file, or in a run's folder. Nothing in the file is executed."""
    archive = read_archive(Path(path) / MODEL_FILE if Path(path).is_dir() else path, *_MODULES)
    module = import_module(_MODULES[archive.kind])
    try:
        return module.Model.from_archive(upgrade_model(archive))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}") from error

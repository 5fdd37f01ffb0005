"""The code that a logged model is opened with, and the libraries that it needs."""

import hashlib
import re
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from deap_geaf.exporting.python_source import bundle
from deap_geaf.tracking import trust

#: Modules that stand alone once they are bundled, with the libraries that they then import.
_BUNDLED = {
    "deap_geaf.serving.dense": ("numpy", "pandas"),
    "deap_geaf.serving.modulated": ("numpy", "pandas"),
    "deap_geaf.serving.plain": ("numpy", "pandas", "neat-python"),
}


class Loader(NamedTuple):
    module: str
    code: Path
    #: Given outright, since MLflow takes seconds to infer them.
    requirements: list[str]


def is_trusted(module: str) -> bool:
    """Whoever loads a model imports its loader, and a stranger's could unpickle the file."""
    is_ours = module in _BUNDLED or module == "deap_geaf.serving"
    return is_ours or trust.is_remembered("loader", module)


def prepare(module: str, scratch: Path) -> Loader:
    """Our own loaders are written here, so no code comes from a run's folder."""
    if module not in _BUNDLED:  # it may import this package, whose name on PyPI is a stranger's
        needed = (line for line in metadata.requires("deap-geaf") or () if "extra" not in line)
        names = [re.split(r"[^\w-]", line)[0] for line in needed]
        return Loader(module, Path(__file__).parents[1], _pinned(*names))
    source = bundle(module)
    # Python imports a name once, and one process may load the models of several releases.
    file = scratch / f"evolved_model_{hashlib.sha256(source.encode()).hexdigest()[:12]}.py"
    file.write_text(source, encoding="utf-8")
    return Loader(file.stem, file, _pinned(*_BUNDLED[module]))


def _pinned(*names: str) -> list[str]:
    return [f"{name}=={metadata.version(name)}" for name in names]

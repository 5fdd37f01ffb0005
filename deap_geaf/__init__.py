"""A DEAP extension that evolves what neurons compute."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deap_geaf.activations.estimators import GEAFClassifier, GEAFRegressor
    from deap_geaf.loading import load

__version__ = "0.1.0"
__all__ = ["GEAFClassifier", "GEAFRegressor", "load"]

# Imported on first use, so that `import deap_geaf` and `--help` stay instant.
_HOMES = {
    "GEAFClassifier": "deap_geaf.activations.estimators",
    "GEAFRegressor": "deap_geaf.activations.estimators",
    "load": "deap_geaf.loading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

"""Grammatical evolution of the activation functions of small dense networks."""

from typing import TYPE_CHECKING, Any

from deap_geaf.activations.dataset import Dataset
from deap_geaf.activations.delivery import deliver, fit_baseline, fit_model
from deap_geaf.activations.evaluator import Evaluator
from deap_geaf.activations.keras_evaluator import KerasEvaluator, KerasJaxEvaluator
from deap_geaf.activations.model import Model
from deap_geaf.activations.settings import PRESETS, Settings
from deap_geaf.activations.space import Genome, InputNeurons, Network, Space
from deap_geaf.activations.toolbox import make_toolbox
from deap_geaf.activations.trainers import OneByOne, Trained, Trainer
from deap_geaf.activations.validation import Assessment, Validation
from deap_geaf.searching import Result, search

if TYPE_CHECKING:
    from deap_geaf.activations.jax_evaluator import JaxEvaluator, JaxModel

__all__ = [
    "PRESETS",
    "Assessment",
    "Dataset",
    "Evaluator",
    "Genome",
    "InputNeurons",
    "JaxEvaluator",
    "JaxModel",
    "KerasEvaluator",
    "KerasJaxEvaluator",
    "Model",
    "Network",
    "OneByOne",
    "Result",
    "Settings",
    "Space",
    "Trained",
    "Trainer",
    "Validation",
    "deliver",
    "fit_baseline",
    "fit_model",
    "make_toolbox",
    "search",
]


def __getattr__(name: str) -> Any:
    """JAX takes a second to load, so only those who ask for its parts wait for it."""
    if name not in ("JaxEvaluator", "JaxModel"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from deap_geaf.activations import jax_evaluator

    return getattr(jax_evaluator, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

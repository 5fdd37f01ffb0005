"""Grammatical evolution of the activation functions of small dense networks."""

from deap_geaf.activations.dataset import Dataset
from deap_geaf.activations.evaluator import Evaluator
from deap_geaf.activations.fitting import fit_baseline, fit_model
from deap_geaf.activations.genome import Genome
from deap_geaf.activations.keras_evaluator import KerasEvaluator
from deap_geaf.activations.model import Model
from deap_geaf.activations.network import Network
from deap_geaf.activations.search import Result, deliver, search
from deap_geaf.activations.settings import PRESETS, Settings
from deap_geaf.activations.toolbox import make_toolbox

__all__ = [
    "PRESETS",
    "Dataset",
    "Evaluator",
    "Genome",
    "KerasEvaluator",
    "Model",
    "Network",
    "Result",
    "Settings",
    "deliver",
    "fit_baseline",
    "fit_model",
    "make_toolbox",
    "search",
]

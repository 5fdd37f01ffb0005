"""Grammatical evolution of the activation functions of small dense networks."""

from deap_geaf.activations.dataset import Dataset
from deap_geaf.activations.evaluator import Evaluator
from deap_geaf.activations.fitting import fit_baseline, fit_model
from deap_geaf.activations.genome import Genome
from deap_geaf.activations.model import Model
from deap_geaf.activations.network import Network
from deap_geaf.activations.reports import assess, hold_out
from deap_geaf.activations.search import Result, deliver, search
from deap_geaf.activations.settings import PRESETS, Settings
from deap_geaf.activations.toolbox import make_toolbox

__all__ = [
    "PRESETS",
    "Dataset",
    "Evaluator",
    "Genome",
    "Model",
    "Network",
    "Result",
    "Settings",
    "assess",
    "deliver",
    "fit_baseline",
    "fit_model",
    "hold_out",
    "make_toolbox",
    "search",
]

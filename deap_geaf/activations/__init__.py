"""Grammatical evolution of the activation functions of small dense networks."""

from deap_geaf.activations.dataset import Dataset
from deap_geaf.activations.delivery import deliver, fit_baseline, fit_model
from deap_geaf.activations.evaluator import Evaluator
from deap_geaf.activations.keras_evaluator import KerasEvaluator
from deap_geaf.activations.model import Model
from deap_geaf.activations.settings import PRESETS, Settings
from deap_geaf.activations.space import Genome, InputNeurons, Network, Space
from deap_geaf.activations.toolbox import make_toolbox
from deap_geaf.activations.trainers import OneByOne, Trained, Trainer
from deap_geaf.activations.validation import Assessment, Validation
from deap_geaf.searching import Result, search

__all__ = [
    "PRESETS",
    "Assessment",
    "Dataset",
    "Evaluator",
    "Genome",
    "InputNeurons",
    "KerasEvaluator",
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

"""Deliveries: from the best individuals to a trained model."""

from deap_geaf.activations.delivery.blended import Blended
from deap_geaf.activations.delivery.distilled import Distilled
from deap_geaf.activations.delivery.finalists import Finalists, deliver
from deap_geaf.activations.delivery.fitting import Fittest, fit_baseline, fit_model
from deap_geaf.activations.delivery.rematch import Continued, Rematch

__all__ = [
    "Blended",
    "Continued",
    "Distilled",
    "Finalists",
    "Fittest",
    "Rematch",
    "deliver",
    "fit_baseline",
    "fit_model",
]

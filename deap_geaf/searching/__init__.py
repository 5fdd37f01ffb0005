"""What the two searches share: ``search``, its result, objectives, deliveries and models."""

from deap_geaf.searching.delivery import Delivered, Delivery, Front, FrontPoint
from deap_geaf.searching.model import Head, Model, TableModel
from deap_geaf.searching.objectives import Measure, Objectives
from deap_geaf.searching.run import Result, Searchable, search

__all__ = [
    "Delivered",
    "Delivery",
    "Front",
    "FrontPoint",
    "Head",
    "Measure",
    "Model",
    "Objectives",
    "Result",
    "Searchable",
    "TableModel",
    "search",
]

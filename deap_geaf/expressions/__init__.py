"""Functions as text: parsed into checked trees, and run by any back end."""

from deap_geaf.expressions.backends import (
    Activation,
    evaluate,
    to_jax,
    to_keras,
    to_numpy,
    to_torch,
)
from deap_geaf.expressions.defining import define, with_definitions
from deap_geaf.expressions.latex import to_latex
from deap_geaf.expressions.parser import ExpressionError, parse
from deap_geaf.expressions.primitives import PRIMITIVES
from deap_geaf.expressions.regression import calculate, fit_constants
from deap_geaf.expressions.tree import Expression

__all__ = [
    "PRIMITIVES",
    "Activation",
    "Expression",
    "ExpressionError",
    "calculate",
    "define",
    "evaluate",
    "fit_constants",
    "parse",
    "to_jax",
    "to_keras",
    "to_latex",
    "to_numpy",
    "to_torch",
    "with_definitions",
]

"""Expressions of several named inputs, for symbolic regression."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.errors import InputError, check_range
from deap_geaf.expressions.parser import ExpressionError, parse
from deap_geaf.expressions.primitives import PRIMITIVES
from deap_geaf.expressions.tree import Expression

#: Columns by name: a dictionary, or a DataFrame.
Inputs = Mapping[str, ArrayLike]


def calculate(formula: Expression | str, inputs: Inputs) -> np.ndarray:
    """The formula's value for each row of the named columns, in float64.

    It is NaN or infinite outside the domain, without warnings.
    """
    expression, columns, rows = _read(formula, inputs)
    return _values(expression, columns, rows, iter(_starts(expression)))


def fit_constants(
    formula: Expression | str, inputs: Inputs, y: ArrayLike, *, max_steps: int = 50
) -> Expression:
    """The formula with numbers for its ``learn`` constants, by SciPy's ``least_squares``.

    The search is local, from the constants' starting values. They keep those values where no fit
    is possible, as for a formula that is not finite on every row.
    """
    from scipy.optimize import least_squares

    check_range("max_steps", max_steps, 1)
    expression, columns, rows = _read(formula, inputs)
    targets = _column("y", y, rows)
    if not np.isfinite(targets).all():
        raise InputError("y must be finite in every row")
    starts = _starts(expression)
    if not starts:
        return expression

    def residuals(constants: np.ndarray) -> np.ndarray:
        return _values(expression, columns, rows, iter(constants)) - targets

    # SciPy refuses values and slopes that are not finite, and `parse` a number beyond float32.
    with suppress(ValueError), np.errstate(all="ignore"):
        fitted = least_squares(residuals, starts, max_nfev=max_steps).x
        return parse(expression.with_learned(iter(fitted)).text, columns)
    return expression.with_learned(iter(starts))


def _read(
    formula: Expression | str, inputs: Inputs
) -> tuple[Expression, dict[str, np.ndarray], int]:
    """The tree, the columns that it uses, and the number of rows."""
    if not hasattr(inputs, "keys") or not len(inputs.keys()):
        raise InputError("inputs must be columns by name, as in {'a': X[:, 0], 'b': X[:, 1]}")
    names = list(inputs)
    expression = parse(formula, names) if isinstance(formula, str) else formula
    if missing := [name for name in expression.variables if name not in names]:
        raise ExpressionError(f"the inputs lack {', '.join(missing)}, which {expression} uses")
    rows = np.size(inputs[names[0]])
    columns = {name: _column(name, inputs[name], rows) for name in expression.variables}
    return expression, columns, rows


def _column(name: str, values: ArrayLike, rows: int) -> np.ndarray:
    try:
        column = np.atleast_1d(np.asarray(values, float))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers: {error}") from None
    if column.shape != (rows,):
        raise InputError(f"{name} must be one column of {rows} rows, not of shape {column.shape}")
    return column


def _starts(expression: Expression) -> list[float]:
    return [node.value for node in expression.nodes() if node.name == "learn"]


def _values(
    expression: Expression, columns: Mapping[str, np.ndarray], rows: int, learned: Iterator[float]
) -> np.ndarray:
    def value_of(node: Expression) -> np.ndarray:
        if node.arguments:
            return PRIMITIVES[node.name].function(np, *map(value_of, node.arguments))
        if node.uses_x:
            return columns[node.text].copy()  # a result must not be the caller's own array
        return np.full(rows, next(learned) if node.name == "learn" else node.value)

    with np.errstate(all="ignore"):
        return value_of(expression)

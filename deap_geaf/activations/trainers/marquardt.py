"""Levenberg-Marquardt for penalised least squares, with the penalties learned from the data.

Each step solves the linearised problem, and then corrects for how far the true errors bend away
from that (as in Transtrum and Sethna, 2012). The penalties follow MacKay's evidence rule (1992),
so they all but vanish on exact data, and hold the numbers back where there is noise.
"""

from collections.abc import Iterator
from itertools import count
from typing import Protocol

import numpy as np
from scipy.linalg import blas, lapack

_FIRST_PENALTY, _FIRST_DAMPING = 0.1, 10.0
# What the damping is multiplied by after an attempt that fails, and after each further step without
# a failure. It eases slowly at first, since a failed attempt costs nearly half a step.
_TIGHTENING, _EASINGS = 2.0, (0.9, 0.8, 0.7, 0.5, 1 / 3)
_ATTEMPTS, _CORRECTIONS = 30, 2
_STEPS_BETWEEN_PENALTIES = 10
# The evidence rule trusts the linearisation, which makes it a little too lenient.
_CAUTION = 1.5
# As if each group had this share of one more number, of this square. It bounds the penalties.
_PRIOR_COUNT, _PRIOR_SQUARE = 0.01, 0.1
# Errors come from float32, and a step may raise the cost by this many times what rounding can.
_ROUNDING = 8 * 2.0**-24


class Errors(Protocol):
    """A vector of errors as a function of a vector of numbers."""

    def errors(self, numbers: np.ndarray) -> np.ndarray: ...

    def slopes(self, numbers: np.ndarray, out: np.ndarray) -> None: ...


def descend(
    function: Errors, numbers: np.ndarray, centres: np.ndarray, groups: np.ndarray
) -> Iterator[tuple[np.ndarray, float]]:
    """Yield the numbers after each step, and their mean squared error, until no step helps.

    Args:
        function: What to minimise the squares of.
        numbers: Where to start.
        centres: What the penalties pull the numbers towards.
        groups: For each number, the index of its group. A group shares one penalty.
    """
    errors = function.errors(numbers)
    slopes = np.empty((len(errors), len(numbers)))
    # A start that fits well already is not pulled away from that.
    misfit = min(np.mean(errors**2), 1.0)
    penalties, damping = np.full(len(numbers), _FIRST_PENALTY * misfit), _FIRST_DAMPING
    calm = len(_EASINGS)
    for step in count(1):
        function.slopes(numbers, slopes)
        curvature, offsets = slopes.T @ slopes, numbers - centres
        if step % _STEPS_BETWEEN_PENALTIES == 0:
            penalties = _by_evidence(curvature, errors, offsets, penalties, groups)
        gradient = errors @ slopes + penalties * offsets
        noise = np.sqrt(np.mean(errors**2) * (curvature.diagonal() @ numbers**2))
        bearable = errors @ errors + penalties @ offsets**2 + _ROUNDING * noise
        for _ in range(_ATTEMPTS):
            if (factor := _factorised(curvature, penalties + damping)) is not None:
                move = -_solve(factor, gradient)
                expected = errors + slopes @ move
                for _ in range(_CORRECTIONS):
                    move -= _solve(factor, (function.errors(numbers + move) - expected) @ slopes)
                found = function.errors(numbers + move)
                if found @ found + penalties @ (offsets + move) ** 2 < bearable:
                    break
            damping, calm = damping * _TIGHTENING, 0
        else:
            return
        numbers, errors = numbers + move, found
        easing, calm = _EASINGS[min(calm, len(_EASINGS) - 1)], calm + 1
        damping = max(damping * easing, _least_ridge(curvature))
        yield numbers, float(np.mean(errors**2))


def _by_evidence(
    curvature: np.ndarray,
    errors: np.ndarray,
    offsets: np.ndarray,
    penalties: np.ndarray,
    groups: np.ndarray,
) -> np.ndarray:
    """The noise's variance over each group's, where a number counts as far as the data fix it."""
    ridge = penalties + _least_ridge(curvature)
    if (factor := _factorised(curvature, ridge)) is None:
        return penalties
    variances = np.square(lapack.dtrtri(factor)[0]).sum(axis=1)
    fixed = np.clip(1 - ridge * variances, 0, 1)
    noise = errors @ errors / max(len(errors) - fixed.sum(), 1)
    counts = np.bincount(groups, fixed) + _PRIOR_COUNT
    squares = np.bincount(groups, offsets**2) + _PRIOR_COUNT * _PRIOR_SQUARE
    return _CAUTION * noise * (counts / squares)[groups]


def _least_ridge(curvature: np.ndarray) -> float:
    """Less than this would be lost in the rounding of float64."""
    return 1e-14 * curvature.diagonal().max()


def _factorised(curvature: np.ndarray, ridge: np.ndarray) -> np.ndarray | None:
    """The upper Cholesky factor. NumPy's, unlike SciPy's, lets other threads run meanwhile."""
    matrix = curvature.copy()
    matrix.flat[:: len(matrix) + 1] += ridge
    try:
        return np.linalg.cholesky(matrix).T
    except np.linalg.LinAlgError:
        return None


def _solve(factor: np.ndarray, vector: np.ndarray) -> np.ndarray:
    return blas.dtrsv(factor, blas.dtrsv(factor, vector, trans=1))

"""Train small dense networks for a regression by Levenberg-Marquardt."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from itertools import chain, islice

import numpy as np
from threadpoolctl import ThreadpoolController

from deap_geaf.activations.problem import EXACT, Loss, Problem, Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.marquardt import descend
from deap_geaf.activations.trainers.native import trainer as native
from deap_geaf.activations.trainers.native.jacobian import Linearised
from deap_geaf.errors import InputError, check_range

MAX_PARAMETERS = 4000
# Rows × outputs × parameters. That is 240 MB; further rows are left out.
_MOST_SLOPES = 30_000_000
# Training ends when the mean loss of so many steps is within this share of that before them.
_SETTLING_STEPS, _SETTLED = 20, 1e-3
_FURTHER_STEPS = 8


def train(
    network: Network,
    problem: Problem,
    replicates: Replicates,
    *,
    initial: Sequence[np.ndarray] | None = None,
) -> native.TrainedNetworks:
    """As the native ``train``, for the squared error of a network without input neurons."""
    if problem.loss != Loss.SQUARED or network.inputs or network.output:
        raise InputError("Levenberg-Marquardt is for the squared error, without input neurons")
    size = network.parameters(*problem.shape)
    check_range("the parameters under Levenberg-Marquardt", size, 1, MAX_PARAMETERS)
    most_rows = min(network.batch_size, max(_MOST_SLOPES // (size * problem.shape.outputs), 1))

    start = native.train(replace(network, epochs=0), problem, replicates, initial=initial)
    losses = np.full((len(replicates), network.epochs), np.nan)
    trained = replace(start, network=network, losses=losses)
    for r, rows in enumerate(replicates.train_rows):
        rows = np.random.default_rng(replicates.seeds[r]).permutation(rows)[:most_rows]
        layers = zip(trained.weights, trained.learned, strict=True)
        parts = [part[r] for part in chain(*layers)]
        with _one_blas_thread(), np.errstate(all="ignore"):
            numbers, own = _fit(Linearised(network, problem.take(rows)), parts, network.epochs)
        ends = np.cumsum([part.size for part in parts])
        for part, fitted in zip(parts, np.split(numbers, ends), strict=False):
            part.flat = fitted
        losses[r, : len(own)] = own
        trained.epochs[r] = trained.steps[r] = len(own)
        if len(scored := replicates.score_rows[r]):
            trained.outputs[r] = Linearised(network, problem.take(scored)).outputs(numbers)
    return trained


def _fit(
    function: Linearised, parts: Sequence[np.ndarray], steps: int
) -> tuple[np.ndarray, list[float]]:
    """The numbers, and the loss after each step, or the first loss if no step helps."""
    numbers = np.concatenate([part.ravel() for part in parts], dtype=float)
    # The weights that leave one input or unit are a group, so that a useless one can be shut off.
    sizes = [row.size for part in parts for row in part]
    groups = np.repeat(np.arange(len(sizes)), sizes)
    first, losses = float(np.mean(function.errors(numbers) ** 2)), []
    descent = descend(function, numbers, function.origin, groups)
    for moved, loss in islice(descent, steps if np.isfinite(first) else 0):
        numbers = moved
        losses.append(loss)
        if _is_exact(losses) or _has_settled(losses):
            break
    return numbers, losses or [first]


def _is_exact(losses: list[float]) -> bool:
    """A few further steps take a network of the very right form far below one that is only near."""
    return max(losses[-_FURTHER_STEPS:]) < EXACT / 4


def _has_settled(losses: list[float]) -> bool:
    count = _SETTLING_STEPS
    before, last = sum(losses[-2 * count : -count]), sum(losses[-count:])
    return len(losses) >= 2 * count and abs(before - last) <= _SETTLED * last


_lock, _limit, _users = threading.Lock(), ExitStack(), 0
_libraries = cache(ThreadpoolController)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """More would sum in another order. The limit is the process's, so the last user lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()

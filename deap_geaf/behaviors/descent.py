"""Adam on the same network: as a mutation inside evolution, and as the paper's control."""

import random
from collections.abc import Iterator
from functools import partial
from typing import Any

import jax
import numpy as np
import optax

from deap_geaf.behaviors import scoring
from deap_geaf.behaviors.direct import DirectEncoding
from deap_geaf.behaviors.evaluator import Evaluator
from deap_geaf.behaviors.task_genes import body_of
from deap_geaf.errors import InputError

_BATCH_ROWS = 2048


def descend(
    individual: Any, evaluator: Evaluator, steps: int, rate: float = 0.01, decay: float = 0.0
) -> Iterator[Any]:
    """Yield the individual after every ``steps`` Adam steps on its weights, without end.

    The loss is the sum of the tasks' losses, on all patterns, or on 2,048 drawn for each round.
    """
    data = evaluator.patterns
    if data is None or not isinstance(evaluator.encoding, DirectEncoding):
        raise InputError("gradient steps need the direct encoding, and tasks with data")
    ((_, networks),) = evaluator.decode([individual], alone=True)
    *frozen, weights = networks.modules
    state, rows = (weights, optax.adamw(rate).init(weights)), data.targets.shape[1]
    fixed = {"how": networks.modulation, "loss": evaluator.loss, "steps": steps}
    while True:
        batch = data
        if rows > _BATCH_ROWS:
            batch = data.sample(np.array(random.sample(range(rows), _BATCH_ROWS)))
        plan = networks.plan(batch.targets.shape[1])
        state = _adam(state, frozen, networks.nt, plan, batch, rate, decay, **fixed)
        body_of(individual).values = evaluator.encoding.flatten(state[0])[0]
        yield individual


def mutDescend(individual: Any, mutate: Any, evaluator: Evaluator) -> tuple[Any]:
    """Another mutation, then the settings' gradient steps, whose result is inherited."""
    (individual,) = mutate(individual)
    return (next(descend(individual, evaluator, evaluator.settings.gradient_steps, decay=0.3)),)


@partial(jax.jit, static_argnames=("how", "loss", "steps"))
def _adam(
    state: Any, frozen: Any, nt: Any, plan: Any, data: Any, rate: float, decay: float,
    how: Any, loss: str, steps: int,
) -> Any:  # fmt: skip
    def total(weights: Any) -> Any:
        return scoring.assess((*frozen, weights), nt, plan, data, how, loss)[1].sum()

    def step(_: Any, state: Any) -> Any:
        weights, moments = state
        adam = optax.adamw(rate, weight_decay=decay)
        updates, moments = adam.update(jax.grad(total)(weights), moments, weights)
        return optax.apply_updates(weights, updates), moments

    return jax.lax.fori_loop(0, steps, step, state)

"""Adam on the same network: as training inside an evaluation, and as the paper's control."""

import zlib
from collections.abc import Iterator
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
import optax
from deap import base

from deap_geaf.behaviors.network import Modulation, Weights
from deap_geaf.behaviors.network.compiled import jit
from deap_geaf.behaviors.network.interpreter import Schedule
from deap_geaf.behaviors.spaces.direct import flatten
from deap_geaf.behaviors.spaces.task_genes import body_of
from deap_geaf.behaviors.tasks.patterns import Patterns, assess
from deap_geaf.errors import InputError

if TYPE_CHECKING:
    from deap_geaf.behaviors.evaluator import Evaluator

_BATCH_ROWS = 2048


class Descent:
    """Adam on a vector's weights, down the sum of the tasks' losses."""

    def __init__(self, evaluator: "Evaluator", rate: float = 0.01, decay: float = 0.3) -> None:
        if evaluator.patterns is None or evaluator.settings.encoding != "direct":
            raise InputError("gradient steps need the direct encoding, and tasks with data")
        self._evaluator, self._data, self._rate, self._decay = (
            evaluator,
            evaluator.patterns,
            rate,
            decay,
        )

    def __call__(self, individual: Any) -> np.ndarray:
        """The weights after the settings' gradient steps."""
        return next(self.rounds(individual, self._evaluator.settings.gradient_steps))

    def rounds(self, individual: Any, steps: int) -> Iterator[np.ndarray]:
        """The weights after every so many steps, on at most 2,048 patterns drawn for each round."""
        ((_, networks),) = self._evaluator.decode([individual], alone=True)
        *frozen, weights = networks.modules
        state, rows = (weights, optax.adamw(self._rate).init(weights)), self._data.targets.shape[1]
        fixed = {"how": networks.modulation, "loss": self._evaluator.loss, "steps": steps}
        rng = np.random.default_rng(zlib.crc32(flatten(weights).data))  # the same on any worker
        while True:
            batch = self._data
            if rows > _BATCH_ROWS:
                batch = batch.sample(rng.choice(rows, _BATCH_ROWS, replace=False))
            plan = networks.plan(batch.targets.shape[1])
            state = _adam(state, frozen, networks.nt, plan, batch, self._rate, self._decay, **fixed)
            yield flatten(state[0])[0]

    def register(self, toolbox: base.Toolbox) -> None:
        """Offspring begin as clones, so with this one they inherit what their parent learned."""
        toolbox.register("clone", _clone_as_trained)


def learned_by(individual: Any) -> np.ndarray | None:
    """The weights that its evaluation trained, if its fitness has kept them."""
    fitness = individual.fitness
    return getattr(fitness, "details", {}).get("learned") if fitness.valid else None


def with_weights(individual: Any, weights: np.ndarray) -> Any:
    """A copy with other weights."""
    twin = deepcopy(individual)
    body_of(twin)[:] = weights
    return twin


def _clone_as_trained(individual: Any) -> Any:
    learned = learned_by(individual)
    return deepcopy(individual) if learned is None else with_weights(individual, learned)


@jit("how", "loss", "steps")
def _adam(
    state: tuple[Weights, optax.OptState], frozen: list[Weights], nt: np.ndarray, plan: Schedule,
    data: Patterns, rate: float, decay: float, how: Modulation, loss: str, steps: int,
) -> tuple[Weights, optax.OptState]:  # fmt: skip
    def total(weights: Weights) -> jax.Array:
        return assess((*frozen, weights), nt, plan, data, how, loss)[1].sum()

    def step(_: int, state: Any) -> Any:
        weights, moments = state
        adam = optax.adamw(rate, weight_decay=decay)
        updates, moments = adam.update(jax.grad(total)(weights), moments, weights)
        return optax.apply_updates(weights, updates), moments

    return jax.lax.fori_loop(0, steps, step, state)

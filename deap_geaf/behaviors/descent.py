"""Adam on the same network: as training inside an evaluation, and as the paper's control."""

import zlib
from array import array
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from deap_geaf.behaviors.decoder import Decoder
from deap_geaf.behaviors.network import Modulation, Weights
from deap_geaf.behaviors.network.batch import Forward
from deap_geaf.behaviors.network.compiled import jit
from deap_geaf.behaviors.network.interpreter import Schedule
from deap_geaf.behaviors.spaces.direct import flatten
from deap_geaf.behaviors.spaces.task_genes import body_of
from deap_geaf.behaviors.tasks.patterns import Patterns, assess
from deap_geaf.fitness import Scored, details_of

_BATCH_ROWS = 2048


@dataclass(frozen=True)
class Descent:
    """A trainer of vectors: ``steps`` of Adam, down the sum of the tasks' losses."""

    decoder: Decoder
    data: Patterns
    loss: str
    steps: int
    rate: float = 0.01
    decay: float = 0.3

    def evaluate(self, individual: Any, score: Callable[[Sequence[Any]], list[Scored]]) -> Scored:
        """The score after training, with the trained weights among its details."""
        learned = next(self.rounds(individual))
        (scored,) = score([with_weights(individual, learned)])
        details = {**scored.details, "learned": learned}
        return Scored(scored, {"training_steps": self.steps}, details)

    def trained(self, individual: Any) -> Any:
        """A copy with the weights that its evaluation scored, trained again if they are lost."""
        details = details_of(individual) if individual.fitness.valid else {}
        learned = details["learned"] if "learned" in details else next(self.rounds(individual))
        return with_weights(individual, learned)

    def clone(self, individual: Any) -> Any:
        """Offspring begin as clones, so with this one they inherit what their parent learned."""
        return self.trained(individual) if individual.fitness.valid else deepcopy(individual)

    def rounds(self, individual: Any) -> Iterator[np.ndarray]:
        """The weights after each ``steps`` more, on at most 2,048 patterns drawn for each round."""
        ((_, networks, _),) = self.decoder([individual], alone=True)
        *frozen, weights = networks.modules
        state, rows = (weights, _adamw(self.rate).init(weights)), self.data.targets.shape[1]
        fixed = {"how": networks.modulation, "loss": self.loss, "steps": self.steps}
        rng = np.random.default_rng(zlib.crc32(flatten(weights).data))  # the same on any worker
        while True:
            batch = self.data
            if rows > _BATCH_ROWS:
                batch = batch.sample(rng.choice(rows, _BATCH_ROWS, replace=False))
            plan = networks.plan(batch.targets.shape[1])
            state = _adam(state, frozen, networks.nt, plan, batch, self.rate, self.decay, **fixed)
            yield flatten(state[0])[0]


def with_weights(individual: Any, weights: np.ndarray) -> Any:
    """A copy with other weights."""
    twin = deepcopy(individual)
    body = body_of(twin)
    body[:] = array(body.typecode, weights) if isinstance(body, array) else weights
    return twin


def _adamw(rate: float, decay: float = 0.0) -> Any:
    import optax  # it loads slowly, and most searches do not train

    return optax.adamw(rate, weight_decay=decay)


@jit("how", "loss", "steps")
def _adam(
    state: tuple[Weights, Any], frozen: list[Weights], nt: np.ndarray, plan: Schedule,
    data: Patterns, rate: float, decay: float, how: Modulation, loss: str, steps: int,
) -> tuple[Weights, Any]:  # fmt: skip
    def total(weights: Weights) -> jax.Array:
        return assess(Forward((*frozen, weights), nt, plan, how), data, loss)[1].sum()

    def step(_: int, state: Any) -> Any:
        weights, moments = state
        updates, moments = _adamw(rate, decay).update(jax.grad(total)(weights), moments, weights)
        return jax.tree.map(jnp.add, weights, updates), moments

    return jax.lax.fori_loop(0, steps, step, state)

"""Algorithm 1: every task's score and loss, for a population, in one jitted call."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np

from deap_geaf.behaviors import network
from deap_geaf.behaviors.interpreter import Schedule, activate
from deap_geaf.behaviors.network import Array, Modulation, Weights
from deap_geaf.behaviors.tasks import KINDS, Task

#: A logit within this of zero is a tie, and predicts 0. Symmetric substrates give exact ties, and
#: evolution would otherwise settle on whichever side their rounding errors fall.
TIE = 1e-4

LOSSES = ("margin", "balanced", "squared")
_MARGIN_SIZE, _SMALLEST_SIZE = 2.0, 0.01


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Patterns:
    """The data of T tasks, padded to N patterns."""

    inputs: Array  # (1, T, N, I), or (1, 1, N, I) if the tasks share them
    targets: Array  # (T, N)
    shares: Array  # (T, N): each pattern's weight in the score; 0 for padding
    balanced: Array  # (T, N): its weight in the loss, where every class counts alike
    outputs: Array  # (T, O): the output neurons that each task uses
    kinds: tuple[str, ...] = field(metadata={"static": True})

    @classmethod
    def of(cls, tasks: Sequence[Task], outputs: int) -> Self:
        shape = len(tasks), max(len(task.targets) for task in tasks)
        inputs = np.zeros((1, *shape, tasks[0].inputs.shape[1]), np.float32)
        targets, shares, balanced = (np.zeros(shape, np.float32) for _ in range(3))
        for t, task in enumerate(tasks):
            rows = len(task.targets)
            inputs[0, t], targets[t, :rows] = task.inputs[0], task.targets
            inputs[0, t, :rows], shares[t, :rows] = task.inputs, 1 / rows
            balanced[t] = shares[t]
            if task.kind in ("binary", "multiclass"):
                _, label, counts = np.unique(task.targets, return_inverse=True, return_counts=True)
                balanced[t, :rows] = 1 / (len(counts) * counts[label])
        used = np.arange(outputs) < np.array([task.outputs for task in tasks])[:, None]
        inputs = inputs[:, :1] if (inputs == inputs[:, :1]).all() else inputs
        return cls(inputs, targets, shares, balanced, used, tuple(task.kind for task in tasks))

    def sample(self, rows: np.ndarray) -> Self:
        """Some of the patterns, weighted to stand for all."""
        scale = self.targets.shape[1] / len(rows)
        weights = {name: getattr(self, name)[:, rows] * scale for name in ("shares", "balanced")}
        return replace(
            self, inputs=self.inputs[:, :, rows], targets=self.targets[:, rows], **weights
        )


@partial(jax.jit, static_argnames=("how", "loss"))
def assess(
    modules: Sequence[Weights],
    nt: Array,
    plan: Schedule,
    data: Patterns,
    how: Modulation,
    loss: str,
) -> tuple[Array, Array]:
    """Scores and losses, each (P, T). A network whose outputs are not finite gets NaN.

    ``loss`` is one of ``LOSSES``, which ``Settings`` describes.
    """
    raw = network.logits(modules, nt, data.inputs, partial(activate, plan), how)
    scores = losses = jnp.zeros(nt.shape[:2])
    for kind in sorted(set(data.kinds), key=KINDS.index):
        misses, pattern_losses = _compare(kind, raw, nt, data, loss)
        # Counting misses makes a perfect score exactly 1, whatever the shares' rounding.
        mine = np.array(data.kinds) == kind
        scores = jnp.where(mine, jnp.maximum(1 - (misses * data.shares).sum(-1), 0), scores)
        weights = data.shares if loss == "squared" else data.balanced
        losses = jnp.where(mine, (pattern_losses * weights).sum(-1), losses)
    return jnp.where(jnp.isfinite(losses), scores, jnp.nan), losses


@partial(jax.jit, static_argnames=("how",))
def respond(
    modules: Sequence[Weights], nt: Array, plan: Schedule, inputs: Array, how: Modulation
) -> tuple[Array, Array]:
    """Signed logits and sigmoid outputs, each (P, T, patterns, outputs)."""
    raw = network.logits(modules, nt, inputs, partial(activate, plan), how)
    return network.signed(raw, nt), network.probability(raw, nt)


def _compare(kind: str, raw: Array, nt: Array, data: Patterns, loss: str) -> tuple[Array, Array]:
    """How much each pattern is missed, and its loss."""
    logit, targets = network.signed(raw, nt), data.targets
    if kind == "multiclass":
        logit = jnp.where(data.outputs[:, None], logit, -1e30)
        truth = jax.nn.one_hot(targets.astype(int), logit.shape[-1])
        return logit.argmax(-1) != targets, -(truth * jax.nn.log_softmax(logit)).sum(-1)
    logit = logit[..., 0]
    if kind == "regression":
        mean = (targets * data.shares).sum(-1, keepdims=True)
        variance = ((targets - mean) ** 2 * data.shares).sum(-1, keepdims=True)
        errors = (logit - targets) ** 2 / jnp.where(variance > 0, variance, 1)
        return errors, errors
    squared = (network.probability(raw, nt)[..., 0] - targets) ** 2
    if kind == "bounded":
        return squared, squared
    misses = (logit > TIE) != targets
    if loss == "margin":
        # Under a plain log-loss, a network that falls silent on a hard task beats one that tries.
        squares = (logit**2 * data.balanced).sum(-1, keepdims=True)
        logit *= _MARGIN_SIZE / jnp.sqrt(squares + _SMALLEST_SIZE**2)
    return misses, squared if loss == "squared" else jax.nn.softplus(logit * (1 - 2 * targets))

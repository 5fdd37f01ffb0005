"""Algorithm 1: every task's score and loss, for a population, in one jitted call."""

from __future__ import annotations  # some are imported only for the type checker

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Self

import jax
import jax.numpy as jnp
import numpy as np

from deap_geaf.behaviors.network import Networks, equations
from deap_geaf.behaviors.network.compiled import jit
from deap_geaf.behaviors.network.equations import Array, Modulation, Weights
from deap_geaf.behaviors.network.interpreter import Schedule, activate
from deap_geaf.behaviors.tasks.task import KINDS, Task

if TYPE_CHECKING:
    from deap_geaf.behaviors.model import Model

#: A logit within this of zero is a tie, and predicts 0. Symmetric substrates give exact ties, and
#: evolution would otherwise settle on whichever side their rounding errors fall.
TIE = 1e-4

LOSSES = ("margin", "balanced", "squared")
_MARGIN_SIZE, _SMALLEST_SIZE = 2.0, 0.01
_ABSENT = -1e30  # the logit of a class that a task does not have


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


@dataclass
class PatternScoring:
    """Scores by the tasks' own data: the share of right answers, R², or 1 - MSE."""

    tasks: Sequence[Task]
    data: Patterns
    loss: str
    failure: str = "an activation is not finite on these inputs"
    takes_seed = False

    def __call__(self, networks: Networks, seed: int) -> tuple[Array, Array]:
        plan, how = networks.plan(self.data.targets.shape[1]), networks.modulation
        return assess(networks.modules, networks.nt, plan, self.data, how, self.loss)

    def of_model(self, model: Model) -> list[float]:
        return [model.score(task) for task in self.tasks]


@jit("how", "loss")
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
    raw = equations.logits(modules, nt, data.inputs, partial(activate, plan), how)
    logits, outputs = equations.signed(raw, nt), equations.probability(jnp, raw, nt)
    scores = losses = jnp.zeros(nt.shape[:2])
    for kind in sorted(set(data.kinds), key=KINDS.index):
        missed = misses(jnp, kind, logits, outputs, data)
        pattern_losses = _losses(kind, logits, outputs, data, loss, missed)
        # Counting misses makes a perfect score exactly 1, whatever the shares' rounding.
        mine = np.array(data.kinds) == kind
        scores = jnp.where(mine, jnp.maximum(1 - (missed * data.shares).sum(-1), 0), scores)
        weights = data.shares if loss == "squared" else data.balanced
        losses = jnp.where(mine, (pattern_losses * weights).sum(-1), losses)
    return jnp.where(jnp.isfinite(losses), scores, jnp.nan), losses


def misses(xp: ModuleType, kind: str, logits: Array, outputs: Array, data: Patterns) -> Array:
    """How much each pattern is missed, from 0 for a right answer, in NumPy or JAX."""
    targets = data.targets
    if kind == "multiclass":
        return xp.where(data.outputs[:, None], logits, _ABSENT).argmax(-1) != targets
    if kind == "regression":
        mean = (targets * data.shares).sum(-1, keepdims=True)
        variance = ((targets - mean) ** 2 * data.shares).sum(-1, keepdims=True)
        return (logits[..., 0] - targets) ** 2 / xp.where(variance > 0, variance, 1)
    if kind == "bounded":
        return (outputs[..., 0] - targets) ** 2
    return (logits[..., 0] > TIE) != targets


def _losses(
    kind: str, logits: Array, outputs: Array, data: Patterns, loss: str, missed: Array
) -> Array:
    if kind == "multiclass":
        logits = jnp.where(data.outputs[:, None], logits, _ABSENT)
        truth = jax.nn.one_hot(data.targets.astype(int), logits.shape[-1])
        return -(truth * jax.nn.log_softmax(logits)).sum(-1)
    if kind != "binary":
        return missed
    if loss == "squared":
        return misses(jnp, "bounded", logits, outputs, data)
    logit = logits[..., 0]
    if loss == "margin":
        # Under a plain log-loss, a network that falls silent on a hard task beats one that tries.
        squares = (logit**2 * data.balanced).sum(-1, keepdims=True)
        logit *= _MARGIN_SIZE / jnp.sqrt(squares + _SMALLEST_SIZE**2)
    return jax.nn.softplus(logit * (1 - 2 * data.targets))

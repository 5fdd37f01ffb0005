"""Algorithm 1: every task's score and loss, for a population, in one jitted call."""

from __future__ import annotations  # some are imported only for the type checker

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Self

import jax
import jax.numpy as jnp
import numpy as np

from deap_geaf.behaviors.answers import TIE
from deap_geaf.behaviors.network.compiled import jit
from deap_geaf.behaviors.network.equations import Array
from deap_geaf.behaviors.network.protocol import Batch, Response
from deap_geaf.behaviors.tasks.scoring import Scores
from deap_geaf.behaviors.tasks.task import KINDS, Task

if TYPE_CHECKING:
    from deap_geaf.behaviors.task_model import TaskModel

LOSSES = ("margin", "balanced", "squared")
_MARGIN_SIZE, _SMALLEST_SIZE = 2.0, 0.01
_CHOICES = ("multiclass", "location")
#: A network's behavior is about this many of its outputs.
_BEHAVIOR_SIZE = 128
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
    #: The rows and columns of a location's picture, whose target is a pixel's number.
    picture: tuple[int, ...] = field(metadata={"static": True})

    @classmethod
    def of(cls, tasks: Sequence[Task], outputs: int) -> Self:
        shape = len(tasks), max(len(task.targets) for task in tasks)
        inputs = np.zeros((1, *shape, tasks[0].inputs.shape[1]), np.float32)
        targets, shares, balanced = (np.zeros(shape, np.float32) for _ in range(3))
        picture = next((task.picture[:2] for task in tasks if task.picture), ())
        for t, task in enumerate(tasks):
            rows, is_pixel = len(task.targets), task.kind == "location"
            own = task.targets @ [picture[1], 1] if is_pixel else task.targets
            inputs[0, t], targets[t, :rows] = task.inputs[0], own
            inputs[0, t, :rows], shares[t, :rows] = task.inputs, 1 / rows
            balanced[t] = shares[t]
            if task.kind in ("binary", "multiclass"):
                _, label, counts = np.unique(task.targets, return_inverse=True, return_counts=True)
                balanced[t, :rows] = 1 / (len(counts) * counts[label])
        used = np.arange(outputs) < np.array([task.outputs for task in tasks])[:, None]
        inputs = inputs[:, :1] if (inputs == inputs[:, :1]).all() else inputs
        kinds = tuple(task.kind for task in tasks)
        return cls(inputs, targets, shares, balanced, used, kinds, picture)

    def behavior(self, networks: Batch) -> np.ndarray:
        """Each network's outputs in all tasks, on evenly spaced patterns of the first."""
        rows = np.count_nonzero(self.shares[0])
        count = min(max(_BEHAVIOR_SIZE // self.outputs.size, 1), rows)
        inputs = self.inputs[0, 0, np.linspace(0, rows - 1, count).round().astype(int)]
        return networks(inputs).reshape(len(networks), -1)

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

    def __call__(self, networks: Batch, seed: int) -> Scores:
        scores, losses = assess(networks.forward(self.data.inputs), self._on_device, self.loss)
        return Scores(scores, losses, {})

    def of_model(self, model: TaskModel) -> list[float]:
        return [model.score(task) for task in self.tasks]

    @cached_property
    def _on_device(self) -> Patterns:
        """Each call would otherwise copy the data there again."""
        return jax.device_put(self.data)


@jit("loss")
def assess(forward: Callable[[Array], Response], data: Patterns, loss: str) -> tuple[Array, Array]:
    """Scores and losses, each (P, T). A network whose outputs are not finite gets NaN.

    ``loss`` is one of ``LOSSES``, which ``Settings`` describes.
    """
    logits, outputs = forward(data.inputs)
    scores = losses = jnp.zeros(logits.shape[:2])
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
    if kind in _CHOICES:
        chosen = xp.where(data.outputs[:, None], logits, _ABSENT).argmax(-1)
        if kind == "multiclass":
            return chosen != targets
        row, column = divmod(chosen, data.picture[1])
        true_row, true_column = divmod(targets, data.picture[1])
        return xp.hypot(row - true_row, column - true_column) / max(data.picture)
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
    if kind in _CHOICES:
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

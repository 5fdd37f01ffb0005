"""A trainer for any JAX model. Activations reach it as data, so a new one costs no compilation."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, NamedTuple, Protocol
from uuid import uuid4

import jax
import numpy as np
import optax

from deap_geaf.activations.problem import Replicates
from deap_geaf.activations.settings import STANDARD_ACTIVATIONS, Settings
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.own_models import Training, Trainings
from deap_geaf.compiling import count_jax_compiling
from deap_geaf.errors import InputError
from deap_geaf.expressions.backends import with_constants
from deap_geaf.expressions.programs import Capacity, Program
from deap_geaf.expressions.screening import parse_examples
from deap_geaf.ge import Grammar

#: Arrays, in any nesting of tuples, lists and dictionaries.
Tree = Any
Activations = Sequence[Callable[[Any], Any]]

_CONSTANTS_OPTIMISER = optax.adam(0.01)
_STEPS_BETWEEN_CHECKS = 50
# Threads that met a new shape together would each compile for it.
_COMPILING = threading.Lock()

count_jax_compiling()


class Learner(Protocol):
    """A model as pure functions. Its state is what changes in training without a gradient."""

    @property
    def optimiser(self) -> optax.GradientTransformation: ...

    def start(self, key: jax.Array, activations: Activations) -> tuple[Tree, Tree]:
        """The initial weights and state."""

    def loss(
        self, weights: Tree, state: Tree, activations: Activations, batch: Tree
    ) -> tuple[jax.Array, Tree]:
        """What training minimises, and the next state."""

    def scores(
        self, weights: Tree, state: Tree, activations: Activations, batch: Tree
    ) -> Mapping[str, jax.Array]:
        """What a search may select by."""


class Feed(Protocol):
    """The problem of a ``JaxTrainer``."""

    def steps(self, rows: np.ndarray, epochs: int) -> int:
        """How long a training is."""

    def training(self, rows: np.ndarray, seed: int) -> Iterator[Tree]:
        """Batches without end."""

    def scoring(self, rows: np.ndarray) -> Iterable[Tree]:
        """The batches whose scores are averaged."""


class _Progress(NamedTuple):
    weights: Tree
    state: Tree
    constants: list[jax.Array]
    moments: optax.OptState
    constants_moments: optax.OptState


@dataclass(frozen=True)
class JaxTrainer:
    """Steps the learner's optimiser, times the network's learning rate, on JAX's default device.

    A member's weights are the learner's weights and state.
    """

    learner: Learner = field(compare=False)
    capacity: Capacity
    #: Its copies on one worker are equal, and share what they compile.
    identity: str = field(default_factory=lambda: uuid4().hex)

    def __call__(self, network: Network, problem: Feed, replicates: Replicates) -> Trainings:
        parts = zip(replicates.seeds, replicates.train_rows, replicates.score_rows, strict=True)
        return Trainings([self._train(network, problem, int(seed), *rows) for seed, *rows in parts])

    def _train(
        self, network: Network, feed: Feed, seed: int, rows: np.ndarray, scored: np.ndarray
    ) -> Training:
        capacity = self.capacity.holding(network.activations)
        programs = [Program.of(activation, capacity) for activation in network.activations]
        start, step, score = _compiled(self)
        steps, batches = feed.steps(rows, network.epochs), feed.training(rows, seed)

        def advance(progress: _Progress, done: int) -> tuple[_Progress, jax.Array]:
            pace = 1 - done / steps if network.anneal else 1.0
            return step(progress, programs, next(batches), network.learning_rate * pace, pace)

        with _COMPILING:
            progress, loss = advance(start(np.uint32(seed % 2**32), programs), 0)
        done = 1
        while done < steps and (done % _STEPS_BETWEEN_CHECKS or np.isfinite(loss)):
            progress, loss = advance(progress, done)
            done += 1
        with _COMPILING:
            scores = [score(progress, programs, batch) for batch in feed.scoring(scored)]

        weights, state, constants = jax.device_get(progress[:3])
        if not all(np.isfinite(part).all() for part in jax.tree.leaves((weights, constants))):
            return Training(network.activations, (weights, state), {}, done, np.nan)
        fitted = [
            with_constants(activation, iter(own))
            for activation, own in zip(network.activations, constants, strict=True)
        ]
        means = jax.tree.map(lambda *values: float(np.mean(values)), *scores) if scores else {}
        return Training(fitted, (weights, state), means, done, float(loss))


def capacity_for(settings: Settings) -> Capacity:
    """Room for all that a search with these settings is likely to train."""
    texts = settings.activations or (*Grammar(settings.grammar).examples(), *STANDARD_ACTIVATIONS)
    return Capacity().holding(parse_examples(texts))


@lru_cache(maxsize=8)
def _compiled(trainer: JaxTrainer) -> tuple[Any, Any, Any]:
    start, step, score = (partial(f, trainer.learner) for f in (_start, _step, _score))
    return jax.jit(start), jax.jit(step), jax.jit(score)


def _start(learner: Learner, seed: jax.Array, programs: list[Program]) -> _Progress:
    weights, state = learner.start(jax.random.key(seed), programs)
    constants = [program.learned for program in programs]
    moments = learner.optimiser.init(weights), _CONSTANTS_OPTIMISER.init(constants)
    return _firmly_typed(_Progress(weights, state, constants, *moments))


def _firmly_typed(tree: Tree) -> Tree:
    """A Python number would change its type in the first step, which would compile twice."""
    return jax.tree.map(lambda leaf: jax.numpy.asarray(leaf, jax.numpy.result_type(leaf)), tree)


def _step(
    learner: Learner, now: _Progress, programs: list[Program], batch: Tree, rate: Any, pace: Any
) -> tuple[_Progress, jax.Array]:
    def loss(weights: Tree, constants: list[jax.Array]) -> tuple[jax.Array, Tree]:
        value, state = learner.loss(weights, now.state, _with(programs, constants), batch)
        if np.shape(value):
            raise InputError(f"the loss must be one number, not an array of {np.shape(value)}")
        return value, state

    (value, state), slopes = jax.value_and_grad(loss, (0, 1), True)(now.weights, now.constants)
    moves, moments = learner.optimiser.update(slopes[0], now.moments, now.weights)
    shifts, constants_moments = _CONSTANTS_OPTIMISER.update(slopes[1], now.constants_moments)
    weights = jax.tree.map(lambda old, move: old + rate * move, now.weights, moves)
    constants = jax.tree.map(lambda old, shift: old + pace * shift, now.constants, shifts)
    return _Progress(weights, state, constants, moments, constants_moments), value


def _score(
    learner: Learner, now: _Progress, programs: list[Program], batch: Tree
) -> Mapping[str, jax.Array]:
    return learner.scores(now.weights, now.state, _with(programs, now.constants), batch)


def _with(programs: list[Program], constants: list[jax.Array]) -> list[Program]:
    return [replace(one, learned=own) for one, own in zip(programs, constants, strict=True)]

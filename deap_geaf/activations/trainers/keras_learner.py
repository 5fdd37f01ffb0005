"""A compiled Keras model as the pure functions that a ``JaxTrainer`` takes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any

import jax
import optax

from deap_geaf.activations.trainers.jax import Activations, Tree
from deap_geaf.activations.trainers.keras import Arrays, Build, values_of
from deap_geaf.errors import InputError, import_extra
from deap_geaf.seeding import seeded

# The model is built once, with activations that look up those of the program being traced.
_TRACED: ContextVar[Activations | None] = ContextVar("activations", default=None)


class KerasLearner:
    """A ``Learner`` whose weights and state are the model's trainable and other variables.

    Every training starts from the same weights. They are drawn here and not on a worker, since
    Keras takes its seeds from ``random``, which a worker's other threads draw from too.
    """

    def __init__(self, build: Build, layers: int, example: Arrays, seed: int) -> None:
        self._build, self._layers, self._example = build, layers, example
        with seeded(seed):
            self._initial = values_of(self._model)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_model"}

    @property
    def optimiser(self) -> optax.GradientTransformation:
        own = self._model.optimizer

        def update(slopes: Tree, moments: Tree, weights: Tree) -> tuple[Tree, Tree]:
            moved, moments = own.stateless_apply(moments, slopes, weights)
            return [new - old for new, old in zip(moved, weights, strict=True)], moments

        return optax.GradientTransformation(lambda _: [v.value for v in own.variables], update)

    def start(self, key: jax.Array, activations: Activations) -> tuple[Tree, Tree]:
        return self._initial[0], self._initial[1]

    def loss(
        self, weights: Tree, state: Tree, activations: Activations, batch: Arrays
    ) -> tuple[jax.Array, Tree]:
        moments = self.optimiser.init(weights)  # only for a fixed scale of the loss
        with self._with(activations) as (model, metrics):
            loss, (_, _, state, _) = model.compute_loss_and_updates(
                weights, state, metrics, *batch, training=True, optimizer_variables=moments
            )
        return loss, state

    def scores(
        self, weights: Tree, state: Tree, activations: Activations, batch: Arrays
    ) -> Mapping[str, jax.Array]:
        with self._with(activations) as (model, metrics):
            return model.test_step((weights, state, metrics), tuple(batch))[0]

    @contextmanager
    def _with(self, activations: Activations) -> Iterator[tuple[Any, Tree]]:
        """The model, and its metrics' variables before any batch."""
        model, token = self._model, _TRACED.set(activations)
        try:
            yield model, [variable.value for variable in model.metrics_variables]
        finally:
            _TRACED.reset(token)

    @cached_property
    def _model(self) -> Any:
        keras = import_extra("keras", "tensorflow")
        if (backend := keras.backend.backend()) != "jax":
            raise InputError(
                f"Keras runs on {backend} here; set KERAS_BACKEND=jax before it is imported, on "
                "any workers too, or use KerasEvaluator"
            )
        # A worker first needs it while it traces.
        with jax.ensure_compile_time_eval():
            model = self._build([partial(_activate, i) for i in range(self._layers)])
            if not model.compiled:
                raise InputError("build must return a compiled model")
            has_own_step = type(model).train_step is not keras.Model.train_step
            if has_own_step or isinstance(model.optimizer, keras.optimizers.LossScaleOptimizer):
                raise InputError("for a train_step of your own, or float16, use KerasEvaluator")
            x, y, weights = self._example
            said = model(x)
            model.compute_loss(x, y, said, weights)
            model.compute_metrics(x, y, said, weights)
            model.reset_metrics()
            model.optimizer.build(model.trainable_variables)
        return model


def _activate(place: int, x: Any) -> Any:
    activations = _TRACED.get()
    return x if activations is None else activations[place](x)

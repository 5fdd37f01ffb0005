"""A trainer for any Keras model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from deap_geaf.activations.problem import Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.own_models import Training, Trainings
from deap_geaf.algorithms.child_process import call_in_child
from deap_geaf.errors import import_extra
from deap_geaf.expressions import Activation, to_keras

#: From one callable for each activation to a compiled Keras model.
Build = Callable[[list[Callable[[Any], Any]]], Any]


def plain_model(build: Build, activations: Sequence[Activation], x: np.ndarray) -> Any:
    """The model, built for inputs like ``x``, in a form that loads without this package.

    Each activation is a small model of Keras's own operations. That needs a fixed number of axes,
    so one that serves tensors of different ranks stays a ``to_keras`` function.
    """
    keras = import_extra("keras", "tensorflow")
    ranks: list[set[int]] = [set() for _ in activations]

    def noting(own: set[int], tensor: Any) -> Any:
        own.add(len(tensor.shape))
        return tensor

    def plain(activation: Activation, own: set[int]) -> Any:
        if len(own) != 1:
            return to_keras(activation)
        given = keras.Input([None] * (min(own) - 1))
        return keras.Model(given, to_keras(activation)(given) * 1.0)  # so that `x` is an operation

    build([partial(noting, own) for own in ranks])(x)
    model = build([*map(plain, activations, ranks, strict=True)])
    model(x)
    if getattr(model, "optimizer", None):
        model.optimizer.build(model.trainable_variables)  # or Keras warns when it loads the model
    return model


def values_of(model: Any) -> tuple[list[np.ndarray], ...]:
    """The values of a model's trainable variables, and of its others."""
    kinds = model.trainable_variables, model.non_trainable_variables
    return tuple([variable.numpy() for variable in variables] for variables in kinds)


class Arrays(NamedTuple):
    """Inputs and targets of any shape and type, under the names of Keras's ``fit``."""

    x: np.ndarray
    y: np.ndarray
    sample_weight: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Arrays:
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        return Arrays(self.x[rows], self.y[rows], weights)


@dataclass(frozen=True)
class KerasTrainer:
    """Builds the model with a network's activations, and calls its ``fit`` with ``options``.

    TensorFlow never frees all of a model, and Keras seeds layers from ``random``, which Dask's
    workers draw from too. So it trains in a child process, which is replaced now and then.
    """

    build: Build
    options: Mapping[str, Any]
    models_per_worker: int

    def __call__(self, network: Network, problem: Arrays, replicates: Replicates) -> Trainings:
        parts = zip(replicates.seeds, replicates.train_rows, replicates.score_rows, strict=True)
        trainings = (
            partial(self._train, network, seed, problem.take(rows), problem.take(scored))
            for seed, rows, scored in parts
        )
        return Trainings([call_in_child(one, self.models_per_worker) for one in trainings])

    def fit(self, activations: Sequence[Activation], rows: Arrays, seed: int) -> Any:
        """The model, trained in this process."""
        keras = import_extra("keras", "tensorflow")
        keras.utils.set_random_seed(int(seed) % 2**32)
        model = self.build([*map(to_keras, activations)])
        callbacks = [keras.callbacks.TerminateOnNaN(), *self.options.get("callbacks", ())]
        model.fit(**rows._asdict(), **{"verbose": 0, **self.options, "callbacks": callbacks})
        return model

    def _train(self, network: Network, seed: int, rows: Arrays, scored: Arrays) -> Training:
        import_extra("keras", "tensorflow").backend.clear_session()
        model, scores = self.fit(network.activations, rows, seed), {}
        if len(scored.x):
            scores = model.evaluate(**scored._asdict(), batch_size=256, verbose=0, return_dict=True)
        steps, loss = int(model.optimizer.iterations), model.history.history["loss"][-1]
        return Training(network.activations, values_of(model), scores, steps, loss)

"""A trainer for any Keras model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from deap_geaf.activations.problem import Replicates
from deap_geaf.activations.space import Network
from deap_geaf.algorithms.child_process import call_in_child
from deap_geaf.errors import import_extra
from deap_geaf.expressions import Activation, to_keras

#: From one callable for each activation to a compiled Keras model.
Build = Callable[[list[Callable[[Any], Any]]], Any]


class Arrays(NamedTuple):
    """Inputs and targets of any shape and type, under the names of Keras's ``fit``."""

    x: np.ndarray
    y: np.ndarray
    sample_weight: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Arrays":
        weights = None if self.sample_weight is None else self.sample_weight[rows]
        return Arrays(self.x[rows], self.y[rows], weights)


@dataclass(frozen=True)
class TrainedModels:
    """A ``Trained`` whose ``outputs`` are the loss and the compiled metrics, by name."""

    outputs: Sequence[Mapping[str, float]]
    weights: Sequence[list[np.ndarray]]
    steps: np.ndarray
    final_losses: np.ndarray

    @property
    def failed(self) -> np.ndarray:
        return ~np.isfinite(self.final_losses + [own.get("loss", 0) for own in self.outputs])

    def member(self, replicate: int) -> list[np.ndarray]:
        return self.weights[replicate]


@dataclass(frozen=True)
class KerasTrainer:
    """Builds the model with a network's activations, and calls its ``fit`` with ``options``.

    TensorFlow never frees all of a model, and Keras seeds layers from ``random``, which Dask's
    workers draw from too. So it trains in a child process, which is replaced now and then.
    """

    build: Build
    options: Mapping[str, Any]
    models_per_worker: int

    def __call__(self, network: Network, problem: Arrays, replicates: Replicates) -> TrainedModels:
        parts = zip(replicates.seeds, replicates.train_rows, replicates.score_rows, strict=True)
        trainings = (
            partial(self._train, network, seed, problem.take(rows), problem.take(scored))
            for seed, rows, scored in parts
        )
        results = [call_in_child(training, self.models_per_worker) for training in trainings]
        outputs, weights, steps, losses = zip(*results, strict=True)
        return TrainedModels(outputs, weights, np.array(steps), np.array(losses))

    def built(self, activations: Sequence[Activation]) -> Any:
        """The model before training."""
        return self.build([to_keras(activation) for activation in activations])

    def fit(self, activations: Sequence[Activation], rows: Arrays, seed: int) -> Any:
        """The model, trained in this process."""
        keras = import_extra("keras", "tensorflow")
        keras.utils.set_random_seed(int(seed) % 2**32)
        model = self.built(activations)
        callbacks = [keras.callbacks.TerminateOnNaN(), *self.options.get("callbacks", ())]
        model.fit(**rows._asdict(), **{"verbose": 0, **self.options, "callbacks": callbacks})
        return model

    def _train(self, network: Network, seed: int, rows: Arrays, scored: Arrays) -> tuple[Any, ...]:
        import_extra("keras", "tensorflow").backend.clear_session()
        model, scores = self.fit(network.activations, rows, seed), {}
        if len(scored.x):
            scores = model.evaluate(**scored._asdict(), batch_size=256, verbose=0, return_dict=True)
        steps, loss = int(model.optimizer.iterations), model.history.history["loss"][-1]
        return scores, model.get_weights(), steps, loss

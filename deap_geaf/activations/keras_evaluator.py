"""The same search over any Keras model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from joblib.externals import loky

from deap_geaf.activations.genome import Genome
from deap_geaf.activations.settings import CHOICES, Settings
from deap_geaf.algorithms import CachedEvaluator
from deap_geaf.algorithms.batching import Spread
from deap_geaf.data import choose_split
from deap_geaf.errors import import_extra
from deap_geaf.expressions import Activation, Expression, to_keras

#: From one callable for each activation to a compiled Keras model.
Build = Callable[[list[Callable[[Any], Any]]], Any]


@dataclass(frozen=True)
class _Trainer:
    build: Build
    training: tuple[np.ndarray, np.ndarray]
    validation: tuple[np.ndarray, np.ndarray]
    metric: str
    seed: int
    options: dict[str, Any]

    def fit(self, activations: Sequence[Activation], X: np.ndarray, y: np.ndarray) -> Any:
        keras = import_extra("keras", "tensorflow")
        keras.utils.set_random_seed(self.seed)
        model = self.build([to_keras(activation) for activation in activations])
        callbacks = [keras.callbacks.TerminateOnNaN(), *self.options.get("callbacks", ())]
        model.fit(X, y, **{"verbose": 0, **self.options, "callbacks": callbacks})
        return model

    def __call__(self, activations: Sequence[Activation]) -> tuple[float]:
        import_extra("keras", "tensorflow").backend.clear_session()
        model = self.fit(activations, *self.training)
        scores = model.evaluate(*self.validation, batch_size=256, verbose=0, return_dict=True)
        return (scores[self.metric] if np.isfinite(scores["loss"]) else np.nan,)


class KerasEvaluator(CachedEvaluator):
    """A DEAP ``evaluate`` that trains your Keras model with each individual's activations.

    TensorFlow never frees all of a model, so training runs in a worker process that is replaced
    now and then, and memory stays flat. Use it inside ``with`` to end that process promptly.

    Args:
        build: From a list of activations, as callables, to a compiled model.
        X: Inputs, of which a quarter is held out for the fitness.
        y: Targets, as the model's loss expects them.
        layers: How many activations ``build`` takes.
        metric: ``"loss"``, which is minimised, or a compiled metric, which is maximised.
        settings: The grammar and the algorithm; its network settings are not used.
        seed: Decides the split, and every model's weights and batches.
        models_per_worker: Models that a worker trains before it is replaced.
        fit_options: Passed to ``model.fit``, such as ``epochs``.
    """

    def __init__(
        self,
        build: Build,
        X: Any,
        y: Any,
        *,
        layers: int = 1,
        metric: str = "loss",
        settings: Settings | None = None,
        seed: int = 0,
        models_per_worker: int = 30,
        **fit_options: Any,
    ) -> None:
        fixed = dict.fromkeys(CHOICES, 1) | {"layers": layers}
        self.genome = Genome((settings or Settings()).changed(**fixed))
        self.rungs: list[CachedEvaluator] = []
        self._data = X, y = np.asarray(X), np.asarray(y)
        split = choose_split(X.reshape(len(X), -1), y.reshape(len(y), -1)[:, 0], shuffle=True)
        train, held = split.split_off(split.arrange(None, np.random.default_rng(seed)), 0.25)
        self._trainer = _Trainer(
            build, (X[train], y[train]), (X[held], y[held]), metric, seed, fit_options
        )
        super().__init__(self.activations, self._trainer, (-1.0 if metric == "loss" else 1.0,))
        self._lifetime, self._left = models_per_worker, 0
        self._worker: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker:
            self._worker.shutdown(kill_workers=True)
        self._worker, self._left = None, 0

    def activations(self, individual: Sequence[int]) -> tuple[Expression, ...] | None:
        """The functions that an individual writes."""
        network = self.genome.decode(individual)
        return network.activations if network else None

    def batch(self, individuals: Sequence[Any], spread: Spread | None = None) -> list[Any]:
        return super().batch(individuals, spread or self._in_worker)

    def fit(self, activations: Sequence[Activation]) -> Any:
        """Your model with these activations, trained here on all rows."""
        return self._trainer.fit(activations, *self._data)

    def _in_worker(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        for item in items:
            if not self._left:
                self.__exit__()
                # loky, unlike multiprocessing, can send a function from a script or a notebook.
                self._worker, self._left = loky.ProcessPoolExecutor(1), self._lifetime
            self._left -= 1
            yield self._worker.submit(function, item).result()

"""A trainer from a plain function that fits one dense network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from deap_geaf.activations.problem import Problem, Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.native.trainer import TrainedNetworks, train
from deap_geaf.errors import InputError


@dataclass(frozen=True)
class OneByOne:
    """A ``Trainer`` that calls your function for each replicate.

    Attributes:
        fit: ``fit(network, problem, rng)`` returns a matrix for each layer, the output layer
            included: a row for each input and a last row of biases, and a column for each unit.
            ``problem`` has the ``inputs``, ``targets`` and ``row_weights`` of the training rows,
            and the ``loss``. Constants written as ``learn`` keep their starting values.
    """

    fit: Callable[[Network, Problem, np.random.Generator], Sequence[np.ndarray]]

    def __call__(
        self, network: Network, problem: Problem, replicates: Replicates
    ) -> TrainedNetworks:
        sizes = problem.inputs.shape[1], *network.widths, problem.targets.shape[1]
        expected, fitted = [(fan_in + 1, units) for fan_in, units in pairwise(sizes)], []
        for seed, rows in zip(replicates.seeds, replicates.train_rows, strict=True):
            layers = self.fit(network, problem.take(rows), np.random.default_rng(seed))
            if (shapes := [np.shape(layer) for layer in layers]) != expected:
                raise InputError(f"the trainer must return matrices of {expected}, not {shapes}")
            fitted.append(layers)
        weights = [np.array(layer, np.float32) for layer in zip(*fitted, strict=True)]
        # An epoch at the least rate measures the training loss, and moves no weight noticeably.
        still = replace(network, epochs=1, learning_rate=1e-12, weight_decay=0)
        trained = train(still, problem, replicates, initial=weights)
        return replace(trained, steps=np.zeros_like(trained.steps))

"""A trainer from a plain function that fits one dense network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from deap_geaf.activations.forward import Plan, first_inputs
from deap_geaf.activations.problem import Problem, Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.native.trainer import TrainedNetworks, train
from deap_geaf.data.encoding import VALUES
from deap_geaf.errors import InputError


@dataclass(frozen=True)
class OneByOne:
    """A ``Trainer`` that calls your function for each replicate.

    Attributes:
        fit: ``fit(network, problem, rng)`` returns a matrix for each layer, the output layer
            included: a row for each input and a last row of biases, and a column for each unit.
            ``problem`` has the ``inputs``, ``targets`` and ``row_weights`` of the training rows,
            and the ``loss``. The inputs are what the first dense layer reads: input neurons keep
            their starting constants, as do those written as ``learn``.
    """

    fit: Callable[[Network, Problem, np.random.Generator], Sequence[np.ndarray]]

    def __call__(
        self, network: Network, problem: Problem, replicates: Replicates
    ) -> TrainedNetworks:
        start, fitted = train(replace(network, epochs=0), problem, replicates), []
        expected = [layer.shape[1:] for layer in start.weights]
        for r, rows in enumerate(replicates.train_rows):
            own = _after_input_neurons(start.member(r).plan, problem.take(rows))
            layers = self.fit(network, own, np.random.default_rng(replicates.seeds[r]))
            if (shapes := [np.shape(layer) for layer in layers]) != expected:
                raise InputError(f"the trainer must return matrices of {expected}, not {shapes}")
            fitted.append(layers)
        weights = [np.array(layer, np.float32) for layer in zip(*fitted, strict=True)]
        # An epoch at the least rate measures the training loss, and moves no weight noticeably.
        still = replace(network, epochs=1, learning_rate=1e-12, weight_decay=0)
        trained = train(still, problem, replicates, initial=[*weights, *start.banks])
        return replace(trained, network=network, steps=np.zeros_like(trained.steps))


def _after_input_neurons(plan: Plan, problem: Problem) -> Problem:
    values = dict(zip(VALUES, problem.values, strict=True))
    inputs = np.hstack([values[plan.value], problem.inputs[:, problem.shape.numeric :]])
    inputs = first_inputs(np, plan, values.__getitem__, inputs)
    return Problem(inputs, problem.targets, problem.loss, problem.row_weights)

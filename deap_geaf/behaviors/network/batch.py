"""Decoded networks with their tasks' genes, ready for the jitted functions."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.behaviors.network import equations
from deap_geaf.behaviors.network.compiled import jit
from deap_geaf.behaviors.network.equations import Array, Modulation, Weights, pad_population
from deap_geaf.behaviors.network.interpreter import Schedule, activate, primitives_of, schedule
from deap_geaf.errors import InputError
from deap_geaf.expressions import Expression


class Networks:
    """Some networks of one size, each with an NT vector and an activation for every task.

    A fitness function of your own receives one of these. Call it to run all at once.
    """

    def __init__(
        self,
        modules: Sequence[Weights],
        nt: np.ndarray,
        expressions: Sequence[Expression],
        choices: np.ndarray,
        modulation: Modulation,
        padded: int = 1,
        primitives: tuple[str, ...] = (),
    ) -> None:
        self.count, self.tasks = choices.shape
        self.padded, self.modulation = padded, modulation
        *frozen, own = modules
        self.modules, self.nt = (*frozen, pad_population(own, padded)), pad_population(nt, padded)
        self._expressions, self._choices = expressions, choices
        self._primitives = primitives or primitives_of(expressions)
        self._plans: dict[int, Schedule] = {}

    def __len__(self) -> int:
        return self.count

    def __call__(self, inputs: ArrayLike) -> np.ndarray:
        """Sigmoid outputs after polarity, of shape (networks, tasks, patterns, outputs).

        ``inputs`` are (patterns, inputs) for all alike, or (networks, tasks, patterns, inputs).
        """
        return self.respond(inputs).outputs

    def respond(self, inputs: ArrayLike) -> Response:
        """The outputs together with their logits."""
        inputs, width = np.asarray(inputs, np.float32), self.modules[0].layers[0].weights.shape[1]
        if inputs.ndim not in (2, 4) or inputs.shape[-1] != width:
            raise InputError(f"expected rows of {width} inputs, not an array of {inputs.shape}")
        inputs = inputs[None, None] if inputs.ndim == 2 else pad_population(inputs, self.padded)
        plan = self.plan(inputs.shape[2])
        results = _respond(self.modules, self.nt, plan, inputs, self.modulation)
        return Response(*(np.asarray(array)[: self.count] for array in results))

    def plan(self, patterns: int) -> Schedule:
        """The activations' schedule, for so many patterns."""
        if patterns not in self._plans:
            floats = patterns * self.modules[-1].readout.shape[1]
            rows = self.padded * self.tasks
            choices = self._choices.ravel()
            self._plans[patterns] = schedule(
                self._expressions, choices, rows, floats, self._primitives
            )
        return self._plans[patterns]


class Response(NamedTuple):
    """Each (networks, tasks, patterns, outputs), with the polarity applied."""

    logits: np.ndarray
    outputs: np.ndarray


@jit("how")
def _respond(
    modules: Sequence[Weights], nt: Array, plan: Schedule, inputs: Array, how: Modulation
) -> tuple[Array, Array]:
    """Signed logits and sigmoid outputs, each (P, T, patterns, outputs)."""
    raw = equations.logits(modules, nt, inputs, partial(activate, plan), how)
    return equations.signed(raw, nt), equations.probability(raw, nt)

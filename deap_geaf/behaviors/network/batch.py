"""Decoded networks with their tasks' genes, ready for the jitted functions."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.behaviors.network import equations
from deap_geaf.behaviors.network.compiled import jit
from deap_geaf.behaviors.network.equations import Array, Modulation, Weights, pad_population
from deap_geaf.behaviors.network.folding import fold
from deap_geaf.behaviors.network.interpreter import Schedule, activate, primitives_of, schedule
from deap_geaf.control.circuit import Circuit, Memory, advance, blank_memory
from deap_geaf.control.stepping import activating, map_arrays
from deap_geaf.errors import InputError
from deap_geaf.expressions import Expression


class Networks:
    """Some networks of one size, each with an NT vector and an activation for every task.

    A fitness function of your own receives one of these. Call it to run all at once on
    separate patterns, or use ``step`` to run them through time.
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
        #: The distinct activations, and which of them each network has in each task.
        self.activations, self.choices = expressions, choices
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
        inputs = self._checked(inputs)
        inputs = inputs[None, None] if inputs.ndim == 2 else pad_population(inputs, self.padded)
        plan = self.plan(inputs.shape[2])
        results = _respond(self.modules, self.nt, plan, inputs, self.modulation)
        return Response(*(np.asarray(array)[: self.count] for array in results))

    def step(
        self, inputs: ArrayLike, memory: Sequence[Memory] | None = None, nt: ArrayLike | None = None
    ) -> Step:
        """One moment of some episodes, through which recurrent and plastic links remember.

        Args:
            inputs: (episodes, inputs) for all alike, or (networks, tasks, episodes, inputs).
            memory: That of the step before, or None at the start of the episodes.
            nt: NT vectors for this step in place of the tasks' own, of any shape that
                broadcasts to (networks, tasks, 4).
        """
        inputs, levels, circuit = self._checked(inputs), self.nt[: self.count], self.circuit
        if nt is not None:
            levels = np.broadcast_to(np.asarray(nt, np.float32), levels.shape)
            circuit = self._folded(levels)
        circuit = map_arrays(lambda array: array[:, :, None], circuit)
        with np.errstate(all="ignore"):
            memory = memory or blank_memory(np, circuit)
            logits, memory = advance(np, circuit, memory, inputs, self._activate)
            outputs = equations.probability(np, logits * equations.polarity(np, levels), levels)
        hidden = np.concatenate([layer for module in memory for layer in module.hidden], axis=-1)
        return Step(logits, outputs, hidden, memory)

    @cached_property
    def circuit(self) -> Circuit:
        """Each network in each task, as a controller steps it."""
        return self._folded(self.nt[: self.count])

    def plan(self, patterns: int) -> Schedule:
        """The activations' schedule, for so many patterns."""
        if patterns not in self._plans:
            floats = patterns * self.modules[-1].readout.shape[1]
            rows = self.padded * self.tasks
            choices = self.choices.ravel()
            self._plans[patterns] = schedule(
                self.activations, choices, rows, floats, self._primitives
            )
        return self._plans[patterns]

    @cached_property
    def _activate(self) -> Callable[[np.ndarray], np.ndarray]:
        return activating(self.activations, self.choices)

    def _folded(self, nt: np.ndarray) -> Circuit:
        return fold(map_arrays(lambda x: x[: self.count], self.modules), nt, self.modulation)

    def _checked(self, inputs: ArrayLike) -> np.ndarray:
        inputs, width = np.asarray(inputs, np.float32), self.modules[0].layers[0].weights.shape[1]
        if inputs.ndim not in (2, 4) or inputs.shape[-1] != width:
            raise InputError(f"expected rows of {width} inputs, not an array of {inputs.shape}")
        return inputs


class Step(NamedTuple):
    """The first three are (networks, tasks, episodes, neurons), with the polarity applied."""

    logits: np.ndarray
    outputs: np.ndarray
    #: The activity of every hidden neuron. A substrate's padding stays at 0.
    hidden: np.ndarray
    #: For the next call of ``step``.
    memory: Sequence[Memory]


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
    return equations.signed(raw, nt), equations.probability(jnp, raw, nt)

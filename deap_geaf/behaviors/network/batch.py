"""Decoded networks with their tasks' genes, ready for the jitted functions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.behaviors.network import equations
from deap_geaf.behaviors.network.compiled import jit
from deap_geaf.behaviors.network.equations import Array, Modulation, Weights, pad_population
from deap_geaf.behaviors.network.folding import fold, wired
from deap_geaf.behaviors.network.interpreter import Schedule, activate, primitives_of, schedule
from deap_geaf.behaviors.network.links import link_ends
from deap_geaf.behaviors.network.protocol import Batch, Response, Step
from deap_geaf.control.circuit import Circuit, Memory, advance, blank_memory
from deap_geaf.control.interface import Interface
from deap_geaf.control.players import Circuits
from deap_geaf.control.stepping import activating, map_arrays
from deap_geaf.expressions import Expression


class Networks(Batch):
    """Some networks of one size, each with an NT vector and an activation for every task.

    A fitness function of your own receives one of these. Call it to run all at once on
    separate patterns, or use ``step`` to run them through time.

    Example:
        >>> from deap_geaf import behaviors
        >>> evaluator = behaviors.Evaluator(behaviors.boolean_tasks("xor,and"))
        >>> networks = evaluator.model(evaluator.toolbox().individual()).networks()
        >>> networks([[0, 0], [0, 1], [1, 1]]).shape  # networks, tasks, patterns, outputs
        (1, 2, 3, 1)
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
        self.inputs, self.padded, self.modulation = modules[0].inputs, padded, modulation
        *frozen, own = modules
        self.modules, self.nt = (*frozen, pad_population(own, padded)), pad_population(nt, padded)
        #: The distinct activations, and which of them each network has in each task.
        self.activations, self.choices = expressions, choices
        self._primitives = primitives or primitives_of(expressions)
        self._plans: dict[int, Schedule] = {}

    def respond(self, inputs: ArrayLike) -> Response:
        """The outputs together with their logits."""
        inputs = self._checked(inputs)
        inputs = inputs[None, None] if inputs.ndim == 2 else pad_population(inputs, self.padded)
        results = _respond(self.forward(inputs), inputs)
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
        layers = (layer for module in memory for layer in module.hidden)
        return Step(logits, outputs, np.concatenate([logits[..., :0], *layers], axis=-1), memory)

    def forward(self, inputs: np.ndarray) -> Forward:
        return Forward(self.modules, self.nt, self.plan(inputs.shape[2]), self.modulation)

    def players(self, rows: slice, task: int, interface: Interface) -> Circuits:
        circuit = wired(map_arrays(lambda array: array[rows, task], self.circuit), interface)
        return Circuits(circuit, self.activations, self.choices[rows, task])

    def link_ends(self) -> Iterator[np.ndarray]:
        return link_ends(self.modules[-1:], self.count)

    @cached_property
    def circuit(self) -> Circuit:
        """Each network in each task, as a controller steps it."""
        return self._folded(self.nt[: self.count])

    def plan(self, patterns: int) -> Schedule:
        """The activations' schedule, for so many patterns."""
        if patterns not in self._plans:
            layers = self.modules[-1].layers
            floats = patterns * max((one.bias.shape[1] for one in layers[-1:]), default=1)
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


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Forward:
    """Networks inside a jitted function."""

    modules: Sequence[Weights]
    nt: Array
    plan: Schedule
    how: Modulation = field(metadata={"static": True})

    def __call__(self, inputs: Array) -> Response:
        nt, activation = self.nt, partial(activate, self.plan)
        raw = equations.logits(self.modules, nt, inputs, activation, self.how)
        return Response(equations.signed(raw, nt), equations.probability(jnp, raw, nt))


@jit()
def _respond(forward: Forward, inputs: Array) -> Response:
    return forward(inputs)

"""Networks that are about to play episodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from deap_geaf.control.circuit import Circuit, advance, blank_memory
from deap_geaf.control.stepping import activating, map_arrays
from deap_geaf.expressions.tree import Expression

#: From inputs (networks, episodes, neurons), and which episodes are still going, to the logits.
Act = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Players(Protocol):
    """Some networks, each with its task settled."""

    def __len__(self) -> int:
        """How many there are."""

    def start(self, episodes: int) -> Act:
        """A function for each step of so many episodes of each network, with a blank memory."""


@dataclass(frozen=True)
class Circuits:
    """Players that a JAX environment can compile into its episodes."""

    #: Every array has the networks on its first axis.
    circuit: Circuit
    #: The distinct activations, and each network's place among them.
    activations: Sequence[Expression]
    choices: np.ndarray

    def __len__(self) -> int:
        return len(self.choices)

    def start(self, episodes: int) -> Act:
        circuit = map_arrays(lambda array: array[:, None], self.circuit)
        activate, memory = activating(self.activations, self.choices), blank_memory(np, circuit)

        def act(inputs: np.ndarray, going: np.ndarray) -> np.ndarray:
            with np.errstate(all="ignore"):
                logits, memory[:] = advance(np, circuit, memory, inputs, activate)
            return logits

        return act

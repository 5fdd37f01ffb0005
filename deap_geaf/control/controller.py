"""A network that takes an observation and gives an action. It needs NumPy alone."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from deap_geaf.control.circuit import Circuit, advance, blank_memory
from deap_geaf.control.interface import Interface
from deap_geaf.expressions.primitives import run_postfix


class Agent(ABC):
    """Call it with each observation, and call ``reset`` before each episode."""

    interface: Interface
    _memory: Any

    @abstractmethod
    def reset(self) -> None:
        """Forget the last episode."""

    def __call__(self, observation: Any) -> Any:
        """An action that the environment's ``step`` takes: an int, or an array of float32."""
        interface = self.interface
        with np.errstate(all="ignore"):
            inputs = interface.scale(interface.read(np, self._flat(observation)))
            logits, memory = self._advance(inputs)
        if not np.isfinite(logits).all():
            raise ValueError("this observation drives the network's outputs past all bounds")
        action, self._memory = interface.action(np, logits), memory
        return int(action) if interface.actions.choices else action.reshape(interface.actions.shape)

    @abstractmethod
    def _advance(self, inputs: np.ndarray) -> tuple[np.ndarray, Any]:
        """The logits, and the memory for the next step."""

    def _flat(self, observation: Any) -> np.ndarray:
        space, values = self.interface.observations, np.asarray(observation, np.float32)
        if values.shape not in (space.shape, (space.size,)):
            raise ValueError(f"an observation has the shape {space.shape}, not {values.shape}")
        if not np.isfinite(values).all():
            raise ValueError(f"an observation must be finite, not {observation}")
        if space.choices and values.item() - space.first not in range(space.choices):
            last = space.first + space.choices - 1
            raise ValueError(f"an observation is one of {space.first} to {last}, not {observation}")
        return values.ravel()


class Controller(Agent):
    """A modulated network in one task. Call it with each observation, after ``reset``.

    Args:
        circuit: The network.
        activation: Its activation, as postfix instructions.
        interface: Its wiring to the environment.
    """

    def __init__(
        self, circuit: Circuit, activation: Sequence[tuple[str, float]], interface: Interface
    ) -> None:
        self.circuit, self.activation, self.interface = circuit, activation, interface
        self.reset()

    def reset(self) -> None:
        self._memory = blank_memory(np, self.circuit)

    @property
    def hidden(self) -> np.ndarray:
        """The activity of every hidden neuron at the last step."""
        layers = (layer for module in self._memory for layer in module.hidden)
        return np.concatenate([np.zeros(0, np.float32), *layers])

    def _advance(self, inputs: np.ndarray) -> tuple[np.ndarray, Any]:
        activate = partial(run_postfix, self.activation, np)
        return advance(np, self.circuit, self._memory, inputs, activate)

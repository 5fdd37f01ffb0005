"""What a batch of networks answers, whichever kind of genome they came from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.control.interface import Interface
from deap_geaf.control.players import Players
from deap_geaf.errors import InputError


class Response(NamedTuple):
    """Each (networks, tasks, patterns, outputs), with the polarity applied."""

    logits: np.ndarray
    outputs: np.ndarray


class Step(NamedTuple):
    """The first three are (networks, tasks, episodes, neurons), with the polarity applied."""

    logits: np.ndarray
    outputs: np.ndarray
    #: The activity of every hidden neuron. Padding stays at 0.
    hidden: np.ndarray
    #: For the next call of ``step``.
    memory: Any


class Batch(ABC):
    """Some networks, each of which does every task."""

    count: int
    tasks: int
    #: The input neurons.
    inputs: int

    def __len__(self) -> int:
        return self.count

    def __call__(self, inputs: ArrayLike) -> np.ndarray:
        """Sigmoid outputs after polarity, of shape (networks, tasks, patterns, outputs).

        ``inputs`` are (patterns, inputs) for all alike, or (networks, tasks, patterns, inputs).
        """
        return self.respond(inputs).outputs

    @abstractmethod
    def respond(self, inputs: ArrayLike) -> Response:
        """The outputs together with their logits."""

    @abstractmethod
    def step(self, inputs: ArrayLike, memory: Any = None) -> Step:
        """One moment of some episodes. ``memory`` is that of the step before, if there was one."""

    @abstractmethod
    def forward(self, inputs: np.ndarray) -> Callable[[Any], Response]:
        """An argument for a jitted function, which gets its response to these inputs from it."""

    @abstractmethod
    def players(self, rows: slice, task: int, interface: Interface) -> Players:
        """Some of the networks in one task, wired to an environment."""

    @abstractmethod
    def link_ends(self) -> Iterator[np.ndarray]:
        """For each network, the source and the target of each link: (links, 2)."""

    def _checked(self, inputs: ArrayLike) -> np.ndarray:
        inputs = np.asarray(inputs, np.float32)
        if inputs.ndim not in (2, 4) or inputs.shape[-1] != self.inputs:
            raise InputError(
                f"expected rows of {self.inputs} inputs, not an array of {inputs.shape}"
            )
        return inputs

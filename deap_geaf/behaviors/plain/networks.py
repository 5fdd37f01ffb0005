"""Genomes that run as networks, on patterns or through time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import jax
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from deap_geaf.behaviors.network.equations import Array, pad_population
from deap_geaf.behaviors.network.protocol import Batch, Response, Step
from deap_geaf.behaviors.plain.outputs import STEPS, as_logits
from deap_geaf.control.interface import Interface
from deap_geaf.control.players import Act
from deap_geaf.cppn import Programs
from deap_geaf.cppn.functions import ACTIVATIONS


def cues(tasks: int) -> np.ndarray:
    """Further inputs for each task, which tell it from the others: one-hot, if there are any."""
    return np.eye(tasks) if tasks > 1 else np.zeros((1, 0))


class PlainNetworks(Batch):
    """Some genomes, as a fitness function of your own receives them.

    An output node's value is a logit. But that of a ``sigmoid`` node is the probability, so that
    neat-python's configurations mean what they mean there.

    Args:
        programs: The genomes.
        cues: For each task, the last inputs.
        outputs: Those that the tasks need. One output node may choose between two.
        padded: The networks that a jitted function is compiled for.
    """

    def __init__(self, programs: Programs, cues: np.ndarray, outputs: int, padded: int = 1) -> None:
        self.programs, self.cues, self.outputs, self.padded = programs, cues, outputs, padded
        self.count, self.tasks = programs.genomes, len(cues)
        self.inputs = programs.inputs - cues.shape[1]

    @property
    def sizes(self) -> dict[str, np.ndarray]:
        """Each one's hidden neurons, links and possible links, of those that an output needs."""
        programs = self.programs
        nodes = np.diff(programs.starts)
        between = nodes**2 if programs.recurrent else nodes * (nodes - 1) // 2
        return {
            "hidden": nodes - programs.outputs,
            "links": np.diff(programs.link_starts),
            "possible_links": programs.inputs * nodes + between,
        }

    def respond(self, inputs: ArrayLike) -> Response:
        logits = self._logits(self.programs.query(self._points(inputs), STEPS))
        return Response(logits, expit(logits))

    def step(self, inputs: ArrayLike, memory: np.ndarray | None = None) -> Step:
        programs, points = self.programs, self._points(inputs)
        memory = programs.blank_memory(points.shape[1]) if memory is None else memory.copy()
        logits = self._logits(programs.step(points, memory))
        hidden = memory[..., programs.inputs + programs.outputs :]
        return Step(logits, expit(logits), hidden.reshape(*logits.shape[:3], -1), memory)

    def forward(self, inputs: np.ndarray) -> _Known:
        return _Known(Response(*pad_population(self.respond(inputs), self.padded)))

    def players(self, rows: slice, task: int, interface: Interface) -> _Players:
        programs = self.programs.part(*rows.indices(self.count)[:2])
        own = PlainNetworks(programs, self.cues[[task]], self.outputs)
        return _Players(own, interface.actions.neurons)

    def link_ends(self) -> Iterator[np.ndarray]:
        links = self.programs.links
        ends = np.stack([links["source"], links["target"]], axis=1)
        return (ends[first:last] for first, last in pairwise(self.programs.link_starts))

    def act(self, inputs: np.ndarray, memory: np.ndarray, going: ArrayLike = True) -> np.ndarray:
        """In the only task: logits from (networks, episodes, the first inputs), as ``Players``."""
        points = np.zeros((*inputs.shape[:2], self.programs.inputs))
        points[..., : inputs.shape[2]], points[..., self.inputs :] = inputs, self.cues[0]
        return self._logits(self.programs.step(points, memory, going))[:, 0]

    def _points(self, inputs: ArrayLike) -> np.ndarray:
        """(networks or 1, tasks × patterns, inputs and cues)."""
        inputs = self._checked(inputs)
        inputs = inputs[None, None] if inputs.ndim == 2 else inputs
        points = np.empty((len(inputs), self.tasks, inputs.shape[2], self.programs.inputs))
        points[..., : self.inputs], points[..., self.inputs :] = inputs, self.cues[:, None]
        return points.reshape(len(inputs), -1, self.programs.inputs)

    def _logits(self, values: np.ndarray) -> np.ndarray:
        """(networks, tasks, patterns, outputs), from the output nodes' values."""
        logits = as_logits(values, self._is_sigmoid, self.outputs)
        return logits.reshape(self.count, self.tasks, -1, self.outputs)

    @cached_property
    def _is_sigmoid(self) -> np.ndarray:
        """(networks, 1, output nodes)."""
        programs = self.programs
        nodes = programs.nodes[programs.starts[0] : programs.starts[-1]]
        outputs = nodes[nodes["key"] < programs.outputs].reshape(self.count, 1, -1)
        in_order = np.take_along_axis(outputs["activation"], outputs["key"].argsort(), axis=-1)
        return in_order == ACTIVATIONS.index("sigmoid")


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _Known:
    """A response that was computed outside JAX."""

    response: Response

    def __call__(self, inputs: Array) -> Response:
        return self.response


@dataclass(frozen=True)
class _Players:
    networks: PlainNetworks
    actions: int

    def __len__(self) -> int:
        return len(self.networks)

    def start(self, episodes: int) -> Act:
        memory = self.networks.programs.blank_memory(episodes)
        return lambda inputs, going: self.networks.act(inputs, memory, going)[..., : self.actions]

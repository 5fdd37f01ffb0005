"""One modulated network that predicts, or acts, by task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.behaviors.archive import fields_of, to_archive
from deap_geaf.behaviors.network import Layer, Modulation, Networks, Weights, equations
from deap_geaf.behaviors.network.compiled import jit
from deap_geaf.behaviors.network.interpreter import Schedule, activate, primitives_of
from deap_geaf.behaviors.network.links import count_links, count_weights, link_ends
from deap_geaf.behaviors.redrawing import redrawn
from deap_geaf.behaviors.task_model import TaskModel
from deap_geaf.behaviors.tasks import Task
from deap_geaf.behaviors.tasks.families import family_for
from deap_geaf.behaviors.tasks.task import checked_description
from deap_geaf.control.controller import Controller
from deap_geaf.control.export import export
from deap_geaf.control.stepping import map_arrays
from deap_geaf.data import Schema
from deap_geaf.errors import InputError
from deap_geaf.expressions import parse
from deap_geaf.expressions.opcodes import postfix
from deap_geaf.storage import Archive, StrPath, write_archive


@dataclass(repr=False, eq=False)
class Model(TaskModel):
    """Shared weights, with an NT vector and an activation for each task."""

    #: Each task with its NT vector and activation. Its data is not kept.
    tasks: Sequence[Task]
    #: The weights. ``add_task`` appends a module, which only the later tasks use.
    modules: Sequence[Weights]
    modulation: Modulation
    #: For a substrate: the coordinates of its neurons, and its CPPN's genes.
    drawing: dict[str, Any] | None = None
    #: For each task, how many of the modules it uses; by default all.
    reach: Sequence[int] = ()
    #: The layout of the file that it was trained on, if any.
    schema: Schema | None = None

    def __post_init__(self) -> None:
        self.reach = self.reach or [len(self.modules)] * len(self.tasks)
        super().__post_init__()

    @property
    def n_inputs(self) -> int:
        """The inputs of the network, after any preprocessing."""
        return self.modules[0].inputs

    @property
    def hidden(self) -> int:
        return sum(_width(layer) for module in self.modules for layer in module.layers)

    @property
    def links(self) -> int:
        return int(count_links(self.modules)[0])

    @property
    def possible_links(self) -> int:
        first, *added = (count_weights([module]) for module in self.modules)
        return (self.drawing or {}).get("possible_links", first) + sum(added)

    @property
    def parameters(self) -> int:
        """The links and biases that exist, each neuron's traits, and four numbers for each task."""
        traits, optional = 4 * len(self.tasks), []
        for module in self.modules:
            for layer in module.layers:
                traits += _width(layer) * (1 + 3 * layer.receptors.shape[1])
                optional.append(layer.bias)
            optional.append(module.readout_bias)
            if module.rule is not None:
                optional.append(module.rule)
                if self.modulation.plasticity:
                    optional.append(module.release)
        return self.links + traits + int(sum(map(np.count_nonzero, optional)))

    def link_ends(self) -> np.ndarray:
        return next(link_ends(self.modules, 1))

    def redraw(self, shape: int | tuple[int, int] | None = None, **changes: Any) -> Self:
        """The same CPPN's network at another resolution, with no more evolution.

        A sheet's neurons share the weight that it had, so that their sums stay as they were.

        Args:
            shape: The side, or the rows and columns, of the input grid. All other grids follow it.
            changes: Other arguments for the ``Substrate``, such as ``depth`` or ``inputs``.
        """
        if not self.drawing or len(self.modules) > 1:
            raise InputError("only a substrate can be drawn again, and not after add_task")
        tasks, weights, drawing = redrawn(self.tasks, self.drawing, shape, changes)
        return replace(self, tasks=tasks, modules=[weights], drawing=drawing)

    def networks(self, task: str | None = None) -> Networks:
        chosen = [*range(len(self.tasks))] if task is None else [self.tasks.index(self.task(task))]
        if len({self.reach[t] for t in chosen}) > 1:
            raise InputError("these tasks use different modules; name one")

        def own_receptors(layer: Layer) -> Layer:
            shared = layer.receptors.shape[1] == 1
            return layer if shared else layer._replace(receptors=layer.receptors[:, chosen])

        modules = [
            module._replace(layers=tuple(map(own_receptors, module.layers)))
            for module in self.modules[: self.reach[chosen[0]]]
        ]
        nt = np.array([[self.tasks[t].nt for t in chosen]], np.float32)
        every = [parse(str(own.activation)) for own in self.tasks]
        expressions, choices = [every[t] for t in chosen], np.arange(len(chosen))[None]
        # With all tasks' primitives, one compiled program serves each of them.
        return Networks(modules, nt, expressions, choices, self.modulation, 1, primitives_of(every))

    def usage(self, inputs: ArrayLike, task: str) -> np.ndarray:
        """How much each neuron of the last hidden layer moves a task's logits over some inputs."""
        networks, inputs = self.networks(task), np.asarray(inputs, np.float32)
        plan, parts = networks.plan(len(inputs)), [np.zeros(0)]
        for i, module in enumerate(self.modules):
            if not module.layers:
                continue
            width = _width(module.layers[-1])
            if i >= len(networks.modules):
                parts.append(np.zeros(width))
                continue
            values = _hidden_outputs(
                networks.modules[i], networks.nt, plan, inputs, self.modulation
            )
            strengths = np.linalg.norm(module.readout[0, -values.shape[-1] :], axis=1)
            parts.append((np.std(values[0, 0], axis=0) * strengths)[:width])
        return np.concatenate(parts)

    def controller(
        self, task: str | None = None, description: Mapping[str, float] | None = None
    ) -> Controller:
        """A function from observations to actions, for a task of episodes.

        With a ``description``, it is the controller of ``described(description, task)``.
        """
        if description is not None:
            return self.described(description, task).controller()
        interface, networks = self._interface(task), self.networks(self.task(task).name)
        players = networks.players(slice(1), 0, interface)
        circuit = map_arrays(lambda array: array[0], players.circuit)
        return Controller(circuit, postfix(networks.activations[0]), interface)

    def described(self, description: Mapping[str, float], task: str | None = None) -> Self:
        """A model of one task, whose description may be one that evolution never saw.

        If several groups of tasks have descriptions with these names, ``task`` is one of the group.
        """
        if self.has_own_receptors:
            raise InputError("a model with receptors for each task has none for a new description")
        description = checked_description(description)
        family = family_for(description, self.tasks, self.reach, self.task(task) if task else None)
        modules = self.modules[: self.reach[family.members[0]]]
        new = family.task_at(description, self.tasks)
        return replace(self, tasks=[new], modules=modules, reach=())

    def export(self, format: str, path: StrPath) -> None:
        """Write every task's controller as one ``numpy`` file or one ``c`` header."""
        if not all(task.interface for task in self.tasks):
            raise InputError("only an activations model or a model of episodes can be exported")
        export({task.name: self.controller(task.name) for task in self.tasks}, format, path)

    def save(self, path: StrPath) -> None:
        write_archive(path, to_archive(self))

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        return cls(**fields_of(archive))

    @property
    def has_own_receptors(self) -> bool:
        return any(layer.receptors.shape[1] > 1 for layer in self.modules[0].layers)


@jit("how")
def _hidden_outputs(
    weights: Weights, nt: np.ndarray, plan: Schedule, inputs: np.ndarray, how: Modulation
) -> np.ndarray:
    return equations.activities(weights, nt, inputs[None, None], partial(activate, plan), how)[-1]


def _width(layer: Layer) -> int:
    return layer.bias.shape[1] if layer.real is None else int(layer.real.sum())

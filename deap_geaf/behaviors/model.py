"""One network that predicts, or acts, by task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from deap_geaf.behaviors.archive import fields_of, to_archive
from deap_geaf.behaviors.network import Layer, Modulation, Weights, equations
from deap_geaf.behaviors.network.batch import Networks, Response
from deap_geaf.behaviors.network.compiled import jit
from deap_geaf.behaviors.network.folding import wired
from deap_geaf.behaviors.network.interpreter import Schedule, activate
from deap_geaf.behaviors.tasks import Task
from deap_geaf.behaviors.tasks.families import family_for
from deap_geaf.behaviors.tasks.patterns import TIE, Patterns, misses
from deap_geaf.behaviors.tasks.task import checked_description
from deap_geaf.control.controller import Controller
from deap_geaf.control.export import export
from deap_geaf.control.stepping import map_arrays
from deap_geaf.data import Schema
from deap_geaf.data.targets import Target
from deap_geaf.errors import InputError
from deap_geaf.expressions import parse
from deap_geaf.expressions.opcodes import postfix
from deap_geaf.searching import Head, TableModel
from deap_geaf.storage import Archive, StrPath, write_archive

# Rows are padded to one of these, so that few shapes are ever compiled.
_ROW_COUNTS = (32, 1024, 8192)


@dataclass(repr=False, eq=False)
class Model(TableModel):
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
        self.tasks = [
            replace(
                task,
                inputs=None,
                targets=None,
                environment=None,
                target=task.target or _plain_target(task),
            )
            for task in self.tasks
        ]

    def __repr__(self) -> str:
        return f"<Model of {self.hidden} hidden neurons for {[task.name for task in self.tasks]}>"

    @property
    def n_inputs(self) -> int:
        """The inputs of the network, after any preprocessing."""
        return self.modules[0].layers[0].weights.shape[1]

    @property
    def hidden(self) -> int:
        """The number of hidden neurons."""
        return sum(_width(layer) for module in self.modules for layer in module.layers)

    @property
    def parameters(self) -> int:
        """The links and biases that exist, each neuron's traits, and four numbers for each task."""
        traits, optional = 4 * len(self.tasks), []
        for module in self.modules:
            for layer in module.layers:
                real = slice(_width(layer))  # padding comes last
                traits += _width(layer) * (1 + 3 * layer.receptors.shape[1])
                optional += [layer.weights[..., real], layer.bias[:, real]]
                if layer.recurrent is not None:
                    optional.append(layer.recurrent[:, real, real])
            optional += [module.readout[:, real], module.readout_bias]
            if module.rule is not None and module.release is not None:
                optional.append(module.rule[:, :, real])
                if self.modulation.plasticity:
                    optional.append(module.release[:, real])
        return traits + int(sum(map(np.count_nonzero, optional)))

    @property
    def heads(self) -> list[Head]:
        heads = []
        for task in self.tasks:
            assert task.target is not None
            numbered = [f"{task.name}_{i + 1}" for i in range(task.outputs)]
            columns = [task.name] if task.target.classes or task.outputs == 1 else numbered
            heads.append(Head(task.name, columns, task.preprocessor, task.target))
        return heads

    def task(self, name: str | None = None) -> Task:
        """The task of this name, which may be left out if there is only one."""
        found = [task for task in self.tasks if task.name == name]
        return found[0] if found else self.task(self.head(name).task)

    def outputs(self, X: ArrayLike, task: str | None = None) -> np.ndarray:
        """Probabilities, or values: in one column, or for a task without data, every output."""
        head = self.head(task)
        inputs = head.preprocessor.transform(X) if head.preprocessor else X
        return head.target.restore(self.prepared_outputs(inputs, head.task))

    def prepared_outputs(self, inputs: ArrayLike, name: str | None) -> np.ndarray:
        """``outputs`` without a task's preprocessing, and without scaling values back."""
        task = self.task(name)
        if task.interface:
            raise InputError(f"task {task.name!r} acts in episodes; use its controller")
        logits, y = (array[:, : task.outputs] for array in self._respond(inputs, task.name))
        if task.kind == "multiclass":
            return softmax(logits, axis=1)
        if task.kind == "binary":
            y = np.where(abs(logits) <= TIE, 0.5, y)
            return np.hstack([1 - y, y])
        return logits if task.kind == "regression" else y

    def score(self, task: Task) -> float:
        """The score that evolution sees, on a task's own inputs and targets."""
        logits, y = self._respond(task.inputs, task.name)
        data = Patterns.of([task], logits.shape[1])
        missed = np.where(np.isfinite(logits[:, 0]), misses(np, task.kind, logits, y, data), 1.0)
        return float(max((missed.size - missed.sum()) / missed.size, 0))

    def networks(self, task: str | None = None) -> Networks:
        """The model as a fitness function receives it: with all its tasks, or with one."""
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
        expressions = [parse(str(self.tasks[t].activation)) for t in chosen]
        return Networks(modules, nt, expressions, np.arange(len(chosen))[None], self.modulation)

    def usage(self, inputs: ArrayLike, task: str) -> np.ndarray:
        """How much each neuron of the last hidden layer moves a task's logits over some inputs."""
        networks, inputs = self.networks(task), np.asarray(inputs, np.float32)
        plan, parts = networks.plan(len(inputs)), []
        for i, module in enumerate(self.modules):
            width = _width(module.layers[-1])
            if i >= len(networks.modules):
                parts.append(np.zeros(width))
                continue
            values = _hidden_outputs(
                networks.modules[i], networks.nt, plan, inputs, self.modulation
            )
            parts.append(
                (np.std(values[0, 0], axis=0) * np.linalg.norm(module.readout[0], axis=1))[:width]
            )
        return np.concatenate(parts)

    def controller(
        self, task: str | None = None, description: Mapping[str, float] | None = None
    ) -> Controller:
        """A function from observations to actions, for a task of episodes.

        With a ``description``, it is the controller of ``described(description, task)``.
        """
        if description is not None:
            return self.described(description, task).controller()
        own = self.task(task)
        if own.interface is None:
            raise InputError(f"task {own.name!r} has no environment, and so no controller")
        networks = self.networks(own.name)
        circuit = wired(map_arrays(lambda array: array[0, 0], networks.circuit), own.interface)
        return Controller(circuit, postfix(networks.activations[0]), own.interface)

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
        """Write JSON and arrays into one file, which ``deap_geaf.load`` opens."""
        write_archive(path, to_archive(self))

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        return cls(**fields_of(archive))

    @property
    def has_own_receptors(self) -> bool:
        return any(layer.receptors.shape[1] > 1 for layer in self.modules[0].layers)

    def _respond(self, inputs: ArrayLike, name: str) -> Response:
        """One task's logits and sigmoid outputs, each (rows, outputs)."""
        inputs, networks = np.asarray(inputs, np.float32), self.networks(name)
        if inputs.ndim != 2:
            raise InputError(f"expected rows of inputs, not an array of shape {inputs.shape}")
        size = next((count for count in _ROW_COUNTS if count >= len(inputs)), _ROW_COUNTS[-1])
        chunks = [inputs[i : i + size] for i in range(0, len(inputs) or 1, size)]
        responses = [networks.respond(equations.pad_population(chunk, size)) for chunk in chunks]
        joined = (np.concatenate(parts, axis=2) for parts in zip(*responses, strict=True))
        return Response(*(array[0, 0, : len(inputs)].astype(float) for array in joined))


@jit("how")
def _hidden_outputs(
    weights: Weights, nt: np.ndarray, plan: Schedule, inputs: np.ndarray, how: Modulation
) -> np.ndarray:
    return equations.hidden_outputs(weights, nt, inputs[None, None], partial(activate, plan), how)


def _width(layer: Layer) -> int:
    return layer.bias.shape[1] if layer.real is None else int(layer.real.sum())


def _plain_target(task: Task) -> Target:
    if task.kind == "multiclass":
        return Target([*range(task.outputs)])
    return Target([0, 1], positive=1) if task.kind == "binary" else Target([])

"""A model of behaviors as JSON and arrays."""

from __future__ import annotations  # some are imported only for the type checker

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from deap_geaf.behaviors.network import Layer, Modulation, Weights
from deap_geaf.behaviors.tasks import Task
from deap_geaf.control.interface import Interface, Ranges, Space
from deap_geaf.data import Schema
from deap_geaf.data.preprocessing import Preprocessor
from deap_geaf.data.targets import Target
from deap_geaf.storage import Archive, check_shape

if TYPE_CHECKING:
    from deap_geaf.behaviors.model import Model

KIND = "behaviors model"


def to_archive(model: Model) -> Archive:
    arrays: dict[str, Any] = {}
    for m, module in enumerate(model.modules):
        arrays |= {f"{m}/{name}": getattr(module, name) for name in Weights._fields[1:]}
        for i, layer in enumerate(module.layers):
            arrays |= {f"{m}/{i}/{name}": array for name, array in layer._asdict().items()}
    document = {
        "tasks": [*map(task_to_json, model.tasks)],
        "layers": [len(module.layers) for module in model.modules],
        "modulation": model.modulation._asdict(),
        "drawing": model.drawing,
        "reach": model.reach,
        "schema": model.schema and asdict(model.schema),
    }
    return Archive(KIND, document, {name: one for name, one in arrays.items() if one is not None})


def fields_of(archive: Archive) -> dict[str, Any]:
    """The arguments of the ``Model`` that an archive holds."""
    document, arrays = archive.document, archive.arrays
    modules = [
        Weights(
            tuple(
                Layer(*(arrays.get(f"{m}/{i}/{k}") for k in Layer._fields)) for i in range(count)
            ),
            *(arrays.get(f"{m}/{name}") for name in Weights._fields[1:]),
        )
        for m, count in enumerate(document["layers"])
    ]
    tasks = [*map(task_from_json, document["tasks"])]
    _check_shapes(modules, tasks)
    return {
        "tasks": tasks,
        "modules": modules,
        "modulation": Modulation(**document["modulation"]),
        "drawing": document["drawing"],
        "reach": document["reach"],
        "schema": document["schema"] and Schema(**document["schema"]),
    }


def task_to_json(task: Task) -> dict[str, Any]:
    return asdict(task) | {"preprocessor": task.preprocessor and task.preprocessor.to_json()}


def task_from_json(saved: dict[str, Any]) -> Task:
    saved["nt"], saved["target"] = tuple(saved["nt"]), Target(**saved["target"])
    if saved.get("picture"):
        saved["picture"] = tuple(saved["picture"])
    if saved["preprocessor"]:
        saved["preprocessor"] = Preprocessor.from_json(saved["preprocessor"])
    if saved.get("interface"):
        saved["interface"] = _interface(*saved["interface"])
    return Task(**saved)


def _interface(name: str, seen: list[Any], done: list[Any], numbers: list[Any]) -> Interface:
    observations, actions = (Space(tuple(shape), *rest) for shape, *rest in (seen, done))
    ranges = Ranges(*(np.array(row, np.float32) for row in numbers))
    for field, row in ranges._asdict().items():
        check_shape(
            field, row, (observations if field in ("centre", "spread") else actions).neurons
        )
    return Interface(name, observations, actions, ranges)


def check_fit(tasks: Sequence[Task], inputs: int, outputs: int) -> None:
    """Refuse stored tasks that a network of this shape cannot do."""
    for task in tasks:
        needed = task.preprocessor.n_inputs if task.preprocessor else inputs
        if task.picture and not task.interface:
            needed = math.prod(task.picture)
        if task.outputs > outputs or needed != inputs:
            raise ValueError(f"the network's inputs or outputs are not those of {task.name!r}")
        if task.interface and task.interface.observations.neurons > inputs:
            raise ValueError(f"the network has too few inputs for {task.name!r}")


def _sources(matrix: np.ndarray, earlier: Sequence[int]) -> int:
    """A matrix reads whole layers, from the last one back."""
    choices = np.cumsum(earlier[::-1]).tolist()
    return matrix.shape[1] if matrix.shape[1] in choices else choices[0]


def _check_shapes(modules: Sequence[Weights], tasks: Sequence[Task]) -> None:
    inputs, outputs = modules[0].inputs, modules[0].readout.shape[2]
    check_fit(tasks, inputs, outputs)
    for module in modules:
        earlier = [inputs]
        for layer in module.layers:
            units, own_receptors = layer.bias.shape[1], layer.receptors.shape[1] > 1
            check_shape("weights", layer.weights, 1, _sources(layer.weights, earlier), units)
            check_shape("bias", layer.bias, 1, units)
            check_shape("gain", layer.gain, 1, units)
            check_shape(
                "receptors", layer.receptors, 1, len(tasks) if own_receptors else 1, units, 3
            )
            if layer.recurrent is not None:
                check_shape("recurrent", layer.recurrent, 1, units, units)
            if layer.real is not None:
                check_shape("real", layer.real, 1, units)
            earlier.append(units)
        check_shape("readout", module.readout, 1, _sources(module.readout, earlier), outputs)
        check_shape("readout_bias", module.readout_bias, 1, outputs)
        if module.rule is not None:
            check_shape("rule", module.rule, 1, 4, earlier[-1], outputs)
            check_shape("release", module.release, 1, earlier[-1])

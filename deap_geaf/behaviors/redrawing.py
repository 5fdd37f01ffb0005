"""A winner's CPPN, drawn again on another substrate."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deap_geaf.behaviors.network import Weights
from deap_geaf.behaviors.spaces.painter import Painter
from deap_geaf.behaviors.tasks import Task
from deap_geaf.cppn import CPPN
from deap_geaf.errors import InputError
from deap_geaf.substrate import Grid, Substrate

Shape = int | tuple[int, int]


def redrawn(
    tasks: Sequence[Task],
    drawing: Mapping[str, Any],
    shape: Shape | None,
    changes: Mapping[str, Any],
) -> tuple[list[Task], Weights, dict[str, Any]]:
    """The tasks, weights and drawing of ``Model.redraw``."""
    if "substrate" not in drawing:
        raise InputError("a model of format 1 has not kept the settings that would draw it again")
    old = Painter.of(drawing)
    resized = {} if shape is None else _resized(old.substrate, shape)
    new = replace(old, substrate=Substrate(**{**old.substrate.arguments, **resized, **changes}))
    if _meaning(new) != _meaning(old):
        raise InputError("these changes would give the CPPN other inputs or outputs")
    genome = CPPN.from_json(drawing["cppn"])
    tasks = [_fitted(task, old.substrate, new.substrate) for task in tasks]
    (developed,) = new.develop([genome])
    return tasks, new.weights(developed), new.drawing(genome, developed)


def _meaning(painter: Painter) -> object:
    substrate = painter.substrate
    return substrate.features, substrate.patterns, substrate.expression


def _resized(substrate: Substrate, shape: Shape) -> dict[str, Any]:
    first = substrate.sheets[0].grid
    if first is None:
        raise InputError("these inputs are no grid; give inputs=, hidden=, outputs= or depth=")
    sides = np.array(Grid((shape, shape) if isinstance(shape, int | np.integer) else shape).shape)
    if len(sides) > 2:
        raise InputError(f"give the rows and columns alone, not {shape}")

    def resized(given: Any, grid: Grid | None) -> Any:
        if grid is None:
            return given
        plane = np.maximum((sides * grid.shape[:2] / first.shape[:2]).round(), 1).astype(int)
        return replace(grid, shape=(*plane, *grid.shape[2:]))

    arguments, grids = substrate.arguments, [sheet.grid for sheet in substrate.sheets]
    given = arguments["inputs"], *arguments["hidden"], arguments["outputs"]
    inputs, *hidden, outputs = map(resized, given, grids, strict=True)
    return {"inputs": inputs, "hidden": hidden, "outputs": outputs}


def _fitted(task: Task, old: Substrate, new: Substrate) -> Task:
    """The task with the new substrate's picture and outputs."""
    ends = [(one.most_neurons[0], one.most_neurons[-1]) for one in (old, new)]
    if ends[0] != ends[1] and (task.interface or task.preprocessor):
        raise InputError(f"task {task.name!r} has a fixed number of inputs and outputs")
    if grid := new.sheets[0].grid:
        task = replace(task, picture=grid.shape if task.picture else None)
    if task.picture and math.prod(task.picture) != ends[1][0]:
        raise InputError(f"task {task.name!r} sees pictures, so its new inputs must be a Grid")
    if task.kind == "location":
        if task.outputs != ends[1][1]:
            raise InputError(f"task {task.name!r} needs an output for each pixel")
    elif ends[0][1] != ends[1][1] and task.outputs > 1:
        return replace(task, width=ends[1][1], target=None)
    return task

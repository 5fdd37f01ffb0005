"""One more behavior for a model that exists."""

from dataclasses import replace
from typing import Any

import numpy as np

from deap_geaf.behaviors.evaluator import Evaluator
from deap_geaf.behaviors.model import Model
from deap_geaf.behaviors.network import Weights
from deap_geaf.behaviors.settings import TABLES, Settings
from deap_geaf.behaviors.tasks.task import Task, check_together
from deap_geaf.errors import InputError
from deap_geaf.searching import Result, search


def add_task(
    model: Model, task: Task, settings: Settings | None = None, **options: Any
) -> Result[Model]:
    """Evolve one more behavior, while the earlier ones stay exactly as they are.

    The model's weights are frozen and serve the new task under its own NT vector and activation.
    It also gets new neurons (``settings.hidden``), which the earlier tasks never see. ``options``
    are those of ``search``.
    """
    check_together([*model.tasks, task])
    first = model.modules[0]
    inputs, outputs = model.n_inputs, max(first.readout.shape[2], task.outputs)
    if task.inputs is None or task.inputs.shape[1] != inputs:
        raise InputError(f"the new task needs data with the model's {inputs} inputs")
    if any(layer.receptors.shape[1] > 1 for layer in first.layers):
        raise InputError("a model with receptors for each task has none for a new one")
    settings = settings or (TABLES if task.preprocessor else Settings(hidden=(8,)))
    direct = Settings.from_json(replace(settings, encoding="direct").to_json())
    settings = replace(direct, modulation=model.modulation)
    frozen = [_widened(module, outputs) for module in model.modules]
    result = search(Evaluator([task], settings, shape=(inputs, outputs), frozen=frozen), **options)
    tasks, modules = [*model.tasks, *result.model.tasks], result.model.modules
    whole = replace(model, tasks=tasks, modules=modules, reach=[*model.reach, len(modules)])
    return replace(result, model=whole)


def _widened(module: Weights, outputs: int) -> Weights:
    more = (0, outputs - module.readout.shape[2])
    readout = np.pad(module.readout, ((0, 0), (0, 0), more))
    return module._replace(
        readout=readout, readout_bias=np.pad(module.readout_bias, ((0, 0), more))
    )

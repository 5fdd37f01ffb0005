"""One more behavior for a model that exists."""

from dataclasses import replace
from typing import Any

import numpy as np

from deap_geaf.behaviors.episode_evaluator import EpisodeEvaluator
from deap_geaf.behaviors.evaluator import Evaluator
from deap_geaf.behaviors.model import Model
from deap_geaf.behaviors.network import Weights
from deap_geaf.behaviors.network.links import read_the_inputs
from deap_geaf.behaviors.settings import CONTROL, TABLES, Settings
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
    if not isinstance(model, Model):
        raise InputError("only a modulated network takes a further task, and not plain NEAT's")
    check_together([*model.tasks, task])
    if model.has_own_receptors:
        raise InputError("a model with receptors for each task has none for a new one")
    if any(bool(old.interface) != bool(task.interface) for old in model.tasks):
        raise InputError("one model cannot have both tasks of episodes and tasks of patterns")
    if not task.interface and (task.inputs is None or task.inputs.shape[1] != model.n_inputs):
        raise InputError(f"the new task needs data with the model's {model.n_inputs} inputs")
    inputs = max(model.n_inputs, task.interface.observations.neurons if task.interface else 0)
    shape = inputs, max(model.modules[0].readout.shape[2], task.outputs)
    settings = settings or _usual_settings(model, task)
    direct = Settings.from_json(replace(settings, encoding="direct").to_json())
    settings = replace(direct, modulation=model.modulation)
    frozen = [_widened(module, *shape) for module in model.modules]
    evaluator = EpisodeEvaluator if task.interface else Evaluator
    result = search(evaluator([task], settings, shape=shape, frozen=frozen), **options)
    tasks, modules = [*model.tasks, *result.model.tasks], result.model.modules
    whole = replace(model, tasks=tasks, modules=modules, reach=[*model.reach, len(modules)])
    return replace(result, model=whole)


def _usual_settings(model: Model, task: Task) -> Settings:
    if not task.interface:
        return TABLES if task.preprocessor else Settings(hidden=(8,))
    last = model.modules[-1]
    if last.rule is not None:
        return CONTROL.changed(memory="plastic")
    is_recurrent = any(layer.recurrent is not None for layer in last.layers)
    return CONTROL.changed(memory="recurrent") if is_recurrent else CONTROL


def _widened(module: Weights, inputs: int, outputs: int) -> Weights:
    """With links of weight 0 to further inputs and outputs."""

    def padded(array: Any, axis: int, size: int) -> Any:
        return array if array is None else np.pad(array, {axis: (0, size - array.shape[axis])})

    def widened(matrix: np.ndarray, reads_inputs: bool) -> np.ndarray:
        places = [module.inputs] * (inputs - module.inputs)
        return np.insert(matrix, places, 0, axis=1) if reads_inputs else matrix

    matrices = [*(layer.weights for layer in module.layers), module.readout]
    *weights, readout = map(widened, matrices, read_the_inputs(matrices), strict=True)
    layers = zip(module.layers, weights, strict=True)
    return module._replace(
        layers=tuple(layer._replace(weights=own) for layer, own in layers),
        readout=padded(readout, -1, outputs),
        readout_bias=padded(module.readout_bias, -1, outputs),
        rule=padded(module.rule, -1, outputs),
    )

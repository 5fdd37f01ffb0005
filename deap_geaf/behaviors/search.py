"""A whole search for behaviors, and one more behavior for a model that exists."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from deap import tools

from deap_geaf.algorithms import Checkpoint, Progress, Stop, seeded, selTruncation
from deap_geaf.algorithms.loop import Callback
from deap_geaf.algorithms.stopping import StoppingRule
from deap_geaf.behaviors.evaluator import Evaluator
from deap_geaf.behaviors.model import Model
from deap_geaf.behaviors.network import Weights
from deap_geaf.behaviors.settings import TABLES, Settings
from deap_geaf.behaviors.tasks import Task, check_together
from deap_geaf.behaviors.toolbox import make_toolbox
from deap_geaf.errors import InputError


@dataclass(frozen=True)
class Result:
    """What a search found."""

    model: Model
    best: Any
    logbook: tools.Logbook
    #: Each task's score, by the model.
    scores: dict[str, float]
    solved: bool

    @property
    def generation(self) -> int:
        """The last generation, in which it was solved if it was. The first is 0."""
        return len(self.logbook) - 1

    @property
    def seconds_per_generation(self) -> float:
        """The median, with all work included."""
        return statistics.median(self.logbook.select("seconds"))


def when_solved(progress: Progress) -> str | None:
    """A stopping rule: the best individual's model reaches the threshold on every task."""
    return "solved" if progress.record["solved"] else None


def search(
    evaluator: Evaluator,
    toolbox: Any = None,
    *,
    seed: int = 0,
    time_limit: float | None = None,
    callbacks: Iterable[Callback] = (),
    stop: Iterable[StoppingRule] = (),
    checkpoint: Checkpoint | None = None,
) -> Result:
    """Evolve until every task is solved, leaving the state of ``random`` as it was.

    Args:
        evaluator: The tasks and the settings.
        toolbox: By default ``make_toolbox(evaluator)``.
        seed: Decides the whole run.
        time_limit: Seconds. It chooses the last generation and nothing else.
        callbacks: Called after every generation, as in ``algorithms.evolve``.
        stop: Further stopping rules.
        checkpoint: Where the search is saved and resumed.
    """
    toolbox, record = toolbox or make_toolbox(evaluator), tools.HallOfFame(1)
    with seeded(seed):
        population, logbook = toolbox.evolve(
            toolbox.population(),
            halloffame=record,  # (μ, λ) may lose its best
            verbose=False,
            callbacks=callbacks,
            stop=[when_solved, Stop(seconds=time_limit), *stop],
            checkpoint=checkpoint,
        )
    if not record:
        raise InputError("every network failed: an activation is not finite on these inputs")
    solved = logbook.stopped_by == "solved"
    (best,) = selTruncation(population if solved else [*record, *population], 1)
    return Result(evaluator.model(best), best, logbook, evaluator.scores(best), solved)


def add_task(model: Model, task: Task, settings: Settings | None = None, **options: Any) -> Result:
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
    settings = replace(settings, encoding="direct", modulation=model.modulation)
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

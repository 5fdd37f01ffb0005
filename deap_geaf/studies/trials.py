"""Trials on a network with several behaviors: evolution, and the paper's controls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from deap_geaf import behaviors
from deap_geaf.algorithms import records_of, seeded
from deap_geaf.behaviors import EpisodeEvaluator, Evaluator, Networks, Settings, Task, Vector
from deap_geaf.behaviors.answers import TIE
from deap_geaf.behaviors.descent import with_weights
from deap_geaf.behaviors.spaces import DirectSpace
from deap_geaf.behaviors.spaces.vectors import normal
from deap_geaf.studies.study import Outcome

#: Tasks, or a function that makes them for a seed.
Tasks = Sequence[Task] | Callable[[int], Sequence[Task]]

_LOGGED = ("fitness_best", "fitness_mean", "accuracy", "returns", "species", "seconds")
_STEPS_BETWEEN_CHECKS = 10


@dataclass(frozen=True)
class Evolve:
    """A search. Its outcome has ``solved``, ``generation``, ``accuracy``, ``hidden`` and more."""

    tasks: Tasks
    settings: Settings

    def __call__(self, seed: int) -> Outcome:
        return outcome_of(behaviors.search(self.evaluator(seed), seed=seed))

    def evaluator(self, seed: int) -> Any:
        tasks = self.tasks(seed) if callable(self.tasks) else self.tasks
        if any(task.environment for task in tasks):
            return EpisodeEvaluator(tasks, self.settings, jobs=1)  # a study shares out the cores
        return Evaluator(tasks, self.settings)


@dataclass(frozen=True)
class Adam(Evolve):
    """Gradient descent on one directly encoded network. ``generation`` counts its steps."""

    rate: float = 0.01
    steps: int = 2000

    def __call__(self, seed: int) -> Outcome:
        evaluator, history = self.evaluator(seed), []
        with seeded(seed):
            start = evaluator.toolbox().individual()
        rounds = evaluator.descent(_STEPS_BETWEEN_CHECKS, rate=self.rate, decay=0).rounds(start)
        for done, weights in enumerate(islice(rounds, self.steps // _STEPS_BETWEEN_CHECKS), 1):
            accuracy = evaluator.scores(with_weights(start, weights))
            history.append({"gen": done * _STEPS_BETWEEN_CHECKS, "accuracy": accuracy})
            if solved := evaluator.grading.solves(accuracy.values()):
                break
        return {
            "solved": solved,
            "generation": history[-1]["gen"],
            "accuracy": accuracy,
            "history": history,
        }


@dataclass(frozen=True)
class Frozen(Evolve):
    """Evolve without the first task, then try it on the frozen winner, or retrain from that."""

    retrain: bool = False

    def __call__(self, seed: int) -> Outcome:
        evaluator = self.evaluator(seed)
        first = behaviors.search(Evaluator(evaluator.tasks[1:], self.settings), seed=seed)
        if not self.retrain:
            accuracy = evaluator.scores(first.best)
            solved = evaluator.grading.solves([accuracy[evaluator.tasks[0].name]])
            return outcome_of(first) | {"solved": solved, "accuracy": accuracy}
        toolbox = behaviors.make_toolbox(evaluator)
        del first.best.fitness.values
        size = range(self.settings.population)
        toolbox.register(
            "population", lambda: [toolbox.mutate(toolbox.clone(first.best))[0] for _ in size]
        )
        return outcome_of(behaviors.search(evaluator, toolbox, seed=seed))


@dataclass(frozen=True)
class Rescored(Evolve):
    """A search on Boolean tasks whose outputs are read in another way.

    With ``blend``, each task's output takes that share from the mean over all tasks. With
    ``sequential``, the network is run once for each task, and only that task's output is read.
    """

    blend: float = 0.0
    sequential: bool = False

    def evaluator(self, seed: int) -> Evaluator:
        tasks = super().evaluator(seed).tasks
        truth = np.array([task.targets for task in tasks])

        def accuracy(networks: Networks) -> np.ndarray:
            if self.sequential:
                y = np.stack([networks(t.inputs)[:, i, :, 0] for i, t in enumerate(tasks)], axis=1)
            else:
                y = networks(tasks[0].inputs)[..., 0]
            y = (1 - self.blend) * y + self.blend * y.mean(axis=1, keepdims=True)
            return ((y > 0.5 + TIE / 4) == truth).mean(axis=2)

        settings = replace(self.settings, threshold=self.settings.threshold or 1.0, loss=None)
        return Evaluator(tasks, settings, fitness=accuracy)


@dataclass(frozen=True)
class SharedNoise(Evolve):
    """Direct evolution with the authors' slip: all of a child's tensors get the same noise."""

    def __call__(self, seed: int) -> Outcome:
        evaluator = self.evaluator(seed)
        toolbox = behaviors.make_toolbox(evaluator)
        assert isinstance(evaluator.encoding, DirectSpace)
        prefixes = np.concatenate([np.arange(size) for size in evaluator.encoding.sizes])

        def mutate(vector: Vector) -> tuple[Vector]:
            vector.values += vector.step * normal(prefixes.max() + 1)[prefixes]
            return (vector,)

        toolbox.register("mutate", mutate)
        return outcome_of(behaviors.search(evaluator, toolbox, seed=seed))


def outcome_of(result: behaviors.Result[behaviors.Model]) -> Outcome:
    """A search's result as a study's outcome."""
    records = records_of(result.logbook)
    return {
        "solved": result.solved,
        "generation": result.generation,
        "stopped_by": result.logbook.stopped_by,
        "returns" if result.model.tasks[0].interface else "accuracy": result.scores,
        "fitness": result.best_fitness,
        "hidden": result.model.hidden,
        "seconds": sum(record["seconds"] for record in records),
        "history": [{key: record[key] for key in _LOGGED if key in record} for record in records],
    }

"""From the best individual to a model."""

from __future__ import annotations  # some are imported only for the type checker

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from deap import tools

from deap_geaf.algorithms import selTruncation
from deap_geaf.behaviors.task_model import TaskModel
from deap_geaf.errors import InputError
from deap_geaf.searching import Delivered

if TYPE_CHECKING:
    from deap_geaf.behaviors.evaluator import Evaluator


class _Best(tools.HallOfFame):
    """(μ, λ) and restarts may lose their best. DEAP would compare each individual in Python."""

    def update(self, population: Sequence[Any]) -> None:
        super().update(heapq.nlargest(1, population, key=attrgetter("fitness.wvalues")))


@dataclass(frozen=True)
class Champion:
    """Delivers the best there was, unless only the last population's best solves the tasks."""

    evaluator: Evaluator

    def halloffame(self) -> tools.HallOfFame:
        return _Best(1, lambda one, other: one.fitness == other.fitness)

    def work(self, best: Sequence[Any]) -> float:
        return 0

    def __call__(self, best: Sequence[Any], population: Sequence[Any] = ()) -> Delivered[TaskModel]:
        evaluator = self.evaluator
        if not best:
            raise InputError(f"every network failed: {evaluator.scoring.failure}")
        ranked = selTruncation([*best[:1], *selTruncation(population, 1)], 2)
        champion = next(filter(evaluator.is_solved, ranked), ranked[0])
        scores = evaluator.scores(champion)
        solved = evaluator.grading.solves(scores.values())
        return Delivered(
            model=evaluator.model(champion), best=champion, scores=scores, solved=solved
        )

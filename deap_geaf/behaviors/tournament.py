"""The champion of a search on episodes, where a generation's best is partly luck."""

from __future__ import annotations  # some are imported only for the type checker

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from deap import base, tools

from deap_geaf.algorithms import selTruncation
from deap_geaf.algorithms.loop import Evaluate
from deap_geaf.behaviors.task_model import TaskModel
from deap_geaf.behaviors.tasks.seeds import VALIDATION
from deap_geaf.errors import InputError
from deap_geaf.fitness import details_of, has_failed
from deap_geaf.searching import Delivered

if TYPE_CHECKING:
    from deap_geaf.behaviors.episode_evaluator import EpisodeEvaluator

#: Episodes of training for each one of a contest.
_TRAINING_RATIO = 3


@dataclass(frozen=True)
class Tournament:
    """Every few generations, contenders meet the champion on one large, fixed set of episodes."""

    evaluator: EpisodeEvaluator
    toolbox: base.Toolbox

    def halloffame(self) -> tools.HallOfFame:
        return _Throne(self)

    def work(self, best: Sequence[Any]) -> float:
        """In episodes: the champion and two contenders are judged, and the winner once more."""
        return 4 * sum(self.evaluator.judging)

    def __call__(self, best: Sequence[Any], population: Sequence[Any] = ()) -> Delivered[TaskModel]:
        evaluator = self.evaluator
        ranked = self.ranked(self.judged([*best[:1], *_contenders(population)]))
        returns = evaluator.scores(ranked[0]) if ranked else {}
        if not ranked or not all(map(math.isfinite, returns.values())):
            raise InputError("every network failed: its outputs or its rewards were not finite")
        model, solved = evaluator.model(ranked[0]), evaluator.solves(returns)
        return Delivered(model=model, best=ranked[0], scores=returns, solved=solved)

    @property
    def is_due(self) -> bool:
        evaluator = self.evaluator
        training = evaluator.settings.population * sum(evaluator.training)
        interval = math.ceil(_TRAINING_RATIO * 2 * sum(evaluator.judging) / training)
        return evaluator.generation % interval == 0

    def judged(self, individuals: Sequence[Any]) -> list[Any]:
        """Copies with the fitness of the contest."""
        copies = [self.toolbox.clone(individual) for individual in individuals]
        with self.evaluator.judging_from(VALIDATION):
            Evaluate(self.toolbox)(copies)
            for copy in copies:  # a fitness of DEAP's own keeps no details
                copy.fitness.details = self.evaluator.details(copy)
        return copies

    @staticmethod
    def ranked(individuals: Sequence[Any]) -> list[Any]:
        """Those that have not failed, the best first. Reaching all thresholds comes before all."""
        sound = [individual for individual in individuals if not has_failed(individual)]
        return sorted(
            sound, key=lambda one: (one.fitness.details["assured"], one.fitness), reverse=True
        )


class _Throne(tools.HallOfFame):
    """A hall of fame of one. Its detail ``crowned`` is the generation of the last notable gain."""

    def __init__(self, tournament: Tournament) -> None:
        super().__init__(1)
        self._tournament = tournament

    def update(self, population: Sequence[Any]) -> None:
        tournament = self._tournament
        if not population or (len(self) and not tournament.is_due):
            return
        ranked = tournament.ranked([*self, *tournament.judged(_contenders(population))])
        if not ranked or (len(self) and ranked[0] is self[0]):
            return
        winner, before = ranked[0], details_of(self[0]) if len(self) else {}
        level = winner.fitness.wvalues[0]
        mark = {"crowned": tournament.evaluator.generation, "level": level}
        if level < before.get("level", -math.inf) + winner.fitness.details["notable"]:
            mark = {name: before[name] for name in mark}
        self.clear()
        self.insert(winner)
        self[0].fitness.details = {**details_of(winner), **mark}


def _contenders(population: Sequence[Any]) -> list[Any]:
    """The best, and the first: the centre of CMA-ES, or the best of the generation before."""
    return [*{id(one): one for one in (*population[:1], *selTruncation(population, 1))}.values()]

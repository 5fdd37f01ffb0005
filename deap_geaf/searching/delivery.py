"""The part that turns a search's best individuals into a model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from deap import tools

from deap_geaf.errors import InputError
from deap_geaf.searching.model import Model


class FrontPoint(tuple[Any, ...]):
    """Each objective's value, and then the model: ``(score, size, model)`` for two."""

    score = property(lambda point: point[0])
    size = property(lambda point: point[1])
    model = property(lambda point: point[-1])


@dataclass(frozen=True, kw_only=True)
class Delivered[M: Model]:
    """A model, and what is known of it.

    Attributes:
        model: What to predict with, and to save.
        best: The fittest individual.
        scores: Each task's score, by the model.
        solved: Whether all of those reach the threshold.
        finalists: The networks that were scored again, each with its assessment.
        baselines: Models of published methods that were trained as it was, by their names.
        front: With several objectives, the models that no other beats in all of them, from the
            worst first objective to the best.
        training_steps: Optimiser steps really run, over all networks.
    """

    model: M
    best: Any
    scores: Mapping[str, float] = field(default_factory=dict)
    solved: bool = False
    finalists: Sequence[Any] = ()
    baselines: Mapping[str, M] = field(default_factory=dict)
    front: Sequence[FrontPoint] = ()
    training_steps: int = 0


class Delivery[M: Model](Protocol):
    """From the best individuals, the fittest first, to a model."""

    def halloffame(self) -> tools.HallOfFame:
        """An empty one, which will keep what the delivery needs."""

    def work(self, best: Sequence[Any]) -> float:
        """What delivering these would take, in the unit of the evaluations' count of ``work``."""

    def __call__(self, best: Sequence[Any], population: Sequence[Any] = ()) -> Delivered[M]:
        """The model. If there is none, an ``InputError`` says why."""


@dataclass(frozen=True)
class Front[M: Model]:
    """Delivers as ``winner`` does, and each point of the Pareto front as ``single`` does."""

    winner: Delivery[M]
    single: Delivery[M]

    def halloffame(self) -> tools.HallOfFame:
        return tools.ParetoFront(self.winner.halloffame().similar)

    def work(self, best: Sequence[Any]) -> float:
        return self.winner.work(best) + sum(self.single.work([point]) for point in best)

    def __call__(self, best: Sequence[Any], population: Sequence[Any] = ()) -> Delivered[M]:
        delivered = self.winner(best, population)
        front, steps = [], delivered.training_steps
        for individual in reversed(best):
            with suppress(InputError):  # its training on all rows may fail
                point = self.single([individual])
                values = (round(v) if v.is_integer() else v for v in individual.fitness.values)
                front.append(FrontPoint((*values, point.model)))
                steps += point.training_steps
        return replace(delivered, front=front, training_steps=steps)

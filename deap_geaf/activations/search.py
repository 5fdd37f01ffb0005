"""A whole search: evolve, re-rank the finalists, and train the model."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from deap import tools

from deap_geaf.activations.evaluator import Evaluator
from deap_geaf.activations.finalists import Finalist, entrants, rerank
from deap_geaf.activations.fitting import fit_model, plan
from deap_geaf.activations.model import Model
from deap_geaf.activations.network import Network
from deap_geaf.activations.toolbox import make_toolbox
from deap_geaf.algorithms import Checkpoint, Progress, Stop, seeded
from deap_geaf.algorithms.loop import Callback
from deap_geaf.algorithms.stopping import StoppingRule
from deap_geaf.errors import InputError, check_range

_REMEMBERED = 40


class FrontPoint(NamedTuple):
    """A model that no other beats in both score and size."""

    score: float
    size: int
    model: Model


@dataclass(frozen=True)
class Result:
    """What a search found."""

    model: Model
    logbook: tools.Logbook
    #: The best fitness of the search. It was selected for, so it overstates the model's score.
    best_fitness: float
    finalists: list[Finalist]
    #: With a second objective, the front from the smallest model to the best.
    front: list[FrontPoint]
    #: Optimiser steps really run, over all networks.
    training_steps: int
    seconds: float


def search(
    evaluator: Evaluator,
    toolbox: Any = None,
    *,
    time_limit: float | None = None,
    callbacks: Iterable[Callback] = (),
    stop: Iterable[StoppingRule] = (),
    checkpoint: Checkpoint | None = None,
) -> Result:
    """Run the evaluator's settings from its seed, leaving the state of ``random`` as it was.

    Args:
        evaluator: The data, the settings and the seed.
        toolbox: By default ``make_toolbox(evaluator)``.
        time_limit: Seconds, including the finalists and the model. It chooses the last
            generation and nothing else; generation 0 always runs.
        callbacks: Called after every generation, as in ``algorithms.evolve``.
        stop: Further stopping rules.
        checkpoint: Where the search is saved and resumed.
    """
    toolbox = toolbox or make_toolbox(evaluator)
    genome = evaluator.genome

    def same(one: Any, other: Any) -> bool:
        return one.fitness == other.fitness and genome.decode(one) == genome.decode(other)

    best = (
        tools.ParetoFront(same) if genome.settings.against else tools.HallOfFame(_REMEMBERED, same)
    )
    rules = [*stop] if time_limit is None else [*stop, _Deadline(time_limit, evaluator)]
    with seeded(evaluator.seed):
        _, logbook = toolbox.evolve(
            toolbox.population(),
            halloffame=best,
            verbose=False,
            callbacks=callbacks,
            stop=rules,
            checkpoint=checkpoint,
        )

    started = time.perf_counter()
    model, finalists = deliver(best, evaluator)
    front = []
    for individual in reversed(best) if genome.settings.against else ():
        score, size = individual.fitness.values
        if point := fit_model(_networks([individual], evaluator)[0], evaluator):
            front.append(FrontPoint(score, int(size), point))
    seconds = sum(logbook.select("seconds")) + time.perf_counter() - started
    steps = evaluator.totals["training_steps"]
    return Result(model, logbook, best[0].fitness.values[0], finalists, front, steps, seconds)


def deliver(best: Iterable[Any], evaluator: Evaluator) -> tuple[Model, list[Finalist]]:
    """Re-rank a hall of fame beside the standard activations, and train the winner on all rows."""
    ranked = _networks(best, evaluator)
    finalists = rerank(entrants(ranked, evaluator), evaluator)
    evaluator.counts["training_steps"] += sum(finalist.assessment.steps for finalist in finalists)
    for network in [finalist.network for finalist in finalists] + ranked:
        if model := fit_model(network, evaluator):
            return model, finalists
    raise InputError(
        "every network failed: its activations did not map, or were not finite on these inputs; "
        "check the grammar, or try more individuals"
    )


def _networks(individuals: Iterable[Any], evaluator: Evaluator) -> list[Network]:
    return list(dict.fromkeys(filter(None, map(evaluator.genome.decode, individuals))))


class _Deadline:
    """Stops while there is still time for the finalists and the model, at the pace so far."""

    def __init__(self, seconds: float, evaluator: Evaluator) -> None:
        check_range("time_limit", seconds, 0)
        self._seconds, self._evaluator = seconds, evaluator

    def __call__(self, progress: Progress) -> str | None:
        evaluator, reserve = self._evaluator, 0.0
        if ranked := _networks(progress.halloffame, evaluator):
            work = sum(map(evaluator.cost, entrants(ranked, evaluator)))
            for network in ranked if evaluator.genome.settings.against else ranked[:1]:
                final, count = plan(network, evaluator)
                work += count * final.work(*evaluator.data.shape, len(evaluator.data))
            reserve = work * progress.seconds / evaluator.totals["work"]
        return Stop(seconds=max(self._seconds - reserve, 0))(progress)

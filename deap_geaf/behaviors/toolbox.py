"""A ready DEAP toolbox for behaviors, with the step that suits the genome and the objectives."""

from __future__ import annotations  # some are imported only for the type checker

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from deap import base, tools

from deap_geaf.algorithms import Progress, eaMuLambda, eaSpeciated, selTruncation
from deap_geaf.algorithms.individuals import new_population
from deap_geaf.algorithms.loop import Outcome
from deap_geaf.behaviors.spaces.task_operators import compose
from deap_geaf.fitness import clone

if TYPE_CHECKING:
    from deap_geaf.behaviors.evaluator import Evaluator

Algorithm = Callable[..., Outcome]
#: What the user has registered over ours, which a step must then use.
Aliases = Mapping[str, Any]

_CXPB = 0.2


def make_toolbox(evaluator: Evaluator) -> base.Toolbox:
    """The individual and the operators that the evaluator's tasks and settings ask for.

    Besides DEAP's usual aliases it has ``population()``, and ``evolve(population)``, the
    algorithm with its rates bound. Register over any of them to change the search.
    """
    settings, genome, weights = evaluator.settings, evaluator.genome, evaluator.weights
    toolbox = base.Toolbox()
    evaluator.encoding.register(toolbox, weights)
    if genome.evolving:
        toolbox = compose(toolbox, genome, weights, by_task=settings.task_crossover)
    toolbox.register("clone", clone)
    evaluator.register(toolbox)
    select = partial(tools.selNSGA2, nd="log") if evaluator.has_front else selTruncation
    toolbox.register("select", select)
    toolbox.register("population", new_population, toolbox, n=settings.population)
    toolbox.register("evolve", _evolve, toolbox, evaluator, dict(vars(toolbox)))
    return toolbox


def _evolve(
    toolbox: base.Toolbox,
    evaluator: Evaluator,
    ours: Aliases,
    population: list[Any],
    **options: Any,
) -> Outcome:
    replaced = {name: one for name, one in vars(toolbox).items() if one is not ours.get(name)}
    step = _front if evaluator.has_front else _STEPS[evaluator.settings.encoding]
    options = {"ngen": evaluator.settings.generations, **options}
    return step(evaluator, replaced)(population, toolbox, **options)


def _speciated(evaluator: Evaluator, replaced: Aliases) -> Algorithm:
    # Evolving tasks gain from many parents to take genes from; fixed ones from few good CPPNs.
    cxpb, survival = (1.0, 0.2) if evaluator.genome.evolving else (0.5, 0.08)
    rates = {"cxpb": cxpb, "mutpb": 1.0, "survival": survival, **evaluator.settings.speciation}
    return partial(eaSpeciated, **rates, select=replaced.get("select"), restart=_Stalled(evaluator))


def _mu_lambda(evaluator: Evaluator, replaced: Aliases) -> Algorithm:
    settings = evaluator.settings
    has_use_for_mating = "mate" in replaced or (evaluator.genome.evolving and not evaluator.trainer)
    cxpb = _CXPB if has_use_for_mating else 0.0
    return partial(
        eaMuLambda,
        mu=max(round(settings.parents * settings.population), 2),
        lambda_=settings.population,
        cxpb=cxpb,
        mutpb=1 - cxpb,
        plus=settings.plus,
        restart=_Stalled(evaluator),
    )


def _front(evaluator: Evaluator, replaced: Aliases) -> Algorithm:
    size = evaluator.settings.population
    return partial(eaMuLambda, mu=size, lambda_=size, cxpb=_CXPB, mutpb=1 - _CXPB)


_STEPS = {"substrate": _speciated, "direct": _mu_lambda}


class _Stalled:
    """A population that has settled on some of the tasks seldom wins the others later."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        #: The best one's sum of scores, or other objective, in each generation since a start.
        self._sums: list[float] = []

    def __call__(self, progress: Progress) -> bool:
        evaluator, patience = self._evaluator, self._evaluator.settings.patience
        if not patience:
            return False
        (best,) = selTruncation(progress.population, 1)
        if evaluator.objectives.measures[0] in ("score", "closeness"):
            self._sums.append(evaluator.grading.sign * sum(evaluator.details(best)["scores"]))
        else:
            self._sums.append(best.fitness.wvalues[0])
        earlier, recent = self._sums[:-patience], self._sums[-patience:]
        if earlier and max(recent) <= max(earlier):
            self._sums = []
        return not self._sums

    def dump_state(self) -> list[float]:
        return self._sums

    def load_state(self, state: list[float]) -> None:
        self._sums = state

"""A ready DEAP toolbox for behaviors, with the step that suits the genome and the objectives."""

from __future__ import annotations  # some are imported only for the type checker

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from deap import base, tools

from deap_geaf.algorithms import eaMuLambda, eaSpeciated, selTruncation
from deap_geaf.algorithms.individuals import new_population
from deap_geaf.algorithms.loop import Outcome
from deap_geaf.behaviors.spaces.task_operators import compose
from deap_geaf.behaviors.strategy import eaCMA, with_plain_genes
from deap_geaf.errors import InputError
from deap_geaf.fitness import clone

if TYPE_CHECKING:
    from deap_geaf.behaviors.assembly import Assembly

Algorithm = Callable[..., Outcome]
#: What the user has registered over ours, which a step must then use.
Aliases = Mapping[str, Any]

_CXPB = 0.2


def make_toolbox(evaluator: Assembly) -> base.Toolbox:
    """The individual and the operators that the evaluator's tasks and settings ask for.

    Besides DEAP's usual aliases it has ``population()``, and ``evolve(population)``, the
    algorithm with its rates bound. Register over any of them to change the search.
    """
    settings, genome, weights = evaluator.settings, evaluator.genome, evaluator.weights
    toolbox = base.Toolbox()
    evaluator.encoding.register(toolbox, weights)
    if genome.evolving:
        toolbox = compose(toolbox, genome, weights, by_task=settings.task_crossover)
    if genome.evolving and _step_of(evaluator) is _cma:
        toolbox.register("individual", with_plain_genes, toolbox.individual, genome)
    toolbox.register("clone", clone)
    evaluator.register(toolbox)
    select = partial(tools.selNSGA2, nd="log") if evaluator.has_front else selTruncation
    toolbox.register("select", select)
    toolbox.register("population", new_population, toolbox, n=settings.population)
    toolbox.register("evolve", _evolve, toolbox, evaluator, dict(vars(toolbox)))
    return toolbox


def _evolve(
    toolbox: base.Toolbox,
    evaluator: Assembly,
    ours: Aliases,
    population: list[Any],
    **options: Any,
) -> Outcome:
    replaced = {name: one for name, one in vars(toolbox).items() if one is not ours.get(name)}
    options = {"ngen": evaluator.settings.generations, **options}
    return _step_of(evaluator)(evaluator, replaced)(population, toolbox, **options)


def _step_of(evaluator: Assembly) -> Callable[[Assembly, Aliases], Algorithm]:
    settings = evaluator.settings
    name = settings.strategy if settings.genome == "direct" else settings.genome
    return _front if evaluator.has_front else _STEPS[name]


def _speciated(evaluator: Assembly, replaced: Aliases) -> Algorithm:
    # Evolving tasks gain from many parents to take genes from; fixed ones from few good CPPNs.
    cxpb, survival = (1.0, 0.2) if evaluator.genome.evolving else (0.5, 0.08)
    rates = {"cxpb": cxpb, "mutpb": 1.0, "survival": survival, **evaluator.settings.speciation}
    return partial(
        eaSpeciated, **rates, select=replaced.get("select"), restart=evaluator.restart_rule()
    )


def _mu_lambda(evaluator: Assembly, replaced: Aliases) -> Algorithm:
    settings = evaluator.settings
    has_use_for_mating = "mate" in replaced or (
        evaluator.genome.evolving and not settings.gradient_steps
    )
    cxpb = _CXPB if has_use_for_mating else 0.0
    return partial(
        eaMuLambda,
        mu=max(round(settings.parents * settings.population), 2),
        lambda_=settings.population,
        cxpb=cxpb,
        mutpb=1 - cxpb,
        plus=settings.plus,
        restart=evaluator.restart_rule(),
    )


def _front(evaluator: Assembly, replaced: Aliases) -> Algorithm:
    size = evaluator.settings.population
    return partial(eaMuLambda, mu=size, lambda_=size, cxpb=_CXPB, mutpb=1 - _CXPB)


def _cma(evaluator: Assembly, replaced: Aliases) -> Algorithm:
    if unused := sorted(replaced.keys() & {"mate", "mutate", "select"}):
        raise InputError(f"CMA-ES has no use for {unused[0]}; choose strategy='truncation'")
    return partial(
        eaCMA,
        genome=evaluator.genome,
        step=evaluator.settings.step,
        restart=evaluator.restart_rule(),
    )


_STEPS = {
    "substrate": _speciated,
    "neat": _speciated,
    "truncation": _mu_lambda,
    "cma": _cma,
    "waves": _cma,
}

"""A ready DEAP toolbox for behaviors."""

from functools import partial

from deap import base, tools

from deap_geaf.algorithms import Progress, eaMuLambda, eaSpeciated, selTruncation
from deap_geaf.behaviors.evaluator import Evaluator
from deap_geaf.behaviors.operators import compose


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
    if settings.gradient_steps:
        from deap_geaf.behaviors.descent import mutDescend

        toolbox.register("mutate", mutDescend, mutate=toolbox.mutate, evaluator=evaluator)
    evaluator.register(toolbox)
    toolbox.register("select", selTruncation)
    toolbox.register(
        "population", tools.initRepeat, list, toolbox.individual, n=settings.population
    )

    shared = {"toolbox": toolbox, "ngen": settings.generations}
    if settings.patience:
        shared["restart"] = partial(_has_stalled, patience=settings.patience)
    if settings.encoding == "substrate":
        # Evolving tasks gain from many parents to take genes from; fixed ones from few good CPPNs.
        cxpb, survival = (1.0, 0.2) if genome.evolving else (0.5, 0.08)
        rates = {"cxpb": cxpb, "mutpb": 1.0, "survival": survival, **settings.speciation}
        toolbox.register("evolve", eaSpeciated, **rates, **shared)
    else:
        cxpb = 0.2 if genome.evolving and not settings.gradient_steps else 0.0
        sizes = {
            "mu": max(round(settings.parents * settings.population), 2),
            "lambda_": settings.population,
        }
        rates = {"cxpb": cxpb, "mutpb": 1 - cxpb, "plus": settings.plus}
        toolbox.register("evolve", eaMuLambda, **sizes, **rates, **shared)
    return toolbox


def _has_stalled(progress: Progress, patience: int) -> bool:
    """A population that has settled on some of the tasks seldom wins the others later."""
    scores = []
    for record in reversed(progress.history):
        scores.append(sum(record["accuracy"].values()))
        if "restarted" in record:
            break
    return len(scores) > patience and max(scores[:patience]) <= max(scores[patience:])

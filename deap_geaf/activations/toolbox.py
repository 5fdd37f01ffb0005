"""A ready DEAP toolbox for the activation search."""

from functools import partial
from itertools import islice
from typing import Any

from deap import base, tools

from deap_geaf import ge
from deap_geaf.activations import operators
from deap_geaf.activations.genome import Genome
from deap_geaf.algorithms import CachedEvaluator, Rung, eaElitist, eaMuLambda

# Of each generation's offspring, one in this many is scored in full.
_PROMOTED = 4
# The parents are one in this many of the offspring.
_PARENTS = 3


def make_toolbox(evaluator: Any) -> base.Toolbox:
    """The operators that the evaluator's settings ask for.

    Besides DEAP's usual aliases it has ``population()``, and ``evolve(population)``, the
    algorithm with its rates bound. Register over any of them to change the search.
    """
    genome: Genome = evaluator.genome
    settings = genome.settings
    toolbox = base.Toolbox()
    evaluator.register(toolbox)
    container = partial(ge.Individual, weights=evaluator.weights)
    rates = {"cxpb": settings.cxpb, "mutpb": settings.mutpb, "ngen": settings.generations}

    if settings.algorithm == "paper":
        toolbox.register("individual", ge.initRandom, container, genome.length, settings.max_codon)
        toolbox.register(
            "population", tools.initRepeat, list, toolbox.individual, n=settings.population
        )
        toolbox.register("mate", ge.cxOnePoint)
        toolbox.register("mutate", ge.mutOneCodon, max_codon=settings.max_codon)
        toolbox.register("select", ge.selPairedTournament)
        toolbox.register("evolve", eaElitist, toolbox=toolbox, **rates)
        return toolbox

    parents = max(settings.population // _PARENTS, 2)
    toolbox.register("individual", operators.initNetwork, container, genome)
    toolbox.register("population", _first_population, toolbox, genome, n=parents)
    toolbox.register("mate", operators.cxGenes, genome=genome)
    toolbox.register("mutate", operators.mutNetwork, genome=genome)
    select = tools.selNSGA2 if settings.against else tools.selBest
    toolbox.register("select", operators.selDistinct, genome=genome, select=select)
    if settings.algorithm == "random":
        toolbox.register("mutate", lambda _: (toolbox.individual(),))
        rates |= {"cxpb": 0.0, "mutpb": 1.0}
    rungs: list[CachedEvaluator] = evaluator.rungs
    race = [Rung(rung, max(settings.population // _PROMOTED, 1)) for rung in rungs]
    toolbox.register(
        "evolve",
        eaMuLambda,
        toolbox=toolbox,
        mu=parents,
        lambda_=settings.population,
        race=race,
        **rates,
    )
    return toolbox


def _first_population(toolbox: Any, genome: Genome, n: int) -> list[Any]:
    population = list(islice(operators.starting_points(toolbox.individual, genome), n))
    return population + [toolbox.individual() for _ in range(n - len(population))]

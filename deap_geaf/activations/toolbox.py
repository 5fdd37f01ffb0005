"""A ready DEAP toolbox for the activation search, with the step that the settings name."""

from __future__ import annotations  # some are imported only for the type checker

from functools import partial
from typing import TYPE_CHECKING, Any

from deap import base, tools

from deap_geaf import ge
from deap_geaf.activations import operators
from deap_geaf.activations.portfolio import portfolio
from deap_geaf.activations.space import Genome
from deap_geaf.algorithms import Rung, eaElitist, eaMuLambda
from deap_geaf.algorithms.individuals import new_population
from deap_geaf.algorithms.loop import Outcome

if TYPE_CHECKING:
    from deap_geaf.activations.evaluator import Evaluator

# Of each generation's offspring, one in this many is scored in full.
_PROMOTED = 4
# The parents are one in this many of the offspring.
_PARENTS = 3


def make_toolbox(evaluator: Evaluator) -> base.Toolbox:
    """The operators that the evaluator's settings ask for.

    Besides DEAP's usual aliases it has ``population()``, and ``evolve(population)``, the
    algorithm with its rates bound. Register over any of them to change the search.
    """
    toolbox, settings = base.Toolbox(), evaluator.settings
    evaluator.register(toolbox)
    rates = {"cxpb": settings.cxpb, "mutpb": settings.mutpb, "ngen": settings.last_generation}
    _STEPS[settings.algorithm](toolbox, evaluator, rates)
    return toolbox


def _elitist(toolbox: base.Toolbox, evaluator: Evaluator, rates: dict[str, float]) -> None:
    settings, length = evaluator.settings, evaluator.genome.length
    container = partial(ge.Individual, weights=evaluator.weights)
    toolbox.register("individual", ge.initRandom, container, length, settings.max_codon)
    toolbox.register("population", new_population, toolbox, n=settings.population)
    toolbox.register("mate", ge.cxOnePoint)
    toolbox.register("mutate", ge.mutOneCodon, max_codon=settings.max_codon)
    toolbox.register("select", ge.selPairedTournament)
    toolbox.register("evolve", eaElitist, toolbox=toolbox, **rates)


def _race(toolbox: base.Toolbox, evaluator: Evaluator, rates: dict[str, float]) -> None:
    genome, size = evaluator.genome, evaluator.settings.population
    parents = max(size // _PARENTS, 2)
    container = partial(ge.Individual, weights=evaluator.weights)
    toolbox.register("individual", operators.initNetwork, container, genome)
    first = max(min(size, len(portfolio(genome))), parents)
    toolbox.register("population", _first_population, toolbox, genome, n=first)
    toolbox.register("mate", operators.cxGenes, genome=genome)
    toolbox.register("mutate", operators.mutNetwork, genome=genome)
    select = tools.selNSGA2 if len(evaluator.weights) > 1 else tools.selBest
    toolbox.register("select", operators.selDistinct, genome=genome, select=select)
    toolbox.register("evolve", _raced, toolbox, evaluator, mu=parents, lambda_=size, **rates)


def _raced(
    toolbox: base.Toolbox, evaluator: Evaluator, population: list[Any], **options: Any
) -> Outcome:
    rungs = evaluator.rungs if evaluator.evaluates_for(toolbox) else []
    race = [Rung(rung, max(options["lambda_"] // _PROMOTED, 1)) for rung in rungs]
    return eaMuLambda(
        population, toolbox, **{"race": race, "stop": evaluator.reason_to_stop, **options}
    )


def _random(toolbox: base.Toolbox, evaluator: Evaluator, rates: dict[str, float]) -> None:
    _race(toolbox, evaluator, rates | {"cxpb": 0.0, "mutpb": 1.0})
    toolbox.register("mutate", lambda _: (toolbox.individual(),))


_STEPS = {"race": _race, "paper": _elitist, "random": _random}


def _first_population(toolbox: base.Toolbox, genome: Genome, n: int) -> list[Any]:
    """The portfolio's networks that this space has, and then random ones."""
    starts = portfolio(genome)
    individuals = (operators.initStart(toolbox.individual, genome, start) for start in starts)
    distinct = {genome.decode(individual): individual for individual in individuals}
    population = [individual for network, individual in distinct.items() if network][:n]
    return population + new_population(toolbox, n - len(population))

"""The GEAF paper's generational algorithm."""

from typing import Any, Unpack

from deap import base, tools

from deap_geaf.algorithms.loop import Evaluate, Options, Outcome, evolve
from deap_geaf.algorithms.selection import selFailedLast
from deap_geaf.algorithms.variation import mate_and_mutate
from deap_geaf.errors import check_range, check_shares
from deap_geaf.fitness import has_failed


def eaElitist(
    population: list[Any],
    toolbox: base.Toolbox,
    cxpb: float,
    mutpb: float,
    ngen: int,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
    *,
    elites: int = 1,
    **options: Unpack[Options],
) -> Outcome:
    """DEAP's ``eaSimple``, where the best survive and a failed offspring gives way to its parent.

    The toolbox needs ``select``, ``mate``, ``mutate`` and ``evaluate``. The best ``elites`` pass
    on unchanged. See ``evolve`` for the other arguments and the result.

    Example:
        >>> from deap_geaf import ge
        >>> toolbox = base.Toolbox()
        >>> toolbox.register("evaluate", sum)
        >>> toolbox.register("select", tools.selTournament, tournsize=3)
        >>> toolbox.register("mate", tools.cxTwoPoint)
        >>> toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
        >>> population = [ge.Individual([0] * 10) for _ in range(30)]
        >>> _, logbook = eaElitist(population, toolbox, 0.5, 0.5, ngen=40, verbose=False)
        >>> logbook[-1]["fitness_best"]
        10.0
    """
    check_shares(cxpb=cxpb, mutpb=mutpb)
    check_range("elites", elites, 0, max(len(population), 1))

    def step(population: list[Any], evaluate: Evaluate) -> list[Any]:
        parents = selFailedLast(population, len(population) - elites, toolbox.select)
        offspring = mate_and_mutate(parents, toolbox, cxpb, mutpb)
        evaluate(offspring)
        return tools.selBest(population, elites) + [
            toolbox.clone(parent) if has_failed(child) and not has_failed(parent) else child
            for parent, child in zip(parents, offspring, strict=True)
        ]

    facts = {"algorithm": "eaElitist", "cxpb": cxpb, "mutpb": mutpb, "elites": elites}
    return evolve(
        population, toolbox, step, ngen, stats, halloffame, verbose, algorithm=facts, **options
    )

"""(μ + λ) and (μ, λ) on the shared loop, with racing."""

import heapq
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, Unpack

from deap import base, tools

from deap_geaf.algorithms.loop import Evaluate, Options, Outcome, evolve
from deap_geaf.algorithms.selection import selFailedLast
from deap_geaf.algorithms.variation import mate_or_mutate
from deap_geaf.errors import check_range, check_shares


class Rung(NamedTuple):
    """A cheap stand-in for ``toolbox.evaluate``, and how many offspring it lets through."""

    evaluate: Callable[[Any], Sequence[float]]
    keep: int


def eaMuLambda(
    population: list[Any],
    toolbox: base.Toolbox,
    mu: int,
    lambda_: int,
    cxpb: float,
    mutpb: float,
    ngen: int,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
    *,
    plus: bool = True,
    race: Sequence[Rung] = (),
    **options: Unpack[Options],
) -> Outcome:
    """DEAP's ``eaMuPlusLambda``, or with ``plus=False`` its ``eaMuCommaLambda``.

    With ``tools.selNSGA2`` as ``select``, this is NSGA-II. With a ``race``, offspring pass
    its rungs in turn, and only those left are evaluated in full. See ``evolve`` for the other
    arguments and the result.
    """
    check_range("mu", mu, 1, float("inf") if plus else lambda_)
    check_shares(cxpb=cxpb, mutpb=mutpb)
    check_range("cxpb + mutpb", cxpb + mutpb, 0, 1)

    def step(population: list[Any], evaluate: Evaluate) -> list[Any]:
        offspring = [mate_or_mutate(population, toolbox, cxpb, mutpb) for _ in range(lambda_)]
        for rung in race:
            offspring = _promote(offspring, rung, toolbox, evaluate)
        candidates = population + offspring if plus else offspring
        evaluate(candidates)
        return selFailedLast(candidates, mu, toolbox.select)

    facts = {"algorithm": "eaMuLambda", "mu": mu, "lambda": lambda_, "plus": plus}
    facts |= {"cxpb": cxpb, "mutpb": mutpb, "race": [rung.keep for rung in race]}
    return evolve(
        population, toolbox, step, ngen, stats, halloffame, verbose, algorithm=facts, **options
    )


def selTruncation(individuals: Sequence[Any], k: int) -> list[Any]:
    """The best ``k``. Among equals the later wins, so offspring drift across a plateau."""
    return heapq.nlargest(k, individuals[::-1], key=attrgetter("fitness.wvalues"))


def _promote(
    offspring: list[Any], rung: Rung, toolbox: base.Toolbox, evaluate: Evaluate
) -> list[Any]:
    """Rank the new offspring on a rung. Its scores do not stay on as their fitness."""
    known = [child for child in offspring if child.fitness.valid]
    new = evaluate.using(rung.evaluate, offspring)
    promoted = selFailedLast(new, min(rung.keep, len(new)), toolbox.select) if new else []
    for child in new:
        del child.fitness.values
    return known + promoted

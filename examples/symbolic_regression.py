"""Symbolic regression with grammatical evolution and DEAP's own eaSimple."""

import random
from functools import partial
from pathlib import Path

import numpy as np
from deap import algorithms, base, tools

from deap_geaf import ge
from deap_geaf.algorithms import CachedEvaluator
from deap_geaf.expressions import ExpressionError, to_numpy
from deap_geaf.tracking import MLflowLogger

grammar = ge.Grammar.from_file(Path(__file__).with_name("regression.bnf"))
x = np.linspace(-1, 1, 100)
y = x**4 + x**3 + x**2 + x


def squared_error(phenotype):
    try:
        return (np.mean((to_numpy(phenotype)(x) - y) ** 2),)
    except ExpressionError:  # too long; NaN becomes the worst fitness
        return (np.nan,)


toolbox = base.Toolbox()
minimiser = partial(ge.Individual, weights=(-1.0,))
toolbox.register("individual", ge.initSensible, minimiser, grammar, min_depth=2, max_depth=6)
toolbox.register("mate", ge.cxVariableOnePoint, within=grammar)
toolbox.register("mutate", ge.mutCodons, indpb=0.01, within=grammar)
toolbox.register("select", tools.selTournament, tournsize=7)
decode = partial(grammar.phenotype, max_depth=10)
CachedEvaluator(decode, squared_error, weights=(-1.0,)).register(toolbox)

stats = tools.Statistics(lambda individual: individual.fitness.values[0])
stats.register("min", min)

if __name__ == "__main__":
    random.seed(0)
    population, best = [toolbox.individual() for _ in range(500)], tools.HallOfFame(1)
    _, logbook = algorithms.eaSimple(population, toolbox, 0.8, 1.0, 50, stats, best)
    print(grammar.phenotype(best[0]), best[0].fitness.values)
    with MLflowLogger() as logger:
        logger.log_logbook(logbook)
        logger.log_halloffame(best, grammar.phenotype)

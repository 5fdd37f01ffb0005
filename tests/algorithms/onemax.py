import random

from deap import base, tools

from deap_geaf import ge


def count_ones(individual):
    return (sum(individual),)


def make(evaluate=count_ones, weights=(1.0,), seed=0):
    """A population and a toolbox of stock operators."""
    random.seed(seed)
    toolbox = base.Toolbox()
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("evaluate", evaluate)
    return [ge.Individual(ge.initRandom(list, 20, 1), weights) for _ in range(20)], toolbox

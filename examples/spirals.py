"""Two spirals, which a small ReLU network cannot hold, with stock DEAP and a grammar of our own."""

import random

from deap import algorithms, base, creator, tools

from deap_geaf import activations, ge
from deap_geaf.algorithms import batched_map
from deap_geaf.data import hold_out, load_table
from deap_geaf.tracking import MLflowLogger

GRAMMAR = """
<activation> ::= <term> | <term> + <term> | <term> * <term>
<term>       ::= x | <function>(x) | <function>(<number> * x)
<function>   ::= sin | cos | tanh | relu | abs
<number>     ::= 0.5 | 2 | 3
"""

table = load_table("spirals")
X, X_test, y, y_test = hold_out(table.X, table.y, seed=0)
settings = activations.Settings(grammar=GRAMMAR).with_hidden_layers(1)  # two Dense(8) layers
evaluator = activations.Evaluator(activations.Dataset(X, y), settings, seed=0)

creator.create("FitnessMax", base.Fitness, weights=(1.0,))
creator.create("Individual", list, fitness=creator.FitnessMax)

toolbox = base.Toolbox()
toolbox.register("individual", ge.initRandom, creator.Individual, evaluator.genome.length)
toolbox.register("mate", tools.cxTwoPoint)
toolbox.register("mutate", tools.mutUniformInt, low=0, up=255, indpb=0.1)
toolbox.register("select", tools.selTournament, tournsize=3)
toolbox.register("evaluate", evaluator)
toolbox.register("map", batched_map)

stats = tools.Statistics(lambda individual: individual.fitness.values[0])
stats.register("max", max)

random.seed(0)
population, best = [toolbox.individual() for _ in range(40)], tools.HallOfFame(10)
_, logbook = algorithms.eaSimple(population, toolbox, 0.5, 0.5, 10, stats, best)

model, _ = activations.deliver(best, evaluator)
relu = activations.fit_baseline(model, evaluator)
with MLflowLogger() as logger:
    logger.log_logbook(logbook)
    for name, network in (("test", model), ("baseline", relu)):
        scores = network.assess(X_test, y_test)
        logger.log_metrics({name: scores})
        print(network.activations, scores)

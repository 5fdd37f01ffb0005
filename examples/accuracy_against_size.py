"""NSGA-II on two objectives: how well a network scores, and how long its activations are."""

import random

from deap import base, tools

from deap_geaf import activations, ge, plots
from deap_geaf.activations.operators import initNetwork
from deap_geaf.algorithms import CachedEvaluator, eaMuLambda
from deap_geaf.data import load_table
from deap_geaf.tracking import MLflowLogger

table = load_table("checkerboard")
settings = activations.Settings().with_hidden_layers(1)
networks = activations.Evaluator(activations.Dataset(table.X, table.y), settings, seed=0)
genome, weights = networks.genome, (1.0, -1.0)


def score_and_size(network):
    size = sum(activation.size for activation in network.activations)
    return networks.protocol.assess(network).score, size


toolbox = base.Toolbox()
toolbox.register("individual", initNetwork, lambda codons: ge.Individual(codons, weights), genome)
toolbox.register("mate", ge.cxTwoPoint)
toolbox.register("mutate", ge.mutCodons, indpb=0.1)
toolbox.register("select", tools.selNSGA2)
CachedEvaluator(genome.decode, score_and_size, weights, jobs=None).register(toolbox)

random.seed(0)
population = [toolbox.individual() for _ in range(24)]
front = tools.ParetoFront(similar=lambda one, other: one.fitness == other.fitness)

with MLflowLogger() as logger:
    eaMuLambda(population, toolbox, 24, 24, 0.3, 0.7, 8, halloffame=front, callbacks=[logger])
    scores, sizes = zip(*(individual.fitness.values for individual in reversed(front)), strict=True)
    logger.log_figure(plots.plot_front(sizes, scores, "nodes in the activations"), "front.png")

for individual in front:
    score, size = individual.fitness.values
    print(f"{score:.3f} {size:3.0f}", *genome.decode(individual).activations, sep="   ")

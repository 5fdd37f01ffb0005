"""Operators for individuals with task genes, composed from those of the body and of ``ge``."""

import random
from collections.abc import Sequence
from typing import Any

from deap import base

from deap_geaf.behaviors.spaces.task_genes import Individual, TaskGenes, TaskGenome
from deap_geaf.fitness import Fitness
from deap_geaf.shortcuts import shortcut, stand_in

# The share of mutations that change the body. The others leave it, and so every other task, alone.
_BODY_RATE = 0.7


def compose(
    body: base.Toolbox, genome: TaskGenome, weights: Sequence[float], *, by_task: bool = True
) -> base.Toolbox:
    """A toolbox for individuals with task genes, from the toolbox of their bodies."""
    toolbox = base.Toolbox()
    toolbox.register("individual", initIndividual, body, genome, weights)
    toolbox.register("mate", cxTasks, by_task=by_task)
    toolbox.register("inherit", _inherit, toolbox, by_task)
    stand_in(toolbox, "inherit", "mate")
    toolbox.register("mutate", mutIndividual, body=body, genome=genome)
    if shortcut(body, "mutate_all"):
        toolbox.register("mutate_all", _mutate_all, body, genome)
        stand_in(toolbox, "mutate_all", "mutate")
    if hasattr(body, "distance"):
        toolbox.register("distance", lambda one, other: body.distance(one.body, other.body))
    if shortcut(body, "distances"):
        toolbox.register("distances", _distances, body)
        stand_in(toolbox, "distances", "distance")

    if hasattr(body, "dump_individual"):
        toolbox.register("dump_individual", lambda i: (body.dump_individual(i.body), i.genes))
    toolbox.register("load_individual", _load, body, weights)
    return toolbox


def initIndividual(body: base.Toolbox, genome: TaskGenome, weights: Sequence[float]) -> Individual:
    """A new body, with random genes for each task."""
    return Individual(body.individual(), [genome.initial() for _ in genome.tasks], Fitness(weights))


def cxTasks(
    ind1: Individual, ind2: Individual, by_task: bool = True
) -> tuple[Individual, Individual]:
    """Each keeps its body, and takes some tasks' genes from the other."""
    ind1.genes, ind2.genes = _mixed(ind1, ind2, by_task), _mixed(ind2, ind1, by_task)
    return ind1, ind2


def mutIndividual(
    individual: Individual, body: base.Toolbox, genome: TaskGenome
) -> tuple[Individual]:
    """Mutate the body, or the genes of one task; a task with a higher loss is a likelier one."""
    if random.random() < _BODY_RATE:
        (individual.body,) = body.mutate(individual.body)
    else:
        _mutate_a_task(individual, genome)
    return (individual,)


def _mutate_all(body: base.Toolbox, genome: TaskGenome, individuals: Sequence[Individual]) -> None:
    bodies = []
    for individual in individuals:
        if random.random() < _BODY_RATE:
            bodies.append(individual.body)
        else:
            _mutate_a_task(individual, genome)
    body.mutate_all(bodies)


def _mutate_a_task(individual: Individual, genome: TaskGenome) -> None:
    losses = individual.losses
    # Without a threshold, a fitness function's losses may be negative, and tell no need.
    needs = [losses[t] + 1e-9 for t in genome.evolving] if losses and min(losses) >= 0 else None
    (task,) = random.choices(genome.evolving, needs)
    individual.genes[task] = genome.mutated(individual.genes[task], task)


def _distances(body: base.Toolbox, individuals: Sequence[Individual], other: Individual) -> Any:
    return body.distances([individual.body for individual in individuals], other.body)


def _load(body: base.Toolbox, weights: Sequence[float], data: Any) -> Individual:
    saved_body, genes, *losses = data
    genes = [TaskGenes(*map(tuple, own)) for own in genes]
    individual = Individual(body.load_individual(saved_body), genes, Fitness(weights))
    if losses:  # format 1 has them here
        individual.fitness.details = {**individual.body.fitness.details, "losses": losses[0]}
    return individual


def _inherit(
    toolbox: base.Toolbox, by_task: bool, fitter: Individual, other: Individual
) -> Individual:
    child = toolbox.clone(fitter)
    child.genes = _mixed(fitter, other, by_task)
    return child


def _mixed(own: Individual, other: Individual, by_task: bool) -> list[TaskGenes]:
    """Only a task that the other parent does better is worth taking over."""
    losses = own.losses, other.losses
    if by_task and all(losses):
        takes = [theirs < mine for mine, theirs in zip(*losses, strict=True)]
    else:
        takes = [True] * len(own.genes)
    pairs = zip(own.genes, other.genes, takes, strict=True)
    return [theirs if take and random.random() < 0.5 else mine for mine, theirs, take in pairs]

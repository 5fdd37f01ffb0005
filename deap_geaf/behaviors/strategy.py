"""Separable CMA-ES on weights and NT levels, with restarts that change an activation."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, Unpack

import numpy as np
from deap import base, tools

from deap_geaf.algorithms import evolve, selTruncation
from deap_geaf.algorithms.catalogue import Catalogue
from deap_geaf.algorithms.decoding import Decoder
from deap_geaf.algorithms.encoding import Encoder
from deap_geaf.algorithms.loop import Evaluate, Options, Outcome
from deap_geaf.behaviors.spaces.task_genes import TaskGenes, TaskGenome, body_of
from deap_geaf.seeding import generator


def eaCMA(
    population: list[Any],
    toolbox: base.Toolbox,
    genome: TaskGenome,
    step: float,
    ngen: int,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
    **options: Unpack[Options],
) -> Outcome:
    """Each generation is drawn around a centre, which begins at the first generation's best.

    The centre itself is the first individual of each later population. Weights fit one activation,
    so the grammar writes another only at a restart. See ``evolve`` for the other arguments and
    the result.
    """
    facts = {"algorithm": "eaCMA", "step": step}
    strategy, anew = _Strategy(toolbox, genome, step), copy(toolbox)
    anew.register("population", _next_start, toolbox, genome, population)
    return evolve(
        population, anew, strategy, ngen, stats, halloffame, verbose, algorithm=facts, **options
    )


def with_plain_genes(make: Callable[[], Any], genome: TaskGenome) -> Any:
    """A new individual whose activations are all the grammar's first.

    Among random networks, the activation that does least often leads, and later proves poor.
    """
    individual = make()
    individual.genes = [genome.plain() for _ in individual.genes]
    return individual


def _next_start(toolbox: base.Toolbox, genome: TaskGenome, last: Sequence[Any]) -> list[Any]:
    """New individuals with the activations so far, but for the task that has done worst."""
    population, (best,) = toolbox.population(), selTruncation(last, 1)
    written = [t for t, task in enumerate(genome.tasks) if task.activation is None]
    if written:
        codons = [genes.codons for genes in best.genes]
        worst = (
            max(written, key=best.losses.__getitem__)
            if best.losses
            else generator().choice(written)
        )
        codons[genome.writer_of(worst)] = genome.initial().codons
        for individual in population:
            individual.genes = [
                TaskGenes(g.nt, own) for g, own in zip(individual.genes, codons, strict=True)
            ]
    return population


def _sep_cma() -> Any:
    from cmaes import SepCMA  # it loads SciPy's statistics, which takes most of a second

    return SepCMA


class _Strategy:
    def __init__(self, toolbox: base.Toolbox, genome: TaskGenome, step: float) -> None:
        self._toolbox, self._step = toolbox, step
        self._optimiser: Any = None
        #: The tasks whose NT levels evolve.
        self._tuned = [t for t, task in enumerate(genome.tasks) if task.nt is None]

    def begin(self, population: list[Any]) -> None:
        (best,) = selTruncation(population, 1)
        levels = [best.genes[t].nt[:3] for t in self._tuned]
        centre = np.concatenate([body_of(best), *levels], dtype=float)
        seed, samples = generator().getrandbits(32), len(population) - 1
        self._optimiser = _sep_cma()(centre, self._step, seed=seed, population_size=samples)

    def __call__(self, population: list[Any], evaluate: Evaluate) -> list[Any]:
        optimiser = self._optimiser
        points = [optimiser.mean, *(optimiser.ask() for _ in population[1:])]
        (best,) = selTruncation(population, 1)
        offspring = [self._at(point, best) for point in points]
        evaluate(offspring)
        best_first = sorted(range(1, len(points)), key=lambda i: offspring[i].fitness, reverse=True)
        optimiser.tell([(points[i], rank) for rank, i in enumerate(best_first)])
        return offspring

    def describe(self, population: list[Any]) -> dict[str, float]:
        return {"sigma": float(self._optimiser._sigma)}

    def dump_state(self) -> Any:
        return Encoder(Catalogue(self._toolbox)).encode(vars(self._optimiser))

    def load_state(self, state: Any) -> None:
        self._optimiser = object.__new__(_sep_cma())
        vars(self._optimiser).update(Decoder(Catalogue(self._toolbox)).decode(state))

    def _at(self, point: np.ndarray, template: Any) -> Any:
        child = self._toolbox.clone(template)
        del child.fitness.values
        body = body_of(child)
        body[:], levels = point[: len(body)], point[len(body) :].reshape(-1, 3).tolist()
        for t, own in zip(self._tuned, levels, strict=True):
            (*_, polarity), codons = child.genes[t]
            child.genes[t] = TaskGenes((*own, polarity), codons)
        return child

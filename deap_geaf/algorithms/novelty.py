"""Novelty search (Lehman and Stanley, 2011): selection for being unlike the others."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
from deap import base, tools

from deap_geaf.algorithms.charts import Chart
from deap_geaf.algorithms.descriptors import Descriptor, Descriptors
from deap_geaf.algorithms.loop import Evaluate, Options, Outcome, evolve
from deap_geaf.algorithms.variation import mate_and_mutate
from deap_geaf.errors import check_range, check_shares
from deap_geaf.fitness import has_failed
from deap_geaf.seeding import generator

#: The archive gains so many random individuals in each generation, and then forgets the oldest.
_ARCHIVED, _ARCHIVE_SIZE = 6, 3000


def eaNovelty(
    population: list[Any],
    toolbox: base.Toolbox,
    descriptors: Descriptor | Sequence[Descriptor],
    cxpb: float,
    mutpb: float,
    ngen: int,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
    *,
    neighbours: int = 15,
    **options: Unpack[Options],
) -> Outcome:
    """Of parents and offspring, the most novel survive, and the one that is fittest.

    Novelty is the mean distance from an individual's ``descriptors`` to the nearest ``neighbours``,
    among those and an archive of earlier ones. Each record has the survivors' mean ``novelty``.
    The toolbox needs ``mate``, ``mutate`` and ``evaluate``. See ``evolve`` for the other arguments
    and the result.
    """
    check_shares(cxpb=cxpb, mutpb=mutpb)
    check_range("neighbours", neighbours, 1)
    step = _Novelty(toolbox, Descriptors(descriptors), cxpb, mutpb, neighbours, population)
    facts = {"algorithm": "eaNovelty", "cxpb": cxpb, "mutpb": mutpb, "neighbours": neighbours}
    facts |= {"descriptors of novelty": step.descriptors.names}
    return evolve(
        population, toolbox, step, ngen, stats, halloffame, verbose, algorithm=facts, **options
    )


@dataclass
class _Novelty:
    toolbox: base.Toolbox
    descriptors: Descriptors
    cxpb: float
    mutpb: float
    neighbours: int
    #: The loop keeps it current.
    population: list[Any]
    #: In each row a weighted fitness, and then the descriptors.
    archive: list[list[float]] = field(default_factory=list)
    record: dict[str, float] = field(default_factory=dict)

    def __call__(self, population: list[Any], evaluate: Evaluate) -> list[Any]:
        parents = generator().sample(population, len(population))
        offspring = mate_and_mutate(parents, self.toolbox, self.cxpb, self.mutpb)
        evaluate(population + offspring)
        sound = [one for one in (*population, *offspring) if not has_failed(one)]
        if len(sound) < 2:
            return [*sound, *offspring][: len(population)]
        novelty = self._novelty(self.descriptors(sound))
        # The fittest stays too, or the hall of fame might never see it.
        fittest = max(range(len(sound)), key=lambda i: sound[i].fitness)
        ranked = [*dict.fromkeys([fittest, *np.argsort(-novelty, kind="stable").tolist()])]
        self.record = {"novelty": float(novelty[ranked[: len(population)]].mean())}
        self._remember(generator().sample(sound, min(_ARCHIVED, len(sound))))
        failed = [one for one in offspring if has_failed(one)]
        return [*(sound[i] for i in ranked), *failed][: len(population)]

    def describe(self, population: list[Any]) -> dict[str, float]:
        return self.record

    def chart(self) -> Chart | None:
        sound = [one for one in self.population if not has_failed(one)]
        if not (sound and self.archive):
            return None
        rows, names = np.array(self.archive), self.descriptors.column_names(sound[0])
        return Chart("archive", names, rows[:, 1:], rows[:, 0])

    def dump_state(self) -> list[list[float]]:
        return self.archive

    def load_state(self, state: list[list[float]]) -> None:
        self.archive = state

    def _novelty(self, points: np.ndarray) -> np.ndarray:
        from sklearn.neighbors import NearestNeighbors  # it loads slowly

        crowd = np.vstack([points, np.reshape(self.archive, (-1, points.shape[1] + 1))[:, 1:]])
        search = NearestNeighbors(n_neighbors=min(self.neighbours + 1, len(crowd))).fit(crowd)
        return search.kneighbors(points)[0][:, 1:].mean(axis=1)  # the nearest is itself

    def _remember(self, individuals: Sequence[Any]) -> None:
        fitness = [one.fitness.wvalues[0] for one in individuals]
        rows = np.column_stack([fitness, self.descriptors(individuals)]).tolist()
        self.archive = [*self.archive, *rows][-_ARCHIVE_SIZE:]

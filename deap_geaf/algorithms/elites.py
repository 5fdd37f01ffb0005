"""MAP-Elites (Mouret and Clune, 2015), for any genome, on pyribs's archives."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, Unpack

import numpy as np
from deap import base, tools

from deap_geaf.algorithms.charts import Chart
from deap_geaf.algorithms.descriptors import Descriptor, Descriptors
from deap_geaf.algorithms.individuals import IndividualStore
from deap_geaf.algorithms.loop import Evaluate, Options, Outcome, evolve
from deap_geaf.algorithms.variation import mate_and_mutate
from deap_geaf.errors import InputError, check_range, check_shares, import_extra
from deap_geaf.fitness import has_failed
from deap_geaf.seeding import generator


class Elites:
    """The fittest individual of each kind, by the first objective. Iterate to get them.

    Args:
        archive: One of pyribs's, with ``solution_dim=1``: its solutions are numbers that stand for
            the individuals.
        descriptors: What places an individual in it.
    """

    def __init__(self, archive: Any, descriptors: Descriptor | Sequence[Descriptor]) -> None:
        if archive.solution_dim != 1 or len(archive):
            raise InputError("the archive must be empty, and have solution_dim=1")
        self.archive, self.descriptors = archive, Descriptors(descriptors)
        self._kept: dict[int, Any] = {}

    @classmethod
    def grid(cls, ranges: Mapping[Descriptor, tuple[float, float]], cells: int = 16) -> Self:
        """In a ``GridArchive`` with so many cells along each descriptor's range.

        It needs the ``ribs`` extra. A value outside its range counts as the nearest one inside.
        """
        check_range("cells", cells, 1)
        archive = import_extra("ribs.archives", "ribs").GridArchive(
            solution_dim=1, dims=[cells] * len(ranges), ranges=[*ranges.values()]
        )
        return cls(archive, [*ranges])

    def __len__(self) -> int:
        return len(self._kept)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._kept.values())

    def update(self, population: Sequence[Any]) -> None:
        """Keep each individual that is the first or the fittest in its cell."""
        if not (sound := [one for one in population if not has_failed(one)]):
            return
        new = dict(enumerate(sound, max(self._kept, default=0) + 1))
        fitness = [one.fitness.wvalues[0] for one in sound]
        self.archive.add(np.array([*new])[:, None], fitness, self.descriptors(sound))
        known, held = self._kept | new, self.archive.data()
        numbers = held["solution"][held["index"].argsort(), 0].astype(int).tolist()
        self._kept = {number: known[number] for number in numbers}

    def chart(self) -> Chart:
        """For ``plots.plot_chart``."""
        return Chart.of_archive(self.archive, self.descriptors.column_names(next(iter(self))))


def eaMapElites(
    population: list[Any],
    toolbox: base.Toolbox,
    elites: Elites,
    cxpb: float,
    mutpb: float,
    ngen: int,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
    **options: Unpack[Options],
) -> Outcome:
    """Each generation is the offspring of random ``elites``, and then competes for their cells.

    The toolbox needs ``mate``, ``mutate`` and ``evaluate``. Each record has the ``archive``'s
    number of ``elites``, and their ``best`` and ``mean`` weighted fitness. See ``evolve`` for the
    other arguments and the result.
    """
    check_shares(cxpb=cxpb, mutpb=mutpb)
    store = IndividualStore(toolbox, population) if options.get("checkpoint") else None
    step = _Illumination(toolbox, elites, cxpb, mutpb, store)
    facts: dict[str, object] = {"algorithm": "eaMapElites", "cxpb": cxpb, "mutpb": mutpb}
    facts |= {"descriptors of the elites": elites.descriptors.names}
    facts |= {"cells": getattr(elites.archive, "boundaries", None)}
    return evolve(
        population, toolbox, step, ngen, stats, halloffame, verbose, algorithm=facts, **options
    )


class _Illumination:
    def __init__(
        self, toolbox: base.Toolbox, elites: Elites, cxpb: float, mutpb: float, store: Any
    ) -> None:
        self._toolbox, self._elites, self._store = toolbox, elites, store
        self._rates, self.begin = (cxpb, mutpb), elites.update

    def __call__(self, population: list[Any], evaluate: Evaluate) -> list[Any]:
        parents = generator().choices([*self._elites] or population, k=len(population))
        offspring = mate_and_mutate(parents, self._toolbox, *self._rates)
        evaluate(offspring)
        self._elites.update(offspring)
        return offspring

    def describe(self, population: list[Any]) -> dict[str, Any]:
        fitness = [one.fitness.wvalues[0] for one in self._elites]
        summary = {"best": max(fitness), "mean": sum(fitness) / len(fitness)} if fitness else {}
        return {"archive": {"elites": len(fitness), **summary}}

    def chart(self) -> Chart | None:
        return self._elites.chart() if len(self._elites) else None

    def dump_state(self) -> list[Any]:
        return self._store.dump(self._elites)

    def load_state(self, state: list[Any]) -> None:
        self._elites.update(self._store.load(state))

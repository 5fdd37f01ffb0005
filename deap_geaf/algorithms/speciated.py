"""NEAT's reproduction, for any genome that has a distance."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Unpack

from deap import base, tools

from deap_geaf.algorithms.loop import Evaluate, Options, Outcome, evolve
from deap_geaf.algorithms.selection import Select, selFailedLast
from deap_geaf.algorithms.strategies import selTruncation
from deap_geaf.errors import check_range, check_shares
from deap_geaf.seeding import generator
from deap_geaf.shortcuts import shortcut


def eaSpeciated(
    population: list[Any],
    toolbox: base.Toolbox,
    cxpb: float,
    mutpb: float,
    ngen: int,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
    *,
    threshold: float = 3.0,
    max_species: int = 10,
    stagnation: int = 20,
    elites: int = 2,
    survival: float = 0.2,
    select: Select | None = None,
    **options: Unpack[Options],
) -> Outcome:
    """Individuals breed within species, which get offspring by the rank of their best member.

    Ranks need only an order, so fitnesses may be minimised or have several objectives. The
    population keeps its size, and the champion and its species always survive.

    The toolbox needs ``distance``, ``mate``, ``mutate`` and ``evaluate``. The fitter parent goes
    to ``mate`` first, and the first child is kept. The toolbox may have quicker stand-ins for
    those: ``inherit``, ``breed``, ``mutate_all`` and ``distances``. Each record has the number
    of ``species``. See ``evolve`` for the other arguments and the result.

    Args:
        threshold: The distance from a species' best member within which a child belongs to it.
        max_species: Once there are this many, a child joins the nearest.
        stagnation: A species dies after this many generations without improving.
        elites: The best of each species, which pass on unchanged.
        survival: The share of each species that may be parents.
        select: A DEAP selection, which picks parents from a whole species instead.

    Example:
        >>> from deap_geaf import cppn
        >>> toolbox = base.Toolbox()
        >>> cppn.register(toolbox, cppn.Config())
        >>> toolbox.register("evaluate", lambda genome: len(genome.nodes))
        >>> population = [toolbox.individual() for _ in range(50)]
        >>> _, logbook = eaSpeciated(population, toolbox, 0.5, 1.0, ngen=10, verbose=False)
        >>> logbook[-1]["fitness_best"] > logbook[0]["fitness_best"]
        True
    """
    check_shares(cxpb=cxpb, mutpb=mutpb, survival=survival)
    check_range("max_species", max_species, 1)
    check_range("elites", elites, 0)
    step = _Speciation(
        toolbox, cxpb, mutpb, threshold, max_species, stagnation, elites, survival, select
    )
    facts = {"algorithm": "eaSpeciated", "cxpb": cxpb, "mutpb": mutpb, "elites": elites}
    facts |= {"species' threshold": threshold, "max_species": max_species}
    facts |= {"stagnation": stagnation, "survival": survival}
    return evolve(
        population, toolbox, step, ngen, stats, halloffame, verbose, algorithm=facts, **options
    )


@dataclass
class _Species:
    members: list[int] = field(default_factory=list)  # places in the population
    best: list[float] = field(default_factory=list)
    idle: int = 0


@dataclass
class _Speciation:
    toolbox: base.Toolbox
    cxpb: float
    mutpb: float
    threshold: float
    max_species: int
    stagnation: int
    elites: int
    survival: float
    select: Select | None
    species: list[_Species] = field(default_factory=list)

    def __call__(self, population: list[Any], evaluate: Evaluate) -> list[Any]:
        ranked = self._survivors(population)
        quotas = _quotas([len(members) for _, members in ranked], len(population))
        offspring = []
        for home, ((_, members), quota) in enumerate(zip(ranked, quotas, strict=True)):
            # Every species with room for it breeds, and the first keeps the champion.
            kept = members[: max(min(self.elites, quota - 1), 1 if home == 0 else 0)]
            offspring += kept + self._children(members, quota - len(kept))
        evaluate(offspring)
        self.species = [_Species([], species.best, species.idle) for species, _ in ranked]
        self._assign(offspring, quotas, [members[0] for _, members in ranked])
        return offspring

    def begin(self, population: list[Any]) -> None:
        self.species = [_Species()]
        self._assign(population, [len(population)], selTruncation(population, 1))

    def describe(self, population: list[Any]) -> dict[str, int]:
        return {"species": len(self.species)}

    def dump_state(self) -> list[dict[str, Any]]:
        return [asdict(species) for species in self.species]

    def load_state(self, state: list[dict[str, Any]]) -> None:
        self.species = [_Species(**species) for species in state]

    def _survivors(self, population: list[Any]) -> list[tuple[_Species, list[Any]]]:
        """The species that have not stagnated, best first, each with its members, best first."""
        ranked = []
        for species in self.species:
            members = selTruncation([population[i] for i in species.members], len(species.members))
            best = list(members[0].fitness.wvalues)
            species.idle = 0 if best > species.best else species.idle + 1
            species.best = max(best, species.best)
            ranked.append((species, members))
        ranked.sort(key=lambda pair: (pair[1][0].fitness.wvalues, -pair[0].idle), reverse=True)
        return ranked[:1] + [pair for pair in ranked[1:] if pair[0].idle < self.stagnation]

    def _children(self, members: list[Any], count: int) -> list[Any]:
        """Of a species' ranked members."""
        breed = shortcut(self.toolbox, "breed")
        if self.select and len(members) > 1:
            pairs = (selFailedLast(members, 2, self.select) for _ in range(count))
            return self._each_child(selTruncation(pair, 2) for pair in pairs)
        parents = members[: max(math.ceil(self.survival * len(members)), 2)]
        if breed and (children := breed(parents, count, self.cxpb, self.mutpb)):
            return children
        chance = generator().random
        draws = (sorted(int(chance() * len(parents)) for _ in range(2)) for _ in range(count))
        return self._each_child((parents[one], parents[other]) for one, other in draws)

    def _each_child(self, pairs: Iterable[Sequence[Any]]) -> list[Any]:
        """Of two parents each, the fitter first."""
        toolbox, chance, children, waiting = self.toolbox, generator().random, [], []
        inherit, mutate_all = shortcut(toolbox, "inherit"), shortcut(toolbox, "mutate_all")
        for fitter, weaker in pairs:
            crossed, mutated = chance() < self.cxpb, chance() < self.mutpb
            if not crossed:
                child = toolbox.clone(fitter)
            elif inherit:
                child = inherit(fitter, weaker)
            else:
                child = toolbox.mate(toolbox.clone(fitter), toolbox.clone(weaker))[0]
            if mutated and mutate_all:
                waiting.append(child)
            elif mutated:
                (child,) = toolbox.mutate(child)
            if crossed or mutated:
                del child.fitness.values
            children.append(child)
        if waiting:
            mutate_all(waiting)
        return children

    def _distances(self, individuals: Sequence[Any], other: Any) -> Sequence[float]:
        if at_once := shortcut(self.toolbox, "distances"):
            return at_once(individuals, other)
        return [self.toolbox.distance(individual, other) for individual in individuals]

    def _assign(self, population: list[Any], sizes: list[int], leaders: list[Any]) -> None:
        """The population has so many children of each leader's species. Most are near that one."""
        homes, strays = list[int](), list[int]()
        for home, size in enumerate(sizes):
            gaps = self._distances(population[len(homes) : len(homes) + size], leaders[home])
            strays += [place for place, gap in enumerate(gaps, len(homes)) if gap >= self.threshold]
            homes += [home] * size
        far = [population[place] for place in strays]
        columns = [self._distances(far, leader) for leader in leaders] if far else []
        for row, place in enumerate(strays):
            gaps = [column[row] for column in columns]
            homes[place] = gaps.index(nearest := min(gaps))
            if nearest >= self.threshold and len(columns) < self.max_species:
                homes[place] = len(columns)
                columns.append(self._distances(far, population[place]))
                self.species.append(_Species())
        for place, home in enumerate(homes):
            self.species[home].members.append(place)
        self.species = [species for species in self.species if species.members]


def _quotas(sizes: list[int], total: int) -> list[int]:
    """Halfway from each size to a share by rank; at least one each, and ``total`` in all."""
    count = len(sizes)
    shares = [
        (size / sum(sizes) + 2 * (count - rank) / (count * (count + 1))) / 2
        for rank, size in enumerate(sizes)
    ]
    quotas = [1 + int(share * (total - count)) for share in shares]
    quotas[0] += total - sum(quotas)
    return quotas

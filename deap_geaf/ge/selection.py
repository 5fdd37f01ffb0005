"""The GEAF paper's selection. DEAP's own work on codon individuals too."""

from collections.abc import Sequence
from operator import attrgetter

from deap_geaf.seeding import generator


def selPairedTournament[T](individuals: Sequence[T], k: int, fit_attr: str = "fitness") -> list[T]:
    """Draw four different individuals and pair them; the two winners are the next parents."""
    fitness = attrgetter(fit_attr)
    chosen: list[T] = []
    while len(chosen) < k:
        if len(individuals) >= 4:
            four = generator().sample(individuals, 4)
        else:
            four = generator().choices(individuals, k=4)
        chosen += max(four[:2], key=fitness), max(four[2:], key=fitness)
    return chosen[:k]

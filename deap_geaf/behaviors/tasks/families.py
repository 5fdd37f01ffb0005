"""Tasks with descriptions, whose NT vector is one function of the description."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from deap_geaf.behaviors.tasks.task import Task
from deap_geaf.errors import InputError


@dataclass(frozen=True)
class Family:
    """Tasks of one environment, or of none, whose descriptions have the same names.

    Their NT levels are a linear function of the description. Each member keeps genes of its own,
    and the function is the one that fits those best, so every operator on genes still applies.
    """

    #: Their places among the tasks.
    members: list[int]
    names: tuple[str, ...]
    #: A row for each member.
    descriptions: np.ndarray

    def shares(self, descriptions: np.ndarray) -> np.ndarray:
        """For each description, the share of each member's levels in its own."""
        centre, spread = self.descriptions.mean(axis=0), self.descriptions.std(axis=0)
        spread = np.where(spread > 0, spread, 1)
        known, asked = ((rows - centre) / spread for rows in (self.descriptions, descriptions))
        return 1 / len(known) + asked @ np.linalg.pinv(known, rtol=1e-9)

    def fitted(self, nt: np.ndarray, descriptions: np.ndarray) -> np.ndarray:
        """NT vectors for some descriptions, from those of all tasks: (..., tasks, 4)."""
        vectors = self.shares(descriptions) @ nt[..., self.members, :]
        vectors[..., 3] = nt[..., self.members[:1], 3]  # a polarity has nothing in between
        return vectors


def families_of(tasks: Sequence[Task]) -> list[Family]:
    places: dict[tuple[str | None, tuple[str, ...]], list[int]] = {}
    for place, task in enumerate(tasks):
        if task.description:
            key = task.interface and task.interface.environment, tuple(task.description)
            places.setdefault(key, []).append(place)
    return [
        Family(members, names, np.array([_numbers(tasks[t].description) for t in members]))
        for (_, names), members in places.items()
    ]


def check_evolvable(family: Family, tasks: Sequence[Task]) -> None:
    """Refuse members that could not follow one function."""
    members = [tasks[t] for t in family.members]
    names = " and ".join(repr(task.name) for task in members[:2])
    if len({task.nt is None for task in members}) > 1 or len({t.activation for t in members}) > 1:
        raise InputError(
            f"{names}: related tasks fix the same activation and all NT vectors, or none"
        )
    if len({task.interface and task.interface[1:3] for task in members}) > 1:
        raise InputError(f"{names}: related tasks need the same observations and actions")
    if len(np.unique(family.descriptions, axis=0)) < len(members):
        raise InputError(f"{names}: related tasks need different descriptions")


def _numbers(description: Mapping[str, float] | None) -> list[float]:
    return [*(description or {}).values()]

"""Tasks with descriptions, whose NT vector is one function of the description."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from deap_geaf.behaviors.tasks.task import Task
from deap_geaf.control.interface import Ranges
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

    def task_at(self, description: Mapping[str, float], tasks: Sequence[Task]) -> Task:
        """A new member, from the evolved tasks of a model."""
        members, numbers = [tasks[t] for t in self.members], np.array([_numbers(description)])
        (nt,) = self.fitted(np.array([task.nt for task in tasks]), numbers).tolist()
        settings, interface = [f"{k}={v:g}" for k, v in description.items()], members[0].interface
        if interface:  # the bounds of actions may be what the description changes
            (shares,) = self.shares(numbers)
            columns = zip(
                *(task.interface.ranges for task in members if task.interface), strict=True
            )
            ranges = Ranges(*(_blend(shares, np.array(column)) for column in columns))
            settings, interface = (
                [interface.environment, *settings],
                interface._replace(ranges=ranges),
            )
        task = replace(members[0], name=",".join(settings), description=description, threshold=None)
        return replace(task, nt=tuple(nt), interface=interface)


def families_of(tasks: Sequence[Task], reach: Sequence[int] = ()) -> list[Family]:
    """``reach`` is a model's, and parts the tasks that were not evolved together."""
    places: dict[tuple[object, tuple[str, ...]], list[int]] = {}
    for place, task in enumerate(tasks):
        if task.description:
            origin = task.interface and task.interface.environment, reach and reach[place]
            key = origin, tuple(task.description)
            places.setdefault(key, []).append(place)
    return [
        Family(members, names, np.array([_numbers(tasks[t].description) for t in members]))
        for (_, names), members in places.items()
    ]


def family_for(
    description: Mapping[str, float],
    tasks: Sequence[Task],
    reach: Sequence[int],
    member: Task | None,
) -> Family:
    """The one family that takes this description, and has the task ``member`` if one is given."""
    families = [one for one in families_of(tasks, reach) if len(one.members) > 1]
    families = [one for one in families if not member or tasks.index(member) in one.members]
    if not families:
        raise InputError("a description needs several tasks that were evolved with descriptions")
    fitting = [family for family in families if family.names == tuple(description)]
    if not fitting:
        known = " or ".join(" and ".join(family.names) for family in families)
        raise InputError(f"a description here gives {known}, not {' and '.join(description)}")
    if fitting[1:]:
        examples = " or ".join(repr(tasks[family.members[0]].name) for family in fitting)
        raise InputError(f"say which tasks the description is of, by one such as {examples}")
    return fitting[0]


def check_evolvable(family: Family, tasks: Sequence[Task]) -> None:
    """Refuse members that could not follow one function."""
    members = [tasks[t] for t in family.members]
    names = " and ".join(repr(task.name) for task in members[:2])
    if len({task.nt is None for task in members}) > 1 or len({t.activation for t in members}) > 1:
        raise InputError(
            f"{names}: related tasks fix the same activation and all NT vectors, or none"
        )
    if len({task.interface and task.interface.spaces for task in members}) > 1:
        raise InputError(f"{names}: related tasks need the same observations and actions")
    if len(np.unique(family.descriptions, axis=0)) < len(members):
        raise InputError(f"{names}: related tasks need different descriptions")


def _blend(shares: np.ndarray, rows: np.ndarray) -> np.ndarray:
    is_constant = (rows == rows[0]).all(axis=0)
    return np.where(is_constant, rows[0], shares @ np.where(is_constant, 0, rows)).astype("f")


def _numbers(description: Mapping[str, float] | None) -> list[float]:
    return [*(description or {}).values()]

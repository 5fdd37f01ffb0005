"""What a search has kept besides its best individual, as points to draw."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from deap import tools


class Chart(NamedTuple):
    """The individuals of a front or of an archive."""

    #: ``front`` or ``archive``.
    kind: str
    #: A name for each column of ``points``: the objectives, or the descriptors.
    names: Sequence[str]
    points: np.ndarray
    #: In an archive, each one's weighted fitness; in a grid, also the cells' edges on each axis.
    fitness: np.ndarray | None = None
    edges: Sequence[np.ndarray] = ()

    @classmethod
    def of_front(cls, front: tools.ParetoFront, names: Sequence[str] = ()) -> Self:
        points = np.array([individual.fitness.values for individual in front], ndmin=2)
        return cls("front", names or numbered("objective", points.shape[1]), points)

    @classmethod
    def of_archive(cls, archive: Any, names: Sequence[str] = ()) -> Self:
        """Of one of pyribs's."""
        points, fitness = archive.data("measures"), archive.data("objective")
        names = names or numbered("measure", points.shape[1])
        return cls("archive", names, points, fitness, getattr(archive, "boundaries", ()))


def numbered(name: str, count: int) -> list[str]:
    """A name for each of the numbers in one descriptor."""
    return [name] if count == 1 else [f"{name} {i + 1}" for i in range(count)]

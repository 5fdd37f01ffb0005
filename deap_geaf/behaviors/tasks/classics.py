"""Two of HyperNEAT's classic benchmarks: finding the larger box, and the retina."""

from itertools import product

import numpy as np

from deap_geaf.behaviors.tasks.task import Task
from deap_geaf.errors import check_choice, check_range

_RETINA_GOALS = {"and": np.logical_and, "or": np.logical_or}


def boxes_task(side: int = 11, pictures: int = 200, seed: int = 0) -> Task:
    """Visual discrimination (Stanley, D'Ambrosio and Gauci, 2009): find the larger box's centre.

    Each square picture has two boxes at random places, which do not overlap. The smaller is about
    an eleventh of the side, and the larger three times that.
    """
    check_range("side", side, 5)
    small = max(round(side / 11), 1)
    large, rng = 3 * small, np.random.default_rng(seed)
    inputs, corners = np.zeros((pictures, side, side), np.float32), np.zeros((pictures, 2), int)
    for picture, corner in zip(inputs, corners, strict=True):
        corner[:] = other = rng.integers(side - large + 1, size=2)
        while ((other > corner - small) & (other < corner + large)).all():
            other = rng.integers(side - small + 1, size=2)
        for (row, column), size in ((corner, large), (other, small)):
            picture[row : row + size, column : column + size] = 1
    return Task("boxes", inputs, corners + large // 2, kind="location")


def retina_tasks(goals: str = "and") -> list[Task]:
    """The retina (Kashtan and Alon, 2005): an object on the left ``and``, or ``or``, the right.

    Each half has two columns of two pixels. It shows an object if three or more are on, or if any
    are on and all of those are in its outer column. The 8 inputs run column by column, from the
    left. Give several goals with commas.
    """
    patterns = np.array([*product((0, 1), repeat=8)])
    columns = patterns.reshape(-1, 4, 2).sum(axis=2).T

    def shows_object(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
        return (outer + inner >= 3) | ((outer > 0) & (inner == 0))

    left, right = shows_object(*columns[:2]), shows_object(*columns[:1:-1])
    tasks = []
    for goal in goals.replace(",", " ").split():
        check_choice("goal of the retina", goal, _RETINA_GOALS)
        tasks.append(Task(f"left {goal} right", patterns, _RETINA_GOALS[goal](left, right)))
    return tasks

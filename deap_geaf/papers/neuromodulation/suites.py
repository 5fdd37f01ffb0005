"""The paper's task sets. Where its settings are lost, the choice is ours, and says so."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from deap_geaf.behaviors import Task, boolean_tasks
from deap_geaf.behaviors.tasks.gates import GATES
from deap_geaf.behaviors.tasks.task import NT

FIVE = ("xor", "and", "or", "nand", "nor")
THREE = ("parity", "and", "or")
TEN = (*FIVE, "xnor", "imply", "nimply", "converse", "converse-nimply")

#: NT vectors that differ from the compositional ones, in which NAND and NOR invert AND and OR.
INDEPENDENT: Mapping[str, NT] = {"nand": (0.9, 0.1, 0.5, 1), "nor": (0.1, 0.5, 0.9, 1)}
MIRRORED: Mapping[str, NT] = {"nor": (0.9, 0.5, 0.1, 1)}
FLAT: Mapping[str, NT] = dict.fromkeys(FIVE, (0.5, 0.5, 0.5, 1))
FLAT_WITH_POLARITY: Mapping[str, NT] = {name: (0.5, 0.5, 0.5, GATES[name][1][3]) for name in FIVE}

_POINTS = 200


def gates(
    names: Sequence[str] = FIVE,
    activation: str | Mapping[str, str] | None = None,
    nt: Mapping[str, NT] | None = None,
    inputs: int = 2,
) -> list[Task]:
    """Named gates, with one activation for all or some of their own, and other NT vectors."""
    own = dict.fromkeys(names, activation) if isinstance(activation, str) else activation or {}
    return [
        replace(
            task,
            activation=own.get(task.name, task.activation),
            nt=(nt or {}).get(task.name, task.nt),
        )
        for task in boolean_tasks(names, inputs)
    ]


def random_nt(number: int) -> dict[str, NT]:
    """One set of uniformly drawn levels, with each gate's polarity kept."""
    levels = np.random.default_rng(number).random((len(FIVE), 3)).tolist()
    return {n: (a, b, c, GATES[n][1][3]) for n, (a, b, c) in zip(FIVE, levels, strict=True)}


def some_gates(count: int, seed: int) -> list[Task]:
    """The seeds go round the combinations of the five gates, under tanh and independent NT."""
    subsets = list(combinations(FIVE, count))
    return gates(subsets[seed % len(subsets)], "tanh", INDEPENDENT)


def regression(activation: str | None, seed: int) -> list[Task]:
    """Ours: 50 even points, and the NT vectors of XOR, AND and OR."""
    x = np.linspace(0, 1, 50)
    smooth = np.tanh(3 * x - 1.5)
    curves = {
        "sine": ("xor", (np.sin(2 * np.pi * x) + 1) / 2),
        "tanh": ("and", (smooth - smooth[0]) / np.ptp(smooth)),
        "step": ("or", x > 0.5),
    }
    return [
        replace(_like(gate, name, x[:, None], y, activation), kind="bounded")
        for name, (gate, y) in curves.items()
    ]


def gaussian_xor(activation: str | None, seed: int) -> list[Task]:
    """Ours: the five gates on 200 points around the four corners, with deviation 0.12."""
    corner = np.arange(_POINTS) % 4
    points = _noisy(_rng(seed), _CORNERS[corner], 0.12)
    return [
        replace(task, inputs=points, targets=task.targets[corner])
        for task in gates(FIVE, activation)
    ]


def four_class(activation: str | None, seed: int) -> list[Task]:
    """The paper's "4-class" suite: four clusters in each task, but two labels."""
    rng, cluster = _rng(seed), np.arange(_POINTS) % 4
    centres = np.array([(0.2, 0.2), (0.3, 0.4), (0.7, 0.6), (0.8, 0.8)])
    return [
        _like("xor", "xor", _noisy(rng, _CORNERS[cluster], 0.12), _XOR[cluster], activation),
        _like("and", "linear", _noisy(rng, centres[cluster], 0.08), cluster > 1, activation),
    ]


def four_dimensions(activation: str | None, seed: int) -> list[Task]:
    """Two blobs, two shells, and XOR with two distractors."""
    rng, cluster = _rng(seed), np.arange(_POINTS) % 4
    label = cluster % 2
    blobs = _noisy(rng, np.outer(0.3 + 0.4 * label, np.ones(4)), 0.12)
    directions = rng.normal(size=(_POINTS, 4))
    radii = np.where(label, rng.uniform(0.28, 0.42, _POINTS), rng.uniform(0, 0.18, _POINTS))
    shells = 0.5 + directions * (radii / np.linalg.norm(directions, axis=1))[:, None]
    distractors = _noisy(rng, np.full((_POINTS, 2), 0.5), 0.15)
    crossed = np.hstack([_noisy(rng, _CORNERS[cluster], 0.12), distractors])
    return [
        _like("and", "linear", blobs, label, activation),
        _like("or", "shells", shells, label, activation),
        _like("xor", "xor", crossed, _XOR[cluster], activation),
    ]


_CORNERS = np.array([(0.2, 0.2), (0.2, 0.8), (0.8, 0.2), (0.8, 0.8)])
_XOR = np.array([0, 1, 1, 0])


def _rng(seed: int) -> np.random.Generator:
    return np.random.default_rng(seed + 10_000)


def _noisy(rng: np.random.Generator, centres: np.ndarray, deviation: float) -> np.ndarray:
    return rng.normal(centres, deviation).clip(0, 1)


def _like(gate: str, name: str, X: np.ndarray, y: np.ndarray, activation: str | None) -> Task:
    """A task on other data, with a gate's NT vector and activation."""
    _, nt, usual = GATES[gate]
    return Task(
        name, X, y, nt, activation or usual, "binary" if np.isin(y, (0, 1)).all() else "bounded"
    )

"""Kernels that ask CPPNs about all links between two sheets, and about each neuron."""

from typing import NamedTuple

import numpy as np

from deap_geaf.cppn import Programs
from deap_geaf.cppn.blocks import run_block
from deap_geaf.jit import helper, kernel
from deap_geaf.substrate.pattern import (
    FIRST_OUTPUT,
    SOURCES,
    Topology,
    allows,
    describe,
    finite,
    nodes_for,
    place_of,
)

NO_SWITCH = -1
#: The links or neurons that a CPPN is asked about at once.
_BLOCK = 144


class Neurons(NamedTuple):
    """One sheet in each substrate of a batch."""

    #: (substrates, room, 3), or (1, room, 3) for all alike.
    positions: np.ndarray
    counts: np.ndarray


class Rules(NamedTuple):
    """Which links there are between two sheets, and where the CPPN has their weights."""

    weight: int
    switch: int
    threshold: float
    topology: Topology


@helper
def _answer(
    nodes: np.ndarray, links: np.ndarray, rules: Rules,
    values: np.ndarray, waiting: np.ndarray, pattern: np.ndarray,
) -> None:  # fmt: skip
    """Fill in the ``waiting`` places of the pattern, whose features are in ``values``."""
    run_block(nodes, links, values, len(waiting))
    for p in range(len(waiting)):
        weight = finite(values[FIRST_OUTPUT + rules.weight, p])
        is_on = rules.switch == NO_SWITCH or values[FIRST_OUTPUT + rules.switch, p] > 0
        pattern[waiting[p, 0], waiting[p, 1]] = weight * (is_on & (abs(weight) > rules.threshold))


@kernel(*SOURCES)
def draw_links(
    programs: Programs,
    members: np.ndarray,
    sources: Neurons,
    targets: Neurons,
    rules: Rules,
    chosen: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The patterns (substrates, sources, targets), and how many links the topology allows in each.

    Unless ``chosen`` is empty, a link exists only where it is true.
    """
    shape = len(members), sources.positions.shape[1], targets.positions.shape[1]
    patterns, possible = np.zeros(shape, np.float32), np.zeros(len(members), np.int64)
    values, waiting = np.zeros((programs.width, _BLOCK)), np.zeros((_BLOCK, 2), np.int64)
    outputs = rules.weight, max(rules.switch, rules.weight)
    for b, genome in enumerate(members):
        nodes, pattern, count = nodes_for(programs, genome, outputs), patterns[b], 0
        starts = sources.positions[b % len(sources.positions)]
        ends = targets.positions[b % len(targets.positions)]
        for s in range(sources.counts[b]):
            for t in range(targets.counts[b]):
                source, target = place_of(starts, s), place_of(ends, t)
                if not allows(rules.topology, source, target):
                    continue
                possible[b] += 1
                if len(chosen) == 0 or chosen[b, s, t]:
                    describe(values[:, count], source, target)
                    waiting[count, 0], waiting[count, 1], count = s, t, count + 1
                if count == _BLOCK:
                    _answer(nodes, programs.links, rules, values, waiting, pattern)
                    count = 0
        _answer(nodes, programs.links, rules, values, waiting[:count], pattern)
    return patterns, possible


@kernel(*SOURCES)
def draw_traits(programs: Programs, members: np.ndarray, sheet: Neurons, count: int) -> np.ndarray:
    """The first ``count`` outputs for each neuron's link to itself: (substrates, room, count)."""
    traits = np.zeros((len(members), sheet.positions.shape[1], count), np.float32)
    values = np.zeros((programs.width, _BLOCK))
    for b, genome in enumerate(members):
        nodes = programs.nodes[programs.starts[genome] : programs.starts[genome + 1]]
        for first in range(0, sheet.counts[b], _BLOCK):
            points = sheet.positions[b % len(sheet.positions), first : sheet.counts[b]][:_BLOCK]
            for p in range(len(points)):
                describe(values[:, p], place_of(points, p), place_of(points, p))
            run_block(nodes, programs.links, values, len(points))
            for p in range(len(points)):
                for k in range(count):
                    traits[b, first + p, k] = finite(np.float32(values[FIRST_OUTPUT + k, p]))
    return traits

"""Kernels that ask CPPNs about all links between two sheets, and about each neuron."""

from typing import NamedTuple

import numpy as np

from deap_geaf.cppn import Programs
from deap_geaf.jit import kernel
from deap_geaf.substrate.pattern import (
    FIRST_OUTPUT,
    SOURCES,
    Topology,
    allows,
    ask,
    place_of,
    program_for,
)

NO_SWITCH = -1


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
    values = np.zeros(programs.width)
    for b, genome in enumerate(members):
        weight = program_for(programs, genome, rules.weight, values)
        switch = program_for(programs, genome, max(rules.switch, 0), values)
        starts = sources.positions[b % len(sources.positions)]
        ends = targets.positions[b % len(targets.positions)]
        for s in range(sources.counts[b]):
            for t in range(targets.counts[b]):
                source, target = place_of(starts, s), place_of(ends, t)
                if not allows(rules.topology, source, target):
                    continue
                possible[b] += 1
                if len(chosen) and not chosen[b, s, t]:
                    continue
                if rules.switch == NO_SWITCH or ask(switch, source, target) > 0:
                    answer = ask(weight, source, target)
                    patterns[b, s, t] = answer if abs(answer) > rules.threshold else 0.0
    return patterns, possible


@kernel(*SOURCES)
def draw_traits(programs: Programs, members: np.ndarray, sheet: Neurons, count: int) -> np.ndarray:
    """The first ``count`` outputs for each neuron's link to itself: (substrates, room, count)."""
    traits = np.zeros((len(members), sheet.positions.shape[1], count), np.float32)
    values = np.zeros(programs.width)
    for b, genome in enumerate(members):
        nodes = programs.nodes[programs.starts[genome] : programs.starts[genome + 1]]
        points = sheet.positions[b % len(sheet.positions)]
        for n in range(sheet.counts[b]):
            ask((nodes, programs.links, values, 0), place_of(points, n), place_of(points, n))
            for k in range(count):
                trait = np.float32(values[FIRST_OUTPUT + k])
                traits[b, n, k] = trait if np.isfinite(trait) else 0
    return traits

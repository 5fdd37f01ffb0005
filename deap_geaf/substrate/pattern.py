"""Asking a CPPN about the link between two places."""

import math
from collections.abc import Sequence

import numba
import numpy as np

from deap_geaf.cppn import Programs, blocks
from deap_geaf.cppn.queries import run
from deap_geaf.jit import helper

SOURCES = (*blocks.SOURCES, "substrate/pattern.py")

#: All that a CPPN can be told of a link, in the order of `describe`.
FEATURES = ("x1", "y1", "z1", "x2", "y2", "z2", "dx", "dy", "dz", "d", "1")
FIRST_OUTPUT = len(FEATURES)

Place = tuple[float, float, float]
#: Whether links within a sheet may go up, down, along a row, and back to their source.
Topology = tuple[bool, bool, bool, bool]
#: The nodes that an output needs, all genomes' links, the values that they work on, and the output.
Program = tuple[np.ndarray, np.ndarray, np.ndarray, int]


def rewired(programs: Programs, features: Sequence[str]) -> Programs:
    """CPPNs whose inputs are these features, made to read them from among all ``FEATURES``."""
    nodes, links = programs.nodes.copy(), programs.links.copy()
    width = programs.width - len(features) + FIRST_OUTPUT
    slots = np.array([*map(FEATURES.index, features), *range(FIRST_OUTPUT, width)])
    nodes["slot"], links["source"] = slots[nodes["slot"]], slots[links["source"]]
    return programs._replace(nodes=nodes, links=links, inputs=FIRST_OUTPUT, width=width)


@numba.njit
def nodes_for(programs: Programs, genome: int, outputs: tuple[int, int]) -> np.ndarray:
    """The part of a genome that two of its outputs need."""
    nodes = programs.nodes[programs.starts[genome] : programs.starts[genome + 1]]
    is_needed, needed, first = np.zeros(programs.width, np.bool_), np.empty_like(nodes), len(nodes)
    for output in outputs:
        is_needed[FIRST_OUTPUT + output] = True
    for node in nodes[::-1]:
        if is_needed[node.slot]:
            first -= 1
            needed[first] = node
            for link in range(node.first, node.last):
                is_needed[programs.links[link].source] = True
    return needed[first:]


@numba.njit
def program_for(programs: Programs, genome: int, output: int, values: np.ndarray) -> Program:
    return nodes_for(programs, genome, (output, output)), programs.links, values, output


@helper
def describe(values: np.ndarray, source: Place, target: Place) -> None:
    """Write a link's ``FEATURES`` at the front of ``values``."""
    dx, dy, dz = target[0] - source[0], target[1] - source[1], target[2] - source[2]
    values[0], values[1], values[2] = source
    values[3], values[4], values[5] = target
    values[6], values[7], values[8] = dx, dy, dz
    values[9], values[10] = math.sqrt(dx * dx + dy * dy + dz * dz), 1.0


@helper
def finite(answer: float) -> float:
    """Unbounded activations can overflow; that counts as 0."""
    return answer if math.isfinite(answer) else 0.0


@helper
def ask(program: Program, source: Place, target: Place) -> float:
    """The output for one link."""
    nodes, links, values, output = program
    describe(values, source, target)
    run(nodes, links, values)
    return finite(values[np.uint32(FIRST_OUTPUT + output)])


@helper
def place_of(points: np.ndarray, neuron: int) -> Place:
    return points[neuron, 0], points[neuron, 1], points[neuron, 2]


@helper
def allows(topology: Topology, source: Place, target: Place) -> bool:
    """Whether a topology has a link between two neurons of a sheet."""
    up, down, along, back = topology
    if source[1] == target[1]:
        return back if source == target else along
    return up if target[1] > source[1] else down


@helper
def quarter(x: float, y: float, half_width: float, which: int) -> tuple[float, float]:
    """The centre of one of a cell's four children."""
    return x + half_width * ((which & 1) - 0.5), y + half_width * ((which >> 1) - 0.5)

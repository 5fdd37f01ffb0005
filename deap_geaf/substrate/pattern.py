"""What every way of placing neurons asks of a CPPN."""

import math

import numba
import numpy as np

from deap_geaf.cppn import Programs, queries
from deap_geaf.cppn.queries import run
from deap_geaf.jit import helper
from deap_geaf.substrate.design import CPPN_INPUTS, Topology

SOURCES = (*queries.SOURCES, "substrate/pattern.py")

#: One genome's nodes, all genomes' links, and the values that they work on.
Program = tuple[np.ndarray, np.ndarray, np.ndarray]


@numba.njit
def weight_program(programs: Programs, genome: int, values: np.ndarray) -> Program:
    """A genome's nodes for its first output, with what ``ask`` needs to run them."""
    nodes = programs.nodes[programs.starts[genome] : programs.first_done[genome]]
    return nodes, programs.links, values


@helper
def ask(program: Program, x1: float, y1: float, x2: float, y2: float) -> float:
    """The first output for a link. Unbounded activations can overflow; that counts as 0."""
    nodes, links, values = program
    values[0], values[1], values[2], values[3], values[4] = x1, y1, x2, y2, 1.0
    run(nodes, links, values)
    return values[CPPN_INPUTS] if math.isfinite(values[CPPN_INPUTS]) else 0.0


@helper
def allows(topology: Topology, x1: float, y1: float, x2: float, y2: float) -> bool:
    """Whether a topology has a link between two hidden neurons."""
    up, down, along, back = topology
    if y1 == y2:
        return back if x1 == x2 else along
    return up if y2 > y1 else down


@helper
def quarter(x: float, y: float, half_width: float, which: int) -> tuple[float, float]:
    """The centre of one of a cell's four children."""
    return x + half_width * ((which & 1) - 0.5), y + half_width * ((which >> 1) - 0.5)

"""Classic ES-HyperNEAT (Risi and Stanley, 2012).

Each neuron's weight pattern is divided as a quadtree; cells that stand in a band become links;
and neurons that are not on a path from an input to an output are removed.
"""

from typing import NamedTuple

import numpy as np

from deap_geaf.cppn import Programs
from deap_geaf.jit import helper, kernel
from deap_geaf.substrate.pattern import (
    SOURCES,
    Place,
    Program,
    Topology,
    allows,
    ask,
    place_of,
    program_for,
    quarter,
)

#: A tree of depth 4 is whole. Deeper ones divide, coarse cells first, until they have this many.
MAX_CELLS = 1365

_CELL = np.dtype(
    [(name, "f8") for name in ("x", "y", "half_width", "weight", "total", "squares")]
    + [(name, "i8") for name in ("level", "children", "leaves", "role")]
)
_IGNORED, _OPENED, _LINKED = range(3)
#: Its place, the height of the sheet that it explores, and whether it looks for outgoing links.
_Neuron = tuple[Place, float, bool]


class Rules(NamedTuple):
    """A ``Substrate``'s settings, in a form that Numba reads."""

    depth: int
    initial_depth: int
    iterations: int
    variance_threshold: float
    band_threshold: float
    topology: Topology
    z: float


@helper
def _weight(program: Program, neuron: _Neuron, x: float, y: float) -> float:
    own, z, outgoing = neuron
    return ask(program, own, (x, y, z)) if outgoing else ask(program, (x, y, z), own)


@helper
def _variance(cell: np.record) -> float:
    return cell.squares / cell.leaves - (cell.total / cell.leaves) ** 2


@helper
def _sum_children(tree: np.ndarray, cell: np.record) -> None:
    cell.total, cell.squares, cell.leaves = 0.0, 0.0, 0
    for i in range(cell.children, cell.children + 4):
        cell.total += tree[i].total
        cell.squares += tree[i].squares
        cell.leaves += tree[i].leaves


@helper
def _divide(program: Program, neuron: _Neuron, rules: Rules, tree: np.ndarray) -> tuple[int, bool]:
    """Build the tree breadth first. Returns its size, and whether it ran out of room."""
    root = tree[0]
    root.x, root.y, root.half_width, root.level, root.role = 0.0, 0.0, 1.0, -1, _OPENED
    count, cut = 1, False
    for i in range(len(tree)):
        if i == count:
            break
        cell = tree[i]
        cell.children = 0
        if cell.role != _OPENED:
            continue
        if count + 4 > len(tree):
            cut = True
            continue
        cell.children, count = count, count + 4
        for which in range(4):
            child = tree[cell.children + which]
            child.x, child.y = quarter(cell.x, cell.y, cell.half_width, which)
            child.half_width, child.level = cell.half_width / 2, cell.level + 1
            child.weight = _weight(program, neuron, child.x, child.y)
            child.total, child.squares, child.leaves = child.weight, child.weight**2, 1
        _sum_children(tree, cell)
        level, varied = cell.level + 1, _variance(cell) > rules.variance_threshold
        deeper = level < rules.depth and (level < rules.initial_depth or varied)
        for which in range(4):
            tree[cell.children + which].role = _OPENED if deeper else _IGNORED
    for i in range(count - 1, -1, -1):
        if tree[i].children:
            _sum_children(tree, tree[i])
    return count, cut


@helper
def _in_band(program: Program, neuron: _Neuron, cell: np.record, threshold: float) -> bool:
    for dx, dy in ((2 * cell.half_width, 0.0), (0.0, 2 * cell.half_width)):
        before = _weight(program, neuron, cell.x - dx, cell.y - dy)
        if abs(cell.weight - before) > threshold:
            after = _weight(program, neuron, cell.x + dx, cell.y + dy)
            if abs(cell.weight - after) > threshold:
                return True
    return False


@helper
def _explore(
    program: Program, neuron: _Neuron, rules: Rules, tree: np.ndarray, topology: Topology
) -> tuple[int, bool]:
    """Mark as linked the cells of a neuron's pattern that are uniform and stand in a band."""
    count, cut = _divide(program, neuron, rules, tree)
    for i in range(1, count):
        tree[i].role = _IGNORED
    for i in range(count):
        if tree[i].role == _OPENED:
            for j in range(tree[i].children, tree[i].children + 4):
                child = tree[j]
                if child.children and _variance(child) > rules.variance_threshold:
                    child.role = _OPENED
                elif allows(topology, neuron[0], (child.x, child.y, rules.z)) and _in_band(
                    program, neuron, child, rules.band_threshold
                ):
                    child.role = _LINKED
    return count, cut


@helper
def _find(cells: np.ndarray, count: int, x: float, y: float) -> int:
    for i in range(count):
        if cells[i, 0] == x and cells[i, 1] == y:
            return i
    return count


@helper
def _remove_dead_ends(
    cells: np.ndarray, count: int, links: np.ndarray, inputs: int, useful: np.ndarray
) -> int:
    """Every neuron was reached from an input; keep those that also reach an output."""
    room, outputs = len(cells), links.shape[1] - len(cells)
    kept = 0
    for i in range(count):
        useful[i] = False
        for output in range(outputs):
            useful[i] |= links[inputs + i, room + output]
    growing = True
    while growing:
        growing = False
        for i in range(count):
            if not useful[i]:
                for j in range(count):
                    if useful[j] and links[inputs + i, j]:
                        useful[i] = growing = True
    for i in range(count):
        if useful[i]:
            cells[kept, 0], cells[kept, 1] = cells[i, 0], cells[i, 1]
            for column in range(links.shape[1]):
                links[inputs + kept, column] = links[inputs + i, column]
            for row in range(inputs + count):
                links[row, kept] = links[row, i]
            kept += 1
    return kept


@kernel(*SOURCES)
def discover(
    programs: Programs,
    output: int,
    inputs: np.ndarray,
    outputs: np.ndarray,
    rules: Rules,
    positions: np.ndarray,
    counts: np.ndarray,
    cut: np.ndarray,
    links: np.ndarray,
) -> None:
    """Fill in each genome's neurons, and ``links[genome, inputs + hidden, hidden + outputs]``."""
    values, tree = np.zeros(programs.width), np.zeros(MAX_CELLS, _CELL)
    room, anywhere = positions.shape[1], (True, True, True, True)
    useful = np.zeros(room, np.bool_)
    for g in range(len(positions)):
        program, cells, count = program_for(programs, g, output, values), positions[g], 0
        first, last = 0, len(inputs)
        # The inputs look for neurons, then each round's new neurons do, and last the outputs.
        for turn in range(rules.iterations + 2):
            outgoing = turn <= rules.iterations
            for n in range(first, last) if outgoing else range(len(outputs)):
                if not outgoing:
                    place = place_of(outputs, n)
                elif turn == 0:
                    place = place_of(inputs, n)
                else:
                    place = place_of(cells, n - len(inputs))
                topology = rules.topology if outgoing and turn else anywhere
                size, full = _explore(program, (place, rules.z, outgoing), rules, tree, topology)
                cut[g] |= full
                for cell in tree[:size]:
                    if cell.role != _LINKED:
                        continue
                    found = _find(cells, count, cell.x, cell.y)
                    if not outgoing:
                        if found < count:
                            links[g, len(inputs) + found, room + n] = True
                    elif found == room:
                        cut[g] = True
                    else:
                        cells[found, 0], cells[found, 1] = cell.x, cell.y
                        count = max(count, found + 1)
                        links[g, n, found] = True
            first, last = last, len(inputs) + count
        counts[g] = _remove_dead_ends(cells, count, links[g], len(inputs), useful)

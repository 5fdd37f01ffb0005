"""The neuromodulation paper's multi-resolution variance mask.

Only the children of active cells are queried, so the cost follows them and not the grid.
"""

import numpy as np

from deap_geaf.cppn import Programs
from deap_geaf.jit import helper, kernel
from deap_geaf.substrate.pattern import SOURCES, Place, Program, ask, program_for, quarter


@helper
def _variance(program: Program, source: Place, centre: Place, half_width: float) -> float:
    """Of the source's pattern, over a cell's four children."""
    (x, y, z), total, squares = centre, 0.0, 0.0
    for which in range(4):
        child_x, child_y = quarter(x, y, half_width, which)
        value = ask(program, source, (child_x, child_y, z))
        total, squares = total + value, squares + value * value
    return squares / 4 - total * total / 16


@helper
def _divide(cells: np.ndarray, count: int, centre: Place, half_width: float) -> int:
    x, y, z = centre
    for which in range(4):
        cells[count + which, 0], cells[count + which, 1] = quarter(x, y, half_width, which)
        cells[count + which, 2] = z
    return count + 4


@kernel(*SOURCES)
def discover(
    programs: Programs,
    output: int,
    source: Place,
    z: float,
    depth: int,
    threshold: float,
    positions: np.ndarray,
    counts: np.ndarray,
    cut: np.ndarray,
) -> None:
    """Fill in each genome's active cells, level by level. Where room ends, high variance wins."""
    values, variances = np.zeros(programs.width), np.empty(positions.shape[1])
    for g in range(len(positions)):
        program, cells = program_for(programs, g, output, values), positions[g]
        first, count = 0, _divide(cells, 0, (0.0, 0.0, z), 1.0)
        for level in range(depth):
            half_width, last, wanted = 0.5 ** (level + 1), count, 0
            # The first level divides as a whole, by the variance among its own four cells.
            whole = _variance(program, source, (0.0, 0.0, z), 1.0) if level == 0 else 0.0
            for i in range(first, last):
                x, y = cells[i, 0], cells[i, 1]
                variances[i] = _variance(program, source, (x, y, z), half_width) if level else whole
                if variances[i] > threshold:
                    wanted += 1
            room = (len(cells) - count) // 4
            cut[g] = wanted > room
            for _ in range(wanted - room):
                weakest = -1
                for i in range(first, last):
                    weaker = weakest < 0 or variances[i] <= variances[weakest]
                    if variances[i] > threshold and weaker:
                        weakest = i
                variances[weakest] = -np.inf
            for i in range(first, last):
                if variances[i] > threshold:
                    count = _divide(cells, count, (cells[i, 0], cells[i, 1], z), half_width)
            first = last
            if cut[g]:
                break
        counts[g] = count

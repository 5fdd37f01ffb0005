"""A picture of a front, or of an archive."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from deap_geaf.algorithms.charts import Chart
from deap_geaf.plots.canvas import MAIN, colour_bar, panels, title

#: More axes than these are reduced to the two along which the points spread most.
_MOST_AXES = 4


def plot_chart(chart: Chart) -> Figure:
    """A panel for each two of its axes. Each cell of a grid shows the fittest that lies in it."""
    if chart.points.shape[1] > _MOST_AXES:
        chart = _principal(chart)
    if chart.points.shape[1] == 1:
        heights = np.zeros(len(chart.points)) if chart.fitness is None else chart.fitness
        points = np.column_stack([chart.points, heights])
        chart = Chart(
            chart.kind, [*chart.names, "" if chart.fitness is None else "fitness"], points
        )
    pairs = [*combinations(range(len(chart.names)), 2)]
    figure, axes = panels(len(pairs), (5.6, 4.2), columns=3)
    for panel, pair in zip(axes, pairs, strict=True):
        across, up = pair[::-1] if chart.kind == "front" else pair  # a score goes up
        drawn = _draw(panel, chart, across, up)
        if chart.fitness is not None:
            colour_bar(drawn, "fitness")
        panel.set_xlabel(chart.names[across], parse_math=False)
        panel.set_ylabel(chart.names[up], parse_math=False)
    title(axes[0], f"The {chart.kind}: {len(chart.points):,} individuals")
    return figure


def _draw(axes: Any, chart: Chart, across: int, up: int) -> Any:
    x, y = chart.points[:, across], chart.points[:, up]
    if chart.fitness is None:
        axes.grid(alpha=0.2)
        axes.set_xscale("log" if x.max() > 30 * x.min() > 0 else "linear")
        return axes.scatter(x, y, color=MAIN)
    if not len(chart.edges):
        return axes.scatter(x, y, 14, chart.fitness)
    xs, ys = chart.edges[across], chart.edges[up]
    cells = np.full((len(ys) - 1, len(xs) - 1), np.nan)
    # As pyribs does, a value that rounding puts just below an edge counts as on it.
    rows, columns = (np.digitize(v + 1e-9, edges[1:-1]) for v, edges in ((y, ys), (x, xs)))
    np.fmax.at(cells, (rows, columns), chart.fitness)
    return axes.pcolormesh(xs, ys, cells)


def _principal(chart: Chart) -> Chart:
    centred = chart.points - chart.points.mean(axis=0)
    directions = np.linalg.eigh(centred.T @ centred).eigenvectors[:, :-3:-1]
    names = ["first principal component", "second principal component"]
    return Chart(chart.kind, names, centred @ directions, chart.fitness)

"""Line plots: activation functions, fitness over generations, and fronts."""

from collections.abc import Mapping, Sequence
from textwrap import fill

import numpy as np
from deap.tools import Logbook
from matplotlib.figure import Figure

from deap_geaf.expressions import Activation, to_numpy
from deap_geaf.plots.canvas import FAINT, MAIN, SECOND, panels, title

_TALLEST = 30
# Where two curves coincide, a dashed one lets the other show.
_COLOURS = [MAIN, SECOND, "tab:green", "tab:red", "tab:purple", "tab:brown"]
_LINES = 3 * ["solid"] + 3 * ["dashed"]


def plot_activations(activations: Sequence[Activation], names: Sequence[str] = ()) -> Figure:
    """Each function from -5 to 5, beside ReLU. ``names`` default to "Layer 1" and so on."""
    figure, axes = panels(len(activations), (3.6, 3.2))
    names = names or [f"Layer {i + 1}" for i in range(len(activations))]
    x = np.linspace(-5, 5, 1001)
    for panel, name, activation in zip(axes, names, activations, strict=True):
        y = to_numpy(activation)(x)
        panel.plot(x, np.maximum(x, 0), color=FAINT, linestyle=":", label="ReLU")
        panel.plot(x, np.where(abs(y) <= _TALLEST, y, np.nan), color=MAIN)  # poles leave a gap
        panel.set_xlabel("x")
        panel.grid(alpha=0.2)
        title(panel, f"{name}\n{fill(str(activation), 42, max_lines=3)}")
    axes[0].legend(frameon=False, loc="upper left")
    return figure


def plot_fitness(logbook: Logbook, label: str = "fitness") -> Figure:
    """The best and the mean fitness of each generation of one of our algorithms."""
    curves = {name: logbook.select(f"fitness_{name}") for name in ("best", "mean")}
    return plot_curves(logbook.select("gen"), curves, label)


def plot_curves(
    generations: Sequence[int], curves: Mapping[str, Sequence[float | None]], label: str = "fitness"
) -> Figure:
    """For each name, a value in each of the generations."""
    figure, (axes,) = panels(1, (6.4, 3.6))
    axes.set_prop_cycle(color=_COLOURS, linestyle=_LINES)
    for values in curves.values():
        axes.plot(generations, np.array(values, float), marker="." if len(values) < 40 else None)
    axes.set(xlabel="generation", ylabel=label)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.grid(alpha=0.2)
    # Set afterwards, since a legend hides a label that starts with "_", and reads "$" as maths.
    legend = axes.legend(axes.lines, [""] * len(curves), frameon=False)
    for text, name in zip(legend.get_texts(), curves, strict=True):
        text.set(text=name, parse_math=False)
    return figure


def plot_front(sizes: Sequence[float], scores: Sequence[float], size_name: str) -> Figure:
    """The best score that each size reaches."""
    figure, (axes,) = panels(1, (6.4, 3.6))
    axes.step(sizes, scores, where="post", color=MAIN, marker="o")
    scale = "log" if max(sizes) > 30 * min(sizes) else "linear"
    axes.set(xlabel=size_name, ylabel="cross-validated score", xscale=scale)
    axes.grid(alpha=0.2)
    return figure


def plot_means(runs: Mapping[str, np.ndarray], label: str) -> Figure:
    """For each name, the mean over seeds of an array of (seeds, generations)."""
    means = {name: values.mean(axis=0).tolist() for name, values in runs.items()}
    last = max(map(len, means.values()))
    padded = {name: own + [None] * (last - len(own)) for name, own in means.items()}
    return plot_curves(range(last), padded, label)

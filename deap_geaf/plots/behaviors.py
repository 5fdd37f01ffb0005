"""Pictures that explain a network with several behaviors."""

import math
from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
from deap import tools
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from deap_geaf.algorithms import records_of
from deap_geaf.behaviors import Model, Task
from deap_geaf.behaviors.spaces.painter import TRAITS
from deap_geaf.plots.canvas import FAINT, MAIN, SECOND, panels, title
from deap_geaf.plots.curves import plot_activations, plot_fitness
from deap_geaf.plots.episodes import plot_returns

_CPPN_INPUTS = ("x1", "y1", "x2", "y2", "1")
_MOST_LINKS = 1500
_MOST_PATTERNS = 512


def explain(model: Model, tasks: Sequence[Task], logbook: tools.Logbook) -> dict[str, Figure]:
    """Every picture that suits the model, by file name."""
    names = [task.name for task in model.tasks]
    figures = {
        "fitness.png": plot_fitness(logbook),
        "activations.png": plot_activations([str(t.activation) for t in model.tasks], names),
        "modulators.png": plot_modulators(model),
    }
    if any(task.interface for task in tasks):
        figures["returns.png"] = plot_returns(logbook)
    else:
        figures["accuracy.png"] = plot_accuracy(logbook)
    if model.drawing:
        figures |= {
            "substrate.png": plot_substrate(model),
            "cppn.png": plot_cppn(model.drawing["cppn"], model.drawing.get("traits", TRAITS)),
        }
    if all(task.inputs is not None for task in tasks):
        figures["decisions.png"] = plot_decisions(model, tasks)
        if model.hidden:
            figures["neurons.png"] = plot_usage(model, tasks)
    return figures


def plot_accuracy(logbook: tools.Logbook) -> Figure:
    """The best individual's score on each task, in each generation."""
    rows = [record["accuracy"] for record in records_of(logbook)]
    names = list(rows[-1])
    figure, (axes,) = panels(1, (6.4, 1.3 + 0.3 * len(names)))
    scores = np.array([[row.get(name) for name in names] for row in rows], float).T
    image = axes.imshow(scores, aspect="auto", interpolation="nearest", vmax=1, cmap="viridis")
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set_xlabel("generation")
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    figure.colorbar(image, label="score")
    return figure


def plot_substrate(model: Model) -> Figure:
    """The neurons where they stand, with positive links in blue and negative ones in orange."""
    assert model.drawing is not None
    inputs, hidden, outputs = (
        np.reshape(model.drawing[kind], (-1, 2)) for kind in ("inputs", "hidden", "outputs")
    )
    weights, count = model.modules[0], len(hidden)
    layer = weights.layers[0]
    groups = [
        (inputs, hidden, layer.weights[0, :, :count]),
        (hidden, outputs, weights.readout[0, :count]),
    ]
    if layer.recurrent is not None:
        groups.append((hidden, hidden, layer.recurrent[0, :count, :count]))
    links = [(a[i], b[j], w[i, j]) for a, b, w in groups for i, j in np.argwhere(w)]
    figure, (axes,) = panels(1, (5.6, 5.4))
    _draw_links(axes, links)
    for points, marker, label in (
        (inputs, "s", "input"),
        (hidden, "o", "hidden"),
        (outputs, "^", "output"),
    ):
        size, face = (
            (60 / max(count / 20, 1) ** 0.5, "white") if label == "hidden" else (90, "black")
        )
        axes.scatter(
            *points.T, size, face, marker=marker, edgecolors="black", label=label, zorder=3
        )
    axes.set_aspect("equal")
    axes.update_datalim([(-1, -1), (1, 1)])
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    title(axes, f"{count} hidden neurons, {len(links)} links (blue positive, orange negative)")
    return figure


def plot_cppn(genes: dict[str, Any], traits: Sequence[str] = TRAITS) -> Figure:
    """A CPPN's nodes and enabled links, from ``CPPN.to_json()``. Inputs are on the left."""
    functions = {
        key: activation.removeprefix("plain_") for key, _, _, activation, *_ in genes["nodes"]
    }
    links = [(source, target, weight) for source, target, weight, on in genes["links"] if on]
    outputs = [key for key in functions if key < len(traits)]
    sources = {key: [a for a, b, _ in links if b == key] for key in functions}
    column = {-i - 1: 0 for i in range(len(_CPPN_INPUTS))}
    for key in TopologicalSorter(sources).static_order():
        column.setdefault(key, 1 + max((column[a] for a in sources.get(key, ())), default=0))
    last = 1 + max(place for key, place in column.items() if key not in outputs)
    column |= dict.fromkeys(outputs, last)
    position: dict[int, tuple[float, float]] = {}
    for x in range(last + 1):
        keys = sorted((key for key in column if column[key] == x), key=abs)
        position |= {
            key: (x, -(i + 0.5) / len(keys) + 0.03 * (x % 2)) for i, key in enumerate(keys)
        }

    figure, (axes,) = panels(1, (max(5.5, 1.3 * last + 2), 4.6))
    _draw_links(axes, [(position[a], position[b], weight) for a, b, weight in links])
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": FAINT}
    for key, point in position.items():
        label = _CPPN_INPUTS[-key - 1] if key < 0 else functions[key]
        label += f" → {traits[key]}" if key in outputs else ""
        axes.text(*point, label, ha="center", va="center", bbox=box, fontsize=9)
    axes.set(xlim=(-0.3, last + 0.4), ylim=(-1.02, 0.04))
    axes.axis("off")
    title(axes, "CPPN (blue positive, orange negative)")
    return figure


def plot_decisions(model: Model, tasks: Sequence[Task]) -> Figure:
    """With two inputs, each task's decision surface. Otherwise its outputs beside its targets."""
    figure, axes = panels(len(tasks), (2.7, 2.8), columns=5)
    for panel, task in zip(axes, tasks, strict=True):
        inputs, targets = task.inputs[:_MOST_PATTERNS], task.targets[:_MOST_PATTERNS]

        def shown(points: np.ndarray, task: Task = task) -> np.ndarray:
            outputs = model.prepared_outputs(points, task.name)
            return outputs.argmax(axis=1) if task.kind == "multiclass" else outputs[:, -1]

        if inputs.shape[1] == 2:
            low, high = inputs.min(axis=0), inputs.max(axis=0)
            margin = np.maximum(0.25 * (high - low), 0.1)
            grid = np.meshgrid(*np.linspace(low - margin, high + margin, 90).T)
            surface = shown(np.stack(grid, axis=-1).reshape(-1, 2)).reshape(90, 90)
            limits = (0, 1) if task.kind == "binary" else (targets.min(), targets.max())
            colours = {"cmap": "RdBu", "vmin": limits[0], "vmax": limits[1]}
            panel.pcolormesh(*grid, surface, alpha=0.75, **colours)
            size = 90 if len(inputs) < 20 else 12
            panel.scatter(*inputs.T, size, targets, edgecolors="white", **colours)
        else:
            order = np.argsort(targets, kind="stable") if len(targets) > 64 else slice(None)
            panel.plot(targets[order], "o", color=FAINT, fillstyle="none", label="target")
            panel.plot(shown(inputs)[order], ".", color=MAIN, markersize=4, label="output")
            panel.set_xlabel("pattern")
        title(panel, f"{task.name}: {model.score(task):.0%}")
    if tasks[0].inputs.shape[1] == 2:
        figure.supxlabel("Dots are targets; blue is high.", fontsize=9)
    else:
        axes[0].legend(frameon=False, fontsize=8)
    return figure


def plot_modulators(model: Model) -> Figure:
    """The tasks in NT space, seen along two of its axes. A hollow mark has an inverted output."""
    figure, axes = panels(2, (4.2, 4.0))
    for panel, (across, up) in zip(axes, ((0, 1), (2, 1)), strict=True):
        names: dict[tuple[float, float], list[str]] = {}  # close marks share one label
        for task in model.tasks:
            assert task.nt is not None
            point, upright = (task.nt[across], task.nt[up]), task.nt[3] > 0.5
            face = MAIN if upright else "none"
            panel.scatter(*point, 35 if upright else 130, facecolors=face, edgecolors=MAIN)
            near = (other for other in names if math.dist(other, point) < 0.1)
            names.setdefault(next(near, point), []).append(task.name)
        for point, together in names.items():
            place = {"xytext": (0, 12), "textcoords": "offset points", "ha": "center"}
            panel.annotate("\n".join(together), point, fontsize=8, parse_math=False, **place)
        panel.set(xlabel=TRAITS[2 + across], ylabel=TRAITS[2 + up])
        panel.update_datalim([(0, 0), (1, 1)])
        panel.margins(0.12)
        panel.grid(alpha=0.2)
    figure.suptitle("Tasks in NT space (a ring inverts the output)", fontsize=10)
    return figure


def plot_usage(model: Model, tasks: Sequence[Task]) -> Figure:
    """Which neurons each task uses: how far each moves its output, against the strongest."""
    usage = np.array([model.usage(task.inputs[:_MOST_PATTERNS], task.name) for task in tasks])
    figure, (axes,) = panels(1, (6.4, 1.5 + 0.3 * len(tasks)))
    shares = usage / np.maximum(usage.max(axis=1, keepdims=True), 1e-30)
    image = axes.imshow(shares, aspect="auto", interpolation="nearest", cmap="Blues", vmin=0)
    axes.set_yticks(range(len(tasks)), [task.name for task in tasks], parse_math=False)
    axes.set_xlabel("hidden neuron")
    axes.locator_params(axis="x", integer=True)
    figure.colorbar(image, label="use")
    title(axes, "How far each neuron moves each task's output")
    return figure


def _draw_links(axes: Any, links: list[tuple[Any, Any, float]]) -> None:
    links = sorted(links, key=lambda link: -abs(link[2]))[:_MOST_LINKS]
    if links:
        axes.add_collection(
            LineCollection(
                [(start, end) for start, end, _ in links],
                colors=[MAIN if weight > 0 else SECOND for *_, weight in links],
                linewidths=[0.3 + 2 * abs(weight / (links[0][2] or 1)) for *_, weight in links],
                alpha=min(0.7, 6 / len(links) ** 0.5),
            )
        )

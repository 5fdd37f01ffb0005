"""Pictures that explain a network with several behaviors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import tools
from matplotlib.figure import Figure

from deap_geaf.algorithms import records_of
from deap_geaf.behaviors import Model, Task
from deap_geaf.behaviors.spaces.painter import TRAITS
from deap_geaf.behaviors.task_model import TaskModel
from deap_geaf.plots.canvas import FAINT, MAIN, SECOND, colour_bar, panels, short, title
from deap_geaf.plots.curves import plot_activations, plot_fitness
from deap_geaf.plots.episodes import plot_returns
from deap_geaf.plots.substrates import plot_cppn, plot_substrate, plot_weights

_MOST_PATTERNS = 512


def explain(model: TaskModel, tasks: Sequence[Task], logbook: tools.Logbook) -> dict[str, Figure]:
    """Every picture that suits the model, by file name."""
    figures, has_data = (
        {"fitness.png": plot_fitness(logbook)},
        all(task.inputs is not None for task in tasks),
    )
    if any(task.interface for task in tasks):
        figures["returns.png"] = plot_returns(logbook)
    else:
        figures["accuracy.png"] = plot_accuracy(logbook)
    if has_data:
        figures["decisions.png"] = plot_decisions(model, tasks)
    if not isinstance(model, Model):
        return figures | {"network.png": plot_cppn(model)}
    if any(module.layers for module in model.modules):
        users: dict[str, list[str]] = {}
        for task in model.tasks:
            users.setdefault(str(task.activation), []).append(task.name)
        names = [short(", ".join(own)) for own in users.values()]
        figures["activations.png"] = plot_activations([*users], names)
        figures["modulators.png"] = plot_modulators(model)
    if model.drawing:
        figures["substrate.png"] = plot_substrate(model)
        figures["weights.png"], figures["cppn.png"] = plot_weights(model), plot_cppn(model)
    if has_data and model.hidden:
        figures["neurons.png"] = plot_usage(model, tasks)
    return figures


def plot_accuracy(logbook: tools.Logbook) -> Figure:
    """The best individual's score on each task, in each generation."""
    rows = [record["accuracy"] for record in records_of(logbook)]
    names = list(rows[-1])
    figure, (axes,) = panels(1, (6.4, 1.3 + 0.3 * len(names)))
    scores = np.array([[row.get(name) for name in names] for row in rows], float).T
    image = axes.imshow(scores, aspect="auto", interpolation="nearest", vmax=1, cmap="viridis")
    axes.set_yticks(range(len(names)), [*map(short, names)], parse_math=False)
    axes.set_xlabel("generation")
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    colour_bar(image, "score")
    return figure


def plot_decisions(model: TaskModel, tasks: Sequence[Task]) -> Figure:
    """With two inputs, each task's decision surface. Otherwise its outputs beside its targets."""
    figure, axes = panels(len(tasks), (2.7, 2.8), columns=5)
    for panel, task in zip(axes, tasks, strict=True):
        inputs, targets = task.inputs[:_MOST_PATTERNS], task.targets[:_MOST_PATTERNS]

        def shown(points: np.ndarray, task: Task = task) -> np.ndarray:
            outputs = model.prepared_outputs(points, task.name)
            return outputs.argmax(axis=1) if task.kind == "multiclass" else outputs[:, -1]

        if task.kind == "location":
            _draw_location(panel, model, task)
        elif inputs.shape[1] == 2:
            low, high = inputs.min(axis=0), inputs.max(axis=0)
            margin = np.maximum(0.25 * (high - low), 0.1)
            grid = np.meshgrid(*np.linspace(low - margin, high + margin, 90).T)
            surface = shown(np.stack(grid, axis=-1).reshape(-1, 2)).reshape(90, 90)
            limits = (0, 1) if task.kind == "binary" else (targets.min(), targets.max())
            colours = {"cmap": "RdBu", "vmin": limits[0], "vmax": limits[1]}
            extent = np.column_stack([low - margin, high + margin]).ravel()
            panel.imshow(
                surface, extent=extent, origin="lower", aspect="auto", alpha=0.75, **colours
            )
            panel.set_axis_off()
            size = 90 if len(inputs) < 20 else 12
            panel.scatter(*inputs.T, size, targets, edgecolors="white", **colours)
        else:
            order = np.argsort(targets, kind="stable") if len(targets) > 64 else slice(None)
            panel.plot(targets[order], "o", color=FAINT, fillstyle="none", label="target")
            panel.plot(shown(inputs)[order], ".", color=MAIN, markersize=4, label="output")
            panel.set_xlabel("pattern")
        title(panel, f"{short(task.name)}: {model.score(task):.0%}")
    if tasks[0].inputs.shape[1] == 2:
        figure.supxlabel("Inputs go right and up. Dots are targets; blue is high.", fontsize=9)
    else:
        axes[0].legend(frameon=False, fontsize=8)
    return figure


def _draw_location(axes: Any, model: TaskModel, task: Task) -> None:
    """The first picture, with its target and the answer."""
    assert task.picture is not None
    axes.imshow(task.inputs[0].reshape(*task.picture[:2], -1).mean(axis=2), "Greys")
    said = model.prepared_outputs(task.inputs[:1], task.name)[0]
    axes.plot(*task.targets[0, ::-1], "o", color=FAINT, fillstyle="none", label="target")
    axes.plot(*said[::-1], "x", color=SECOND, label="output")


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
            names.setdefault(next(near, point), []).append(short(task.name))
        for point, together in names.items():
            place = {"xytext": (0, 12), "textcoords": "offset points", "ha": "center"}
            panel.annotate("\n".join(together), point, fontsize=8, parse_math=False, **place)
        panel.set(xlabel=TRAITS[2 + across], ylabel=TRAITS[2 + up])
        panel.update_datalim([(0, 0), (1, 1)])
        panel.margins(0.12)
        panel.grid(alpha=0.2)
    figure.suptitle("Each task's modulator levels (a ring inverts the output)", fontsize=10)
    return figure


def plot_usage(model: Model, tasks: Sequence[Task]) -> Figure:
    """Which neurons each task uses: how far each moves its output, against the strongest."""
    usage = np.array([model.usage(task.inputs[:_MOST_PATTERNS], task.name) for task in tasks])
    figure, (axes,) = panels(1, (6.4, 1.5 + 0.3 * len(tasks)))
    shares = usage / np.maximum(usage.max(axis=1, keepdims=True), 1e-30)
    image = axes.imshow(shares, aspect="auto", interpolation="nearest", cmap="Blues", vmin=0)
    axes.set_yticks(range(len(tasks)), [short(task.name) for task in tasks], parse_math=False)
    axes.set_xlabel("hidden neuron")
    axes.locator_params(axis="x", integer=True)
    colour_bar(image, "use")
    title(axes, "How far each neuron moves each task's output")
    return figure

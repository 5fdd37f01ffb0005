"""Pictures of a substrate, of its weights, and of the genome that drew it.

Each takes a model, or an individual with the evaluator that knows what it stands for.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate, count, pairwise
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from deap_geaf.behaviors import Model, PlainModel
from deap_geaf.behaviors.network.links import Block, blocks_of
from deap_geaf.behaviors.spaces.painter import TRAITS
from deap_geaf.behaviors.spaces.task_genes import body_of
from deap_geaf.cppn import CPPN
from deap_geaf.errors import InputError
from deap_geaf.plots.canvas import FAINT, MAIN, SECOND, colour_bar, panels, short, title
from deap_geaf.substrate import Substrate

_USUAL_FEATURES = ("x1", "y1", "x2", "y2", "1")
_MOST_LINKS, _MOST_ROWS, _FIELDS = 1500, 400, 3
_SIGNS = LinearSegmentedColormap.from_list("signs", [SECOND, "white", MAIN])
_LEGEND = "blue positive, orange negative"
# A sheet in a stack is seen from above and from the side: this takes x, y and z to the page.
_SLANT = np.array([[1, 0], [0.45, 0.3], [0, 0.15]])


def plot_substrate(model: Any, evaluator: Any = None) -> Figure:
    """The neurons where they stand, and the strongest links. Sheets that overlap are stacked."""
    model = _drawn(model, evaluator)
    sheets, module = _sheets(model), model.modules[0]
    names = ["inputs", *(f"hidden {n}" for n in range(1, len(sheets) - 1)), "outputs"]
    is_stacked = _may_overlap(model.drawing)
    figure, (axes,) = panels(1, (6.4, 1.2 + 1.7 * len(sheets)) if is_stacked else (5.6, 5.4))
    if is_stacked:
        sheets = [_stack(axes, *own) for own in zip(sheets, names, count())]
        axes.axis("off")
    else:
        axes.set(xlabel="x", ylabel="y")

    padded = (
        np.pad(points, {0: (0, layer.bias.shape[1] - len(points))})
        for points, layer in zip(sheets[1:-1], module.layers, strict=True)
    )
    places = np.concatenate([sheets[0], sheets[-1], *padded])
    sources, targets, weights = map(
        np.concatenate, zip(*map(_strongest, blocks_of([module])), strict=True)
    )
    _draw_links(axes, places[sources], places[targets], weights)
    markers = ["s", *"o" * (len(sheets) - 2), "^"]
    for level, (points, name, marker) in enumerate(zip(sheets, names, markers, strict=True)):
        size = 70 / max(len(points) / 16, 1)
        face = str(1 - (level - 1) / len(sheets)) if marker == "o" else "black"
        axes.scatter(*points.T, size, face, marker=marker, edgecolors="black", label=name, zorder=3)
    if not is_stacked:
        figure.legend(loc="outside lower center", ncols=4, frameon=False)
    title(axes, f"{model.links:,} of {model.possible_links:,} possible links ({_LEGEND})")
    return figure


def plot_weights(model: Any, evaluator: Any = None) -> Figure:
    """The weights into each sheet. Of a grid of inputs, also what three neurons see."""
    model = _drawn(model, evaluator)
    module, sheets = model.modules[0], _sheets(model)
    design = _design(model.drawing)
    grid = design and design.sheets[0].grid
    real = np.concatenate(
        [np.ones(len(sheets[0]) + len(sheets[-1]), bool), *(one.real[0] for one in module.layers)]
    )
    matrices = [b.weights[0][np.ix_(real[b.sources], real[b.targets])] for b in blocks_of([module])]
    names = [
        f"{how} hidden {n}"
        for n, layer in enumerate(module.layers, 1)
        for how in (["into"] if layer.recurrent is None else ["into", "within"])
    ]
    pictures = dict(zip([*names, "into the outputs"], matrices, strict=True))
    if grid and (reached := matrices[0].shape[1]):
        for neuron in np.linspace(0, reached - 1, _FIELDS + 2)[1:-1].round().astype(int):
            field = matrices[0][:, neuron].reshape(*grid.shape[:2], -1).sum(axis=2)
            pictures[f"from the grid into neuron {neuron}"] = field
    figure, axes = panels(len(pictures), (4.2, 3.6))
    for place, (panel, (name, matrix)) in enumerate(zip(axes, pictures.items(), strict=True)):
        labels = ("target", "source") if place < len(matrices) else ("column", "row")
        _draw_matrix(panel, matrix, labels)
        title(panel, name)
    return figure


def plot_cppn(genes: Any, evaluator: Any = None) -> Figure:
    """A genome's nodes and enabled links, with the inputs on the left.

    It also takes a ``CPPN`` alone, or its ``to_json()``, whose outputs are then the usual ones.
    """
    genes, inputs, outputs = _genome(evaluator.model(genes) if evaluator else genes)
    labels = {-1 - place: name for place, name in enumerate(inputs)}
    for key, _, _, activation, *_ in genes["nodes"]:
        labels[key] = activation.removeprefix("plain_")
        labels[key] += f" → {outputs[key]}" if key < len(outputs) else ""
    links = [(source, target, weight) for source, target, weight, on in genes["links"] if on]
    for source, target, _ in links:
        labels[source] += " ↺" if source == target else ""
    columns = _columns(labels, links, len(outputs))
    place = {
        key: (x, -(i + 0.5) / len(keys) + 0.01 * (x % 2))
        for x, keys in enumerate(columns)
        for i, key in enumerate(keys)
    }

    size = max(5.5, 1.3 * len(columns) + 1), min(max(4.6, 0.3 * max(map(len, columns))), 30)
    figure, (axes,) = panels(1, size)
    starts, ends = ([place[link[end]] for link in links] for end in (0, 1))
    _draw_links(axes, np.array(starts), np.array(ends), np.array([link[2] for link in links]))
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": FAINT}
    for key, point in place.items():
        axes.text(
            *point, labels[key], ha="center", va="center", bbox=box, fontsize=9, parse_math=False
        )
    axes.set(xlim=(-0.3, len(columns) - 0.6), ylim=(-1.02, 0.04))
    axes.axis("off")
    title(axes, f"The genome ({_LEGEND})")
    return figure


def _drawn(subject: Any, evaluator: Any) -> Any:
    model = evaluator.model(subject) if evaluator else subject
    if not isinstance(model, Model) or not model.drawing:
        raise InputError("give the model of a substrate, or an individual and its evaluator")
    return model


def _design(drawing: Mapping[str, Any]) -> Any:
    """None for a model of format 1, which has one flat sheet."""
    return Substrate(**drawing["substrate"]) if "substrate" in drawing else None


def _may_overlap(drawing: Mapping[str, Any]) -> bool:
    design = _design(drawing)
    if design is None:
        return False
    has_grid = any(sheet.grid for sheet in design.sheets)
    return design.dimensions == 3 or has_grid or len(design.discovered) > 1


def _sheets(model: Any) -> list[np.ndarray]:
    """The coordinates of each sheet's real neurons."""
    inputs, outputs = np.array(model.drawing["inputs"]), np.array(model.drawing["outputs"])
    hidden = np.reshape(model.drawing["hidden"], (-1, inputs.shape[1]))
    counts = (int(layer.real.sum()) for layer in model.modules[0].layers)
    return [inputs, *(hidden[a:b] for a, b in pairwise(accumulate(counts, initial=0))), outputs]


def _stack(axes: Any, points: np.ndarray, name: str, level: int) -> np.ndarray:
    """Draw a sheet's outline, and return its neurons' places on the page."""
    lift = np.array([0, 1.2 * level])
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * 1.08 @ _SLANT[:2] + lift
    axes.fill(*corners.T, facecolor="none", edgecolor=FAINT)
    axes.text(*corners[1] + (0.1, 0), f"{name} ({len(points):,})", fontsize=9)
    centred = (
        points - points.mean(axis=0) * (np.arange(points.shape[1]) == 2) if len(points) else points
    )
    return centred @ _SLANT[: points.shape[1]] + lift


def _strongest(block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    weights = block.weights[0].ravel()
    chosen = np.flatnonzero(weights)
    if len(chosen) > _MOST_LINKS:
        chosen = chosen[np.argpartition(-abs(weights[chosen]), _MOST_LINKS)[:_MOST_LINKS]]
    rows, columns = np.divmod(chosen, len(block.targets))
    return block.sources[rows], block.targets[columns], weights[chosen]


def _draw_links(axes: Any, starts: np.ndarray, ends: np.ndarray, weights: np.ndarray) -> None:
    if len(weights):
        lines = LineCollection(
            list(np.stack([starts, ends], axis=1)),
            colors=np.where(weights > 0, MAIN, SECOND).tolist(),
            linewidths=0.3 + 2 * abs(weights) / (abs(weights).max() or 1),
            alpha=min(0.7, 6 / len(weights) ** 0.5),
        )
        axes.add_collection(lines)


def _draw_matrix(axes: Any, matrix: np.ndarray, labels: tuple[str, str]) -> None:
    if matrix.size:
        shown = matrix[tuple(np.s_[:: -(-side // _MOST_ROWS)] for side in matrix.shape)]
        limit, (rows, columns) = abs(shown).max() or 1, matrix.shape
        image = axes.imshow(
            shown, _SIGNS, vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest",
            extent=(-0.5, columns - 0.5, rows - 0.5, -0.5),
        )  # fmt: skip
        colour_bar(image)
    axes.set(xlabel=labels[0], ylabel=labels[1])
    axes.locator_params(integer=True, min_n_ticks=1)


def _genome(subject: Any) -> tuple[Mapping[str, Any], Sequence[str], Sequence[str]]:
    """The genes, and the names of the inputs and of the outputs."""
    if isinstance(subject, PlainModel):
        inputs = [f"input {n + 1}" for n in range(subject.n_inputs)]
        cues = [short(task.name) for task in subject.tasks] if subject.tasks[1:] else []
        outputs = [f"output {n + 1}" for n in range(subject.output_nodes)]
        return subject.genome.to_json(), inputs + cues, outputs
    if isinstance(subject, Model):
        drawing = _drawn(subject, None).drawing
        return drawing["cppn"], drawing["features"], drawing["traits"]
    genes = genome.to_json() if isinstance(genome := body_of(subject), CPPN) else subject
    if not isinstance(genes, Mapping):
        raise InputError("give a CPPN, a model, or an individual and its evaluator")
    read = -min((source for source, *_ in genes["links"]), default=0)
    inputs = [f"input {n + 1}" for n in range(read)]
    return genes, inputs if read > len(_USUAL_FEATURES) else _USUAL_FEATURES, TRAITS


def _columns(
    keys: Mapping[int, str], links: Sequence[tuple[int, int, float]], outputs: int
) -> list[list[int]]:
    """The inputs, the hidden nodes by their distance from them, and the outputs."""
    hidden, columns = {key for key in keys if key >= outputs}, [[key for key in keys if key < 0]]
    while hidden:
        waiting = {target for source, target, _ in links if source in hidden and source != target}
        columns.append(sorted(hidden - waiting or hidden))  # in a cycle, all wait for each other
        hidden -= {*columns[-1]}
    return [*columns, sorted(key for key in keys if 0 <= key < outputs)]

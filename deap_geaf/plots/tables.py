"""Pictures of a model of a table: its errors, and what it makes of each column."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from deap_geaf.activations import Model
from deap_geaf.activations.forward import first_inputs
from deap_geaf.data.columns.dates import Date
from deap_geaf.data.targets import as_target
from deap_geaf.plots.canvas import FAINT, MAIN, panels, short, title

_MOST_CLASSES, _MOST_BARS, _MOST_PANELS, _MOST_DOTS = 30, 25, 24, 5000


def plot_errors(model: Model, X: ArrayLike, y: ArrayLike) -> Figure:
    """A classifier's confusion matrix, or a regressor's errors against its predictions."""
    outputs = model.outputs(X)
    defined = np.isfinite(outputs).all(axis=1)
    outputs, y = outputs[defined], as_target(y)[defined]
    names = model.head().columns[:_MOST_PANELS]
    figure, axes = panels(len(names), (5.6, 4.8))
    if model.target.classes:
        _confusion(axes[0], model.target.classes, model.target.indices(y), outputs.argmax(axis=1))
        return figure
    shown = slice(None, None, len(y) // _MOST_DOTS + 1)
    said, truth = outputs[shown].T, y.reshape(outputs.shape)[shown].T
    for panel, name, own, true in zip(axes, names, said, truth, strict=False):
        panel.axhline(0, color=FAINT)
        panel.scatter(own, true - own, 8, color=MAIN, alpha=0.5)
        panel.set(xlabel="predicted", ylabel="true less predicted")
        title(panel, short(name))
    return figure


def plot_importance(importance: Mapping[str, float], loss_name: str = "loss") -> Figure:
    """A bar for each of the first columns of ``report.column_importance``."""
    names = [*importance][:_MOST_BARS]
    figure, (axes,) = panels(1, (6.4, 1 + 0.25 * len(names)))
    axes.barh(range(len(names)), [importance[name] for name in names], color=MAIN)
    axes.set_yticks(range(len(names)), map(short, names), parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel(f"rise in {loss_name} when the column is shuffled")
    return figure


def plot_input_neurons(model: Model, X: ArrayLike, names: Sequence[str] = ()) -> Figure:
    """What the first network reads of each numeric column, over the values that ``X`` has.

    A grey line is the value that passes straight on, and the others are the sums of its input
    neurons. Each is drawn as large as its weights in the next layer, so a column that is switched
    off is flat. ``names`` choose the columns and their order.
    """
    own, plan = model.preprocessor, model.members[0].plan
    places = {own.column_names[column]: i for i, column in enumerate(own.numeric)}
    shown = [name for name in names or places if name in places][:_MOST_PANELS]
    read = own.read(X)
    low, high = np.quantile(np.where(np.isnan(read), _fill(model), read), [0.005, 0.995], axis=0)
    grid = np.linspace(low, high, 400)
    columns = own.standardise(grid)
    with np.errstate(all="ignore"):
        inputs = own.inputs(np, columns, plan.value)
        inputs = first_inputs(np, plan, lambda name: own.value(np, columns, name), inputs)
    curves = (inputs - inputs.mean(axis=0)) * np.linalg.norm(plan.layers[0][1][:-1], axis=1)

    figure, axes = panels(max(len(shown), 1), (3.0, 2.3))
    for panel, name in zip(axes, shown, strict=False):
        i, column = places[name], own.numeric[places[name]]
        x = grid[:, column]
        x = x.astype("datetime64[s]") if isinstance(own.types[column], Date) else x
        panel.plot(x, curves[:, i], color=FAINT)
        for line in curves[:, own.n_inputs + i :: len(places)].T:
            panel.plot(x, line)
        panel.tick_params(labelsize=8)
        panel.tick_params("x", labelrotation=30)
        title(panel, short(name))
    for panel in axes[1:]:
        panel.sharey(axes[0])
    axes[0].autoscale()
    return figure


def _confusion(axes: Any, classes: Sequence[Any], truth: np.ndarray, said: np.ndarray) -> None:
    """Of many classes, the commonest are shown."""
    counts = np.array(
        [np.bincount(said[truth == i], minlength=len(classes)) for i in range(len(classes))]
    )
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:_MOST_CLASSES])
    counts, labels = counts[np.ix_(shown, shown)], [short(str(classes[i])) for i in shown]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        size = min(10, 120 / len(shown))
        axes.text(column, row, counts[row, column], ha="center", va="center", c=colour, size=size)
    axes.set_xticks(range(len(shown)), labels, parse_math=False, rotation=45, ha="right")
    axes.set_yticks(range(len(shown)), labels, parse_math=False)
    axes.set(xlabel="predicted", ylabel="true")


def _fill(model: Model) -> np.ndarray:
    own = model.preprocessor
    fill = np.zeros(own.n_columns)
    fill[own.numeric] = own.fill
    return fill

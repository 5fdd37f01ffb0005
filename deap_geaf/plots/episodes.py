"""Pictures of a network that acts in episodes."""

import math
from collections.abc import Sequence

import numpy as np
from deap import tools
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from deap_geaf.algorithms import records_of
from deap_geaf.behaviors import Model, Task
from deap_geaf.behaviors.tasks.seeds import UNSEEN
from deap_geaf.control.environment import Film
from deap_geaf.plots.canvas import MAIN, panels, title
from deap_geaf.storage import StrPath

_MOST_TASKS, _MOST_TRACES, _COLUMNS = 9, 10, 3
_PANEL, _CAPTION = (300, 200), 34
_FRAMES, _MILLISECONDS = 50, 100


def plot_returns(logbook: tools.Logbook) -> Figure:
    """The best individual's mean return on each task, in each generation."""
    rows = {
        record["gen"]: record["returns"] for record in records_of(logbook) if "returns" in record
    }
    names = list(rows[max(rows)])
    figure, axes = panels(len(names), (3.6, 2.8), columns=_COLUMNS)
    for panel, name in zip(axes, names, strict=True):
        returns = [row[name] for row in rows.values()]
        panel.plot(list(rows), returns, color=MAIN, marker="." if len(rows) < 40 else None)
        panel.set(xlabel="generation", ylabel="return")
        panel.locator_params(axis="x", integer=True, min_n_ticks=1)
        panel.grid(alpha=0.2)
        title(panel, name)
    return figure


def animate(model: Model, tasks: Sequence[Task], path: StrPath) -> None:
    """Write a GIF of an unseen episode in each of the first nine tasks.

    ``tasks`` bring the environments, in the order of the model's own.
    An environment that cannot draw itself is shown by its first ten observations over time.
    """
    films = {
        own.name: task.environment.film(model.controller(own.name), UNSEEN, _FRAMES)
        for own, task in zip(model.tasks[:_MOST_TASKS], tasks, strict=False)
        if task.environment
    }
    columns, (width, height) = min(len(films), _COLUMNS), (_PANEL[0], _PANEL[1] + _CAPTION)
    size, sheets = (columns * width, math.ceil(len(films) / columns) * height), []
    for share in np.linspace(0, 1, _FRAMES):
        sheets.append(Image.new("RGB", size, "white"))
        for place, (name, film) in enumerate(films.items()):
            row, column = divmod(place, columns)
            sheets[-1].paste(_panel(name, film, share), (column * width, row * height))
    sheets[0].save(path, "GIF", append_images=sheets[1:], duration=_MILLISECONDS, loop=0)


def _panel(name: str, film: Film, share: float) -> Image.Image:
    """The moment at which this share of the episode has passed."""
    steps = 1 + round(share * (len(film.rewards) - 1))
    panel = Image.new("RGB", (_PANEL[0], _PANEL[1] + _CAPTION), "white")
    caption = f"{name}\nstep {steps}, return {film.rewards[:steps].sum():.4g}"
    ImageDraw.Draw(panel).text((8, 3), caption, "black", font_size=12)
    if film.frames:
        picture = Image.fromarray(film.frames[round(share * (len(film.frames) - 1))])
        picture.thumbnail(_PANEL)
    else:
        picture = _traces(film.observations[:, :_MOST_TRACES].astype(float), steps)
    panel.paste(picture, ((_PANEL[0] - picture.width) // 2, _CAPTION))
    return panel


def _traces(observations: np.ndarray, steps: int) -> Image.Image:
    picture, (width, height) = Image.new("RGB", _PANEL, "white"), _PANEL
    across = np.linspace(8, width - 8, len(observations))[:steps]
    extent = np.maximum(abs(observations).max(axis=0), 1e-30)
    for k, values in enumerate((observations / extent)[:steps].T):
        points = np.column_stack([across, (1 - 0.9 * values) * height / 2]).ravel().tolist()
        ImageDraw.Draw(picture).line(points, to_hex(f"C{k}"), width=2)
    return picture

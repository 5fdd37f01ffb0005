"""A picture or a sound beside what a model makes of it."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from deap_geaf.data.signals import Picture, Sound
from deap_geaf.plots.canvas import MAIN, SECOND, panels, title

_MOST_POINTS = 50_000


def plot_signal(signal: Picture | Sound, result: np.ndarray, label: str = "Result") -> Figure:
    """The original, the result, and their difference. Of a sound, the first channel."""
    original = signal.channels.to_numpy()
    result = result.reshape(original.shape)
    draw = _pictures if isinstance(signal, Picture) else _waves
    figure = draw(signal, original, result)
    for panel, name in zip(figure.axes, ("Original", label, "Difference"), strict=False):
        title(panel, name)
    return figure


def _pictures(picture: Any, original: np.ndarray, result: np.ndarray) -> Figure:
    figure, axes = panels(3, (4.0, 4.0))
    for panel, values in zip(axes, (original, result), strict=False):
        panel.imshow(picture.image(values).convert("RGBA"))
    errors = abs(result - original).mean(axis=1).reshape(picture.pixels.shape[:2])
    figure.colorbar(axes[2].imshow(errors, cmap="magma", vmin=0), shrink=0.7)
    for panel in axes:
        panel.set_axis_off()
    return figure


def _waves(sound: Any, original: np.ndarray, result: np.ndarray) -> Figure:
    figure, axes = panels(3, (9.0, 2.0), columns=1)
    shown = slice(None, None, len(original) // _MOST_POINTS + 1)
    seconds, lines = sound.coordinates.to_numpy()[shown], (original, result, result - original)
    for panel, line, colour in zip(axes, lines, (MAIN, MAIN, SECOND), strict=True):
        panel.plot(seconds, line[shown, 0], color=colour, linewidth=0.5)
        panel.set_ylim(axes[0].get_ylim())
    axes[-1].set_xlabel("seconds")
    return figure

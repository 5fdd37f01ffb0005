"""The look that all pictures share."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

MAIN, SECOND, FAINT = "#0b6aa8", "#d9730d", "#9aa5ad"
_LONGEST_NAME = 24
# Most of the time that a picture takes goes into its ticks.
_MOST_INTERVALS = 4


def panels(count: int, size: tuple[float, float], columns: int = 4) -> tuple[Figure, list[Any]]:
    """A figure with ``count`` axes of a size in inches, in rows of at most ``columns``."""
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), dpi=110, layout="constrained")
    axes = [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.locator_params(nbins=_MOST_INTERVALS)
    return figure, axes


def colour_bar(image: Any, label: str = "") -> None:
    image.figure.colorbar(image, label=label, ticks=MaxNLocator(_MOST_INTERVALS - 1))


def short(name: str) -> str:
    """A name as a label. That of a column or a truth table may be wider than the figure."""
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def title(axes: Any, text: str) -> None:
    """Users' text is shown as it is, never read as mathtext."""
    axes.set_title(text, fontsize=10, parse_math=False, y=1)  # or each drawing would work y out

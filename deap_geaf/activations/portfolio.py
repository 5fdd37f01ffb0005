"""Where a search starts: networks that between them suit many tables."""

import csv
from importlib.resources import files
from typing import NamedTuple

#: Under a lower ``max_parameters``, the starts are those that were measured under a bound.
SMALL = 5000


class Start(NamedTuple):
    """A network, with its settings under the names of the choices in ``Settings``."""

    inputs: str
    activation: str
    layers: float
    widths: float
    learning_rates: float
    weight_decays: float
    batch_sizes: float
    epochs: float


def portfolio(max_parameters: int | None = None) -> list[Start]:
    """Each adds the most to those before it, over many tables."""
    name = "small" if max_parameters and max_parameters < SMALL else "any"
    text = (files(__package__) / "portfolios" / f"{name}.csv").read_text(encoding="utf-8")
    _, *rows = csv.reader(text.splitlines())
    return [Start(inputs, function, *map(float, numbers)) for inputs, function, *numbers in rows]

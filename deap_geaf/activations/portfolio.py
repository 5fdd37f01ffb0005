"""Where a search starts: networks that between them suit many problems of a kind."""

import csv
from collections.abc import Mapping
from importlib.resources import files
from typing import NamedTuple

from deap_geaf.activations.settings import CHOICES
from deap_geaf.activations.space import Genome

#: Under a lower ``max_parameters``, a table's starts are those that were measured under a bound.
SMALL = 5000


class Start(NamedTuple):
    """A network, as the texts of its functions and the values of its settings."""

    activation: str
    #: By their names in ``Settings``.
    choices: Mapping[str, float]
    inputs: str = ""
    #: The first layer's function, if it differs.
    first: str = ""
    #: The name of the published method that it stands for, if any.
    baseline: str = ""


def portfolio(genome: Genome) -> list[Start]:
    """The starts that a genome's settings name, in the form for its bound and its inputs."""
    name, bound = genome.settings.portfolio, genome.settings.max_parameters
    if name == "tables":
        return _read("small" if bound and bound < SMALL else "any")
    return _read("sounds" if name == "signals" and genome.shape.inputs == 1 else name)


def _read(name: str) -> list[Start]:
    text = (files(__package__) / "portfolios" / f"{name}.csv").read_text(encoding="utf-8")
    starts = []
    for row in csv.DictReader(text.splitlines()):
        choices = {name: float(row.pop(name)) for name in CHOICES if name in row}
        starts.append(Start(choices=choices, **row))
    return starts

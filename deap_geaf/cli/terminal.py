"""How the commands print."""

from collections.abc import Iterable, Sequence

import rich.table
from rich.console import Console

from deap_geaf.markdown import Table

#: A paragraph or a table of a summary, which goes to the terminal and to MLflow's description.
Part = str | Table


def console(*, stderr: bool = False) -> Console:
    """Column names and labels are users' text, so nothing is read as markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    return Table(header, [*rows])


def as_score(value: float | None) -> str:
    """Three decimals, unless those would hide a small error."""
    if value is None:
        return "undefined"
    return f"{value:.2e}" if 0 < abs(value) < 0.01 else f"{value:.3f}"


def show(parts: Iterable[Part]) -> None:
    for part in parts:
        console().print(part if isinstance(part, str) else _columns(part))


def _columns(part: Table) -> rich.table.Table:
    """Plain columns under a bold header."""
    grid = rich.table.Table(*part.header, box=None, pad_edge=False, show_header=any(part.header))
    for column in grid.columns:
        column.overflow = "fold"
    for row in part.rows:
        grid.add_row(*row)
    return grid

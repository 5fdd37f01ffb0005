"""The pieces of a report."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table, without the columns that no row fills."""
    rows = list(rows)
    used = [i for i in range(len(header)) if any(row[i] for row in rows)]
    lines = (header, ["---"] * len(header), *rows)
    return "".join("| " + " | ".join(line[i] for i in used) + " |\n" for line in lines)


def verdict(agrees: bool) -> str:
    return "yes" if agrees else "**no**"

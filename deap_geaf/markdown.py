"""Markdown, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# Signs that mean nothing, wherever they stand. Anything else might be a link, a tag or emphasis.
_PLAIN_WORD = re.compile(r"(?!www\.)(?:[^\W_]|[.,;%?!'\"()+×−–-])*:?", re.IGNORECASE)


class Table(NamedTuple):
    """Cells of plain text under a header, which may be all empty."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def code(word: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    padding = " " if "`" in word or word.endswith("\\") else ""
    return f"{fence}{padding}{word}{padding}{fence}"


def code_block(text: str) -> str:
    """Indented, so that no line of the text can end it."""
    return "\n".join(f"    {line}" for line in text.splitlines())


def prose(text: str) -> str:
    """One paragraph. A word that could be taken for markup is set as code."""
    return " ".join(word if _PLAIN_WORD.fullmatch(word) else code(word) for word in text.split())


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Of cells that are Markdown already, without the columns that no row fills."""
    rows = list(rows)
    used = [i for i in range(len(header)) if any(row[i] for row in rows)]
    lines = (header, ["---"] * len(header), *rows)
    return "".join("| " + " | ".join(line[i] for i in used) + " |\n" for line in lines)


def block(part: str | Table) -> str:
    """A paragraph, or aligned columns as code: MLflow sets a table's cells with no gap between."""
    if isinstance(part, str):
        return prose(part)
    lines = [part.header, *part.rows] if any(part.header) else part.rows
    cells = [[" ".join(cell.split()) for cell in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return code_block(
        "\n".join("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in cells)
    )

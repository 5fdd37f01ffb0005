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


def code(text: str) -> str:
    """Shown as it is, on one line."""
    text = " ".join(text.split())
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text or text.endswith("\\") else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def code_block(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.splitlines())


def prose(text: str) -> str:
    """One paragraph. A word that could be taken for markup is set as code."""
    return " ".join(word if _PLAIN_WORD.fullmatch(word) else code(word) for word in text.split())


def cell(text: str) -> str:
    is_plain = all(map(_PLAIN_WORD.fullmatch, text.split()))
    return " ".join(text.split()) if is_plain else code(text).replace("|", r"\|")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Of cells that are Markdown already, without the columns that no row fills."""
    rows = list(rows)
    used = [i for i in range(len(header)) if any(row[i] for row in rows)]
    lines = (header, ["---"] * len(header), *rows)
    return "".join("| " + " | ".join(line[i] for i in used) + " |\n" for line in lines)


def block(part: str | Table) -> str:
    """A paragraph or a table, from plain text."""
    if isinstance(part, str):
        return prose(part)
    return table([*map(cell, part.header)], ([*map(cell, row)] for row in part.rows)).strip()

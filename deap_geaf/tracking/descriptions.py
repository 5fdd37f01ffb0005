"""A run's description: what happened in words, and the command that repeats it."""

import shlex
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from deap_geaf import markdown
from deap_geaf.algorithms import Progress
from deap_geaf.algorithms.identity import name_of
from deap_geaf.markdown import Table
from deap_geaf.tracking.values import LONGEST_TAG

_SHOWN_CHARACTERS = 400
_CAUSES = {
    None: "It did not finish.",
    "generations": "It ran to its last generation.",
    "signal": "It was interrupted.",
    "time": "It stopped at its time limit.",
    "solved": "It stopped because all was solved.",
    "target": "It stopped at its target fitness.",
    "stagnation": "It stopped when the gains had ended.",
}


def description(parts: Iterable[str | Table], command: str | None = None) -> str:
    """Markdown that fits MLflow's limit. What is too long is left out whole, never cut open."""
    ending = [f"To repeat this run:\n\n{markdown.code_block(command)}"] if command else []
    kept: list[str] = []
    room = LONGEST_TAG
    for text in filter(None, [*ending, *map(markdown.block, parts)]):
        if (size := len(text.encode(errors="backslashreplace")) + 2) <= room:
            kept.append(text)
            room -= size
    return "\n\n".join(sorted(kept, key=lambda text: text in ending))


def script_command() -> str | None:
    """Without the script's arguments, among which there may be a password."""
    script = Path(sys.argv[0])
    return shlex.join(["python", script.name]) if script.suffix == ".py" else None


def course_of(progress: Progress) -> Iterator[str]:
    """How a search went, and with which parts."""
    facts = {name: value for name, value in progress.algorithm.items() if name != "algorithm"}
    settings = ", ".join(f"{k} {v}" for k, v in facts.items() if isinstance(v, int | float))
    yield (
        f"{progress.algorithm['algorithm']} evolved {len(progress.population):,} individuals up to "
        f"generation {progress.gen:,}, with {progress.evaluations:,} evaluations in "
        f"{progress.seconds:.1f} s. "
        + _CAUSES.get(progress.stopped_by, f"It was stopped by: {progress.stopped_by}.")
    )
    aliases = [name for name in ("select", "mate", "mutate") if hasattr(progress.toolbox, name)]
    operators = ", ".join(f"{name} {name_of(getattr(progress.toolbox, name))}" for name in aliases)
    if operators or settings:
        yield f"Its parts: {'; '.join(filter(None, [operators, settings]))}."


def winner_among(champions: Sequence[Mapping[str, Any]]) -> Iterator[str | Table]:
    """The last champion, beside the first."""
    first, last = champions[0], champions[-1]
    yield (
        f"The best fitness is {_text(last.get('fitness'))}, from generation {last['generation']} "
        f"on. The best of generation {first['generation']} had {_text(first.get('fitness'))}."
    )
    yield winner({name: value for name, value in last.items() if name != "generation"})


def winner(row: Mapping[str, Any]) -> Table:
    return Table(
        ("The winner", ""), [(name, _text(value)) for name, value in row.items() if value != ""]
    )


def _text(value: object) -> str:
    text = str(value)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"

"""The state of a run, as callbacks and stopping rules see it."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from deap import tools

from deap_geaf.algorithms.charts import Chart


@dataclass
class Progress:
    """A run at the end of a generation."""

    population: list[Any]
    halloffame: Any = None
    logbook: tools.Logbook = field(default_factory=tools.Logbook)
    #: Every generation's record, with ``MultiStatistics`` chapters as nested dictionaries.
    history: list[dict[str, Any]] = field(default_factory=list)
    evaluations: int = 0
    seconds: float = 0.0
    #: The part of those seconds that went into compiling, since the run began or was resumed.
    compile_seconds: float = 0.0
    #: The seconds of the last generation, without compiling.
    pace: float = 0.0
    #: The totals of the evaluations' counts.
    counts: Counter[str] = field(default_factory=Counter)
    #: The best weighted value of each objective so far, and the generation that last raised one.
    best: tuple[float, ...] = ()
    improved_at: int = 0
    #: The generations that began anew.
    restarted_at: list[int] = field(default_factory=list)
    stopped_by: str | None = None
    toolbox: Any = None
    #: The algorithm's name, as ``algorithm``, and its settings.
    algorithm: Mapping[str, object] = field(default_factory=dict)
    #: Gives the run's archive or front as it stands, if it has one.
    chart: Callable[[], Chart | None] = lambda: None

    @property
    def gen(self) -> int:
        """The generation just finished. The initial population is generation 0."""
        return len(self.history) - 1

    @property
    def record(self) -> dict[str, Any]:
        """This generation's record."""
        return self.history[-1]

    def add(self, record: dict[str, Any], compile_seconds: float = 0.0) -> None:
        """Append a generation's record."""
        self.history.append(record)
        _append(self.logbook, record, {})
        if "restarted" in record:
            self.restarted_at.append(self.gen)
        self.evaluations += record["nevals"]
        self.seconds += record["seconds"]
        self.compile_seconds += min(compile_seconds, record["seconds"])
        self.pace = max(record["seconds"] - compile_seconds, 0.0)

    def note_best(self) -> None:
        """Compare the population with the best so far."""
        rows = [individual.fitness.wvalues for individual in self.population]
        best = tuple(map(max, zip(*rows, self.best or rows[0], strict=True)))
        if best != self.best:
            self.best, self.improved_at = best, self.gen


def fitness_summary(population: Sequence[Any]) -> dict[str, float]:
    """Best, mean, deviation and worst of the individuals that have not failed.

    The keys are ``fitness_best`` and so on; a second objective's are ``fitness2_best``.
    """
    rows = np.array([values for one in population if (values := one.fitness.wvalues)], ndmin=2)
    rows = rows[np.isfinite(rows).all(axis=1)]
    if not rows.size:
        return {}
    summary: dict[str, float] = {}
    for n, (column, weight) in enumerate(
        zip(rows.T, population[0].fitness.weights, strict=True), 1
    ):
        with np.errstate(over="ignore", invalid="ignore"):
            values = {
                "best": column.max() / weight,
                "mean": column.mean() / weight,
                "std": column.std() / abs(weight),
                "worst": column.min() / weight,
            }
        prefix = "fitness" if n == 1 else f"fitness{n}"
        summary |= {f"{prefix}_{k}": float(v) for k, v in values.items() if math.isfinite(v)}
    return summary


class _Row(dict[str, Any]):
    """A logbook's row, which knows the fields that were copied into it from the row above."""

    def __init__(self, own: Mapping[str, Any], above: Mapping[str, Any]) -> None:
        super().__init__(own)
        self.copied = [name for name in above if name not in own]
        self.update({name: above[name] for name in self.copied})


def _append(logbook: tools.Logbook, record: Mapping[str, Any], above: Mapping[str, Any]) -> None:
    """``logbook.record(**record)``, for fields of any name.

    DEAP copies a record's plain fields into each chapter, over those of the same name. Here the
    chapter's own stay, so a task may be called ``gen``.
    """
    chapters = {name: value for name, value in record.items() if isinstance(value, dict)}
    row = _Row({name: value for name, value in record.items() if name not in chapters}, above)
    for name, chapter in chapters.items():
        _append(logbook.chapters[name], chapter, row)
    logbook.append(row if above else dict(row))


def logbook_of(records: Iterable[Mapping[str, Any]]) -> tools.Logbook:
    """The inverse of ``records_of``."""
    logbook = tools.Logbook()
    for record in records:
        _append(logbook, record, {})
    return logbook


def records_of(logbook: tools.Logbook) -> list[dict[str, Any]]:
    """A DEAP logbook's records, with its chapters as nested dictionaries."""
    return _records(logbook, [{}] * len(logbook))


def _records(
    logbook: tools.Logbook, rows_above: Sequence[Mapping[str, Any]]
) -> list[dict[str, Any]]:
    records = []
    for row, above in zip(logbook, rows_above, strict=False):
        copied: Collection[str] = row.copied if isinstance(row, _Row) else above
        records.append({name: value for name, value in row.items() if name not in copied})
    for name, chapter in logbook.chapters.items():
        for record, own in zip(records, _records(chapter, logbook), strict=False):
            record[name] = own
    return records

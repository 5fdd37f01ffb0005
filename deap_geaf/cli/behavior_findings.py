"""How ``deap-geaf behaviors`` tells of each kind of task."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from deap_geaf import serving
from deap_geaf.behaviors import Task
from deap_geaf.cli.terminal import Part, as_score, table
from deap_geaf.loading import load
from deap_geaf.tracking import MLflowLogger

#: One seed's entry in the command's report.
Run = Mapping[str, Any]


class Findings(Protocol):
    """The words and artifacts for one kind of task."""

    #: Of the column of scores.
    heading: str

    def scores(self, outcome: Mapping[str, Any]) -> dict[str, Any]:
        """A run's entries for how well it did."""

    def note(self, record: Mapping[str, Any]) -> str:
        """For the progress bar, from a generation's record."""

    def merit(self, run: Run) -> float:
        """What orders the seeds that are solved alike."""

    def score(self, run: Run, task: str) -> tuple[str, str]:
        """A task's score, and a remark for the end of its row."""

    def baseline(self, tasks: Sequence[Task]) -> str:
        """What the scores are to be compared with, in words."""

    def log_model(self, logger: MLflowLogger, run: Run, tasks: Sequence[Task]) -> None:
        """Send the winner to MLflow."""


class OfPatterns:
    heading = "Score"

    def scores(self, outcome: Mapping[str, Any]) -> dict[str, Any]:
        return {"accuracy": outcome["accuracy"]}

    def note(self, record: Mapping[str, Any]) -> str:
        return f"worst task {min(record['accuracy'].values()):.0%}"

    def merit(self, run: Run) -> float:
        return sum(run["accuracy"].values())

    def score(self, run: Run, task: str) -> tuple[str, str]:
        scores = run.get("test", {}).get(task, {})
        held_out = ", ".join(f"{metric} {as_score(value)}" for metric, value in scores.items())
        return f"{run['accuracy'][task]:.1%}", held_out

    def baseline(self, tasks: Sequence[Task]) -> str:
        scores = ", ".join(f"{task.name} {_constant_score(task):.0%}" for task in tasks)
        return f"The baseline, which is the best constant answer, scores: {scores}."

    def log_model(self, logger: MLflowLogger, run: Run, tasks: Sequence[Task]) -> None:
        serving.log_model(logger, run["model"])


@dataclass
class OfEpisodes:
    thresholds: Mapping[str, float | None]
    random_returns: Callable[[], Mapping[str, float]]
    heading = "Return"

    def scores(self, outcome: Mapping[str, Any]) -> dict[str, Any]:
        own = {name: outcome[name] for name in ("returns", "fitness")}
        return {"accuracy": None, **own, "thresholds": self.thresholds}

    def note(self, record: Mapping[str, Any]) -> str:
        return " ".join(f"{value:.4g}" for value in [*record.get("returns", {}).values()][:6])

    def merit(self, run: Run) -> float:
        return run["fitness"]

    def score(self, run: Run, task: str) -> tuple[str, str]:
        threshold = self.thresholds[task]
        return (
            f"{run['returns'][task]:.4g}",
            "" if threshold is None else f"{threshold:g}",
        )

    def baseline(self, tasks: Sequence[Task]) -> str:
        returns = ", ".join(f"{name} {value:.4g}" for name, value in self.random_returns().items())
        return f"The baseline, which is a middling random network, returns: {returns}."

    def log_model(self, logger: MLflowLogger, run: Run, tasks: Sequence[Task]) -> None:
        from deap_geaf.plots.episodes import animate

        for device in ("VIDEO", "AUDIO"):  # pygame would complain where there is none
            os.environ.setdefault(f"SDL_{device}DRIVER", "dummy")
        logger.log_metrics({"unseen_return": run["returns"]})
        logger.log_artifact(run["model"])
        with tempfile.TemporaryDirectory() as folder:
            animate(load(run["model"]), tasks, path := Path(folder, "winner.gif"))
            logger.log_artifact(path)


def _constant_score(task: Task) -> float:
    """The share of the commonest class. The mean of some values has an R² of 0."""
    if task.kind == "regression":
        return 0.0
    return np.unique(task.targets, return_counts=True)[1].max() / len(task.targets)


def summary(report: Mapping[str, Any], best: Run, findings: Findings) -> Iterator[Part]:
    runs, pace = report["runs"], f"{1000 * report['seconds_per_generation']:.0f} ms a generation"
    has_goal = "test" not in best and None not in best.get("thresholds", {}).values()
    if runs[1:] and has_goal:
        median = report["median_generation"]
        solved = f"Solved {sum(run['solved'] for run in runs)} of {len(runs)} seeds"
        yield solved + ("" if median is None else f", at a median of generation {median:g}") + "."
    state = "solved" if best["solved"] else "was not solved" if has_goal else "ended"
    yield (
        f"Seed {best['seed']}{', the best,' if runs[1:] else ''} {state} at generation "
        f"{best['generation']}: {best['hidden']} hidden neurons, {best['links']:,} of "
        f"{best['possible_links']:,} possible links, {best['parameters']:,} parameters ({pace}).\n"
    )
    last = "Held out" if "test" in best else "Needs" if "returns" in best else ""
    rows = [("Task", findings.heading, "Modulator levels", "Activation", last)]
    for name, task in best["tasks"].items():
        score, remark = findings.score(best, name)
        nt = " ".join(f"{level:.2f}" for level in task["nt"])
        rows.append((name, score, nt, task["activation"], remark))
    header, *shown = (row[:2] + row[4:] if report["encoding"] == "neat" else row for row in rows)
    yield table(header, shown)
    if "returns" in best:
        yield "Returns are means over episodes that had no part in the search."
    if steps := report["gradient_steps"]:
        yield f"Each network was trained for {steps} gradient steps when it was evaluated."

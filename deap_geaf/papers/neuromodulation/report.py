"""The experiments as studies, and their results beside the paper's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import linregress

from deap_geaf.errors import check_choice
from deap_geaf.markdown import table
from deap_geaf.papers.neuromodulation.experiments import EXPERIMENTS, Experiment, Row
from deap_geaf.papers.verdicts import INCONCLUSIVE, rate_verdict, verdict
from deap_geaf.plots import plot_means
from deap_geaf.studies import statistics
from deap_geaf.studies.study import Outcome, Results, Study

HEADLINE = ("table2", "table3", "figure3")
_QUICK = {"population": 150, "generations": 10}
_PAPER_S_ORDER = "Paper: OR and NOR by 1, then AND and NAND, and XOR last."

INTRODUCTION = """\
Intervals are at 95%. Medians are of the solved seeds, in generations (steps for Adam). A rate
disagrees if Fisher's test against the paper's counts gives p < 0.05. Otherwise it agrees, but is
inconclusive if our interval is over 50 points wide, as it always is with five seeds. A median
agrees if our interval, which needs six solved seeds, holds the paper's.
"""


def studies(names: Sequence[str], size: str, data_dir: Any = None) -> list[Study]:
    """The named experiments, or all; ``size`` is ``quick``, ``usual`` or ``full``."""
    chosen = []
    for name in names or (HEADLINE if size == "quick" else EXPERIMENTS):
        check_choice("experiment", name, EXPERIMENTS)
        experiment = EXPERIMENTS[name]
        trials = {label: row.trial for label, row in experiment.rows.items()}
        if size == "quick":
            trials = {
                k: replace(t, settings=t.settings.changed(**_QUICK)) for k, t in trials.items()
            }
        most = max(row.runs for row in experiment.rows.values())
        seeds = {"quick": 2, "usual": experiment.seeds, "full": most}[size]
        chosen.append(Study(name, trials, range(seeds)))
    return chosen


def report(results: Mapping[str, Results]) -> str:
    """Markdown, with a section for each experiment."""
    parts = [INTRODUCTION]
    for name, own in results.items():
        experiment = EXPERIMENTS[name]
        parts.append(f"### {experiment.title} (`{name}`)\n")
        if experiment.ours:
            parts.append(f"Our settings: {experiment.ours}\n")
        header = (
            "Condition",
            "Runs",
            "Paper",
            "Solved",
            "Agrees",
            "Paper's median",
            "Median",
            "Agrees",
        )
        parts.append(
            table(header, (_row(label, experiment.rows[label], own[label]) for label in own))
        )
        if experiment.contrasts:
            parts.append(_contrasts(experiment, own))
        if name in _ANALYSES:
            parts.append(_ANALYSES[name](own) + "\n")
    return "\n".join(parts)


def figures(results: Mapping[str, Results]) -> Iterator[tuple[str, Any]]:
    """Figure 3, where a solved seed keeps its last accuracy."""
    if "figure3" in results:
        curves = _curves(results["figure3"]["per task"])
        yield "figure3.png", plot_means(curves, "accuracy of the best individual")


def _solved(outcomes: Sequence[Outcome]) -> list[bool]:
    return [outcome["solved"] for outcome in outcomes]


def _row(label: str, row: Row, outcomes: list[Outcome]) -> list[str]:
    return [label, str(len(outcomes)), *_rates(row, _solved(outcomes)), *_medians(row, outcomes)]


def _rates(row: Row, solved: list[bool]) -> tuple[str, str, str]:
    """The paper's, ours, and whether they agree."""
    ours = f"{statistics.rate(solved):.0%}"
    if row.percent is None:
        return "", ours, ""
    return f"{row.percent:.0f}%", ours, rate_verdict(solved, row.percent / 100, row.runs)


def _medians(row: Row, outcomes: list[Outcome]) -> tuple[str, str, str]:
    theirs = "" if row.median is None else f"{row.median:g}"
    if not (generations := [outcome["generation"] for outcome in outcomes if outcome["solved"]]):
        return theirs, "", ""
    ours = statistics.median(generations)
    if row.median is None:
        return theirs, f"{ours:g}", ""
    agrees = INCONCLUSIVE if np.isnan(ours.low) else verdict(ours.covers(row.median))
    return theirs, f"{ours:g}", agrees


def _contrasts(experiment: Experiment, results: Results) -> str:
    groups = [
        [[ok for name in side.split(" & ") for ok in _solved(results[name])] for side in pair]
        for pair in experiment.contrasts
    ]
    adjusted = statistics.holm([statistics.fisher(*pair) for pair in groups])
    rows = (
        (*names, f"{theirs:.2f}", f"{statistics.cramers_v(*pair):.2f}", f"{p:.2g}")
        for (names, theirs), pair, p in zip(
            experiment.contrasts.items(), groups, adjusted, strict=True
        )
    )
    return table(
        ("Condition", "Control", "Paper's V", "Cramér's V", "Fisher's p, after Holm"), rows
    )


def _curves(outcomes: Sequence[Outcome]) -> dict[str, np.ndarray]:
    length = max(len(outcome["history"]) for outcome in outcomes)
    padded = [o["history"] + o["history"][-1:] * (length - len(o["history"])) for o in outcomes]
    names = outcomes[0]["accuracy"]
    return {
        name: np.array([[r["accuracy"][name] for r in run] for run in padded]) for name in names
    }


def _order_of_tasks(results: Results) -> str:
    last_wrong = {
        name: np.median([max(np.flatnonzero(run < 1), default=-1) + 1 for run in curves])
        for name, curves in _curves(results["per task"]).items()
    }
    listed = ", ".join(f"{name.upper()} {generation:g}" for name, generation in last_wrong.items())
    return f"Median generation from which a task stays solved: {listed}. " + _PAPER_S_ORDER


def _ceiling(results: Results) -> str:
    outcomes = [outcome for name in results if name.startswith("5") for outcome in results[name]]
    held = sum(outcome["accuracy"]["xor"] == 0.75 for outcome in outcomes)
    return (
        f"XOR ends at exactly 75% in {held} of the {len(outcomes)} five-task runs. Paper: in all."
    )


def _sin_is_as_quick(results: Results) -> str:
    one, other = ([o["generation"] for o in results[name]] for name in ("per task", "uniform sin"))
    p = statistics.wilcoxon(one, other)
    return f"Generations, per task against sin: Wilcoxon's p = {p:.2g}. Paper: 0.88."


def _classes_differ(results: Results) -> str:
    groups = [_solved(outcomes) for name, outcomes in results.items() if "inputs" not in name]
    p, v = statistics.chi_squared(*groups), statistics.cramers_v(*groups)
    return f"Across the nine activations at two inputs: χ² p = {p:.2g}, Cramér's V = {v:.2f}."


def _paired(results: Results) -> str:
    one, other = (
        [ok for name in results if name.endswith(arm) for ok in _solved(results[name])]
        for arm in ("per task", "sin")
    )
    wins, losses = (
        sum(a and not b for a, b in zip(*p, strict=True)) for p in ((one, other), (other, one))
    )
    p = statistics.mcnemar(one, other)
    return (
        f"Per task alone solves {wins}, sin alone {losses} (paper: 75, 5); McNemar's p = {p:.2g}."
    )


def _distance_predicts(results: Results) -> str:
    names = [name for name in results if name.endswith("tanh")]
    pairs: list[Any] = [EXPERIMENTS["compatibility"].rows[name].trial.tasks for name in names]
    distances = [np.linalg.norm(np.subtract(a.nt, b.nt)) for a, b in pairs]
    conflicts = [np.sum(a.targets != b.targets) for a, b in pairs]
    rates = [np.mean(_solved(results[name])) for name in names]
    distance, conflict = (linregress(x, rates).rvalue ** 2 for x in (distances, conflicts))
    return (
        f"R² of the {len(names)} rates on NT distance is {distance:.2f} (paper: 0.31), "
        f"and on the patterns in conflict {conflict:.2f}."
    )


_ANALYSES: Mapping[str, Callable[[Results], str]] = {
    "figure3": _order_of_tasks,
    "barrier": _ceiling,
    "ablation": _sin_is_as_quick,
    "activations": _classes_differ,
    "paired": _paired,
    "compatibility": _distance_predicts,
}

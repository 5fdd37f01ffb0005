"""The four tables as studies, and their results beside the paper's."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from deap_geaf.activations import PRESETS
from deap_geaf.errors import check_choice
from deap_geaf.markdown import table
from deap_geaf.papers.geaf import paper
from deap_geaf.papers.geaf.trial import Reproduce
from deap_geaf.papers.verdicts import verdict
from deap_geaf.plots import plot_activations
from deap_geaf.studies import statistics
from deap_geaf.studies.study import Outcome, Results, Study

# Runs and generations.
_SIZES = {"quick": (2, 10), "usual": (10, 200), "full": (10, 500)}

INTRODUCTION = """\
The paper's fitness includes the F1 of its test rows, and it reports the best of ten runs. The
columns under "selected" follow it, so for GEAF they are **selected on test rows** and estimate
nothing. "Untouched" is a second search that never saw a quarter of the rows. Inputs are unscaled
for every model. Means have 95% intervals. A figure agrees if the paper's F1 lies within the range
of our runs.
"""


def studies(names: Sequence[str], size: str, data_dir: Path | None = None) -> list[Study]:
    """The named tables, or all; ``size`` is ``quick``, ``usual`` or ``full``."""
    runs, generations = _SIZES[size]
    chosen = []
    for name in names or paper.SOURCES:
        check_choice("table", name, paper.SOURCES)
        X, y = paper.load(name, data_dir)
        settings = PRESETS["paper"].with_hidden_layers(paper.SOURCES[name].hidden_layers)
        trial = Reproduce(
            X, y.to_numpy(), settings.changed(generations=generations), paper.TABLE_V[name]
        )
        chosen.append(Study(name, {name: trial}, range(runs)))
    return chosen


def report(results: Mapping[str, Results]) -> str:
    """Markdown: Tables IV and VI, the gain over ReLU, and Table V."""
    runs = {name: own[name] for name, own in results.items()}
    header = (
        *("Table", "Model", "Runs", "Paper: MAE, RMSE, F1", "Selected, best: MAE, RMSE, F1"),
        *("Selected, mean F1", "Agrees", "Untouched, mean F1"),
    )
    scores = (_row(name, model, own) for name, own in runs.items() for model in paper.REPORTED)
    gains = (
        (name, str(len(own)), _gain(own, "selected"), _gain(own, "untouched"))
        for name, own in runs.items()
    )
    winners = (
        (
            name,
            str(len(own)),
            "; ".join(f"`{f}`" for f in _best(own)["activations"]),
            _published(own),
        )
        for name, own in runs.items()
    )
    return "\n".join(
        [
            INTRODUCTION,
            "### Tables IV and VI\n",
            table(header, scores),
            "### F1 gained over ReLU (paper: 2.4 to 9.4%)\n",
            table(("Table", "Runs", "Selected on test rows", "Untouched rows"), gains),
            "### Table V\n",
            table(
                ("Table", "Runs", "Our best run's functions", "F1 of the paper's, trained here"),
                winners,
            ),
        ]
    )


def figures(results: Mapping[str, Results]) -> Iterator[tuple[str, Any]]:
    """The functions of our best run, and the paper's."""
    for name, own in results.items():
        yield f"{name}.png", plot_activations(_best(own[name])["activations"])
        yield f"{name}-paper.png", plot_activations(paper.TABLE_V[name])


def _best(outcomes: list[Outcome]) -> Outcome:
    return max(outcomes, key=lambda outcome: outcome["selected"]["GEAF"]["f1"])


def _row(name: str, model: str, outcomes: list[Outcome]) -> list[str]:
    selected, untouched = (
        [outcome[part][model] for outcome in outcomes if model in outcome[part]]
        for part in ("selected", "untouched")
    )
    best, theirs = max(selected, key=lambda scores: scores["f1"]), paper.REPORTED[model][name]
    f1 = [scores["f1"] for scores in selected]
    return [
        *(name, model, str(len(selected))),
        *(", ".join(f"{value:.3f}" for value in three) for three in (theirs, best.values())),
        f"{statistics.mean(f1):.3f}",
        verdict(min(f1) <= theirs[2] <= max(f1)),
        f"{statistics.mean([scores['f1'] for scores in untouched]):.3f}",
    ]


def _gain(outcomes: list[Outcome], part: str) -> str:
    pairs = [outcome[part] for outcome in outcomes if "ReLU" in outcome[part]]
    return f"{statistics.mean([pair['GEAF']['f1'] - pair['ReLU']['f1'] for pair in pairs]):+.3f}"


def _published(outcomes: list[Outcome]) -> str:
    scores = [outcome["published"] for outcome in outcomes if outcome["published"] is not None]
    failed = len(outcomes) - len(scores)
    mean = f"{statistics.mean(scores):.3f}" if scores else "none"
    return mean + (f"; not finite in {failed} runs" if failed else "")

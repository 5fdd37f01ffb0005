"""What ``deap-geaf activations`` finds of its model on the test rows."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

import numpy as np

from deap_geaf import report
from deap_geaf.activations import Dataset, Evaluator, Model, Result, fit_baseline
from deap_geaf.cli.rows import Rows
from deap_geaf.cli.terminal import Part, as_score, table
from deap_geaf.cli.workspace import Workspace
from deap_geaf.data.targets import Target
from deap_geaf.tracking import MLflowLogger

#: The report's keys for the models beside ours, with their names in a table and in a sentence.
_RIVALS = {
    "baseline": ("ReLU, trained the same way", "ReLU"),
    "linear": ("A linear model", "a linear model"),
    "boosting": ("Gradient boosting", "gradient boosting"),
}
_IMPORTANT = 5
_TRAINING = {
    "adam": "{epochs} epochs, batch {batch_size}, learning rate {learning_rate}, weight decay "
    "{weight_decay}",
    "levenberg-marquardt": "up to {epochs} steps of Levenberg-Marquardt",
}


class Examiner:
    """Scores models on a run's test rows, beside a linear model, boosting and ReLU."""

    def __init__(self, rows: Rows, evaluator: Evaluator, workspace: Workspace) -> None:
        self.rows, self.evaluator, self.workspace = rows, evaluator, workspace
        #: The name of a scikit-learn scorer, to report beside the usual scores.
        self.metric: str | None = workspace.options.metric
        self._data = cast(Dataset, evaluator.data)
        absolute = workspace.options.loss == "absolute"
        self.held = report.HeldOut(self._data.target, rows.y_test, absolute, self._spreads())

    @property
    def selection(self) -> str:
        """What the search selects on, in words."""
        return f"The search's folds hold out {self.rows.split.description}."

    def scores(self, outputs: np.ndarray) -> dict[str, float | None]:
        """A score is None where these rows leave it undefined."""
        scores = self.held.scores(outputs)
        if self.metric:
            from deap_geaf.activations.validation.scorers import apply_scorer

            X, y, scores[self.metric] = self.rows.X_test, self.rows.y_test, None
            with suppress(ValueError):
                value = apply_scorer(self.metric, self.held.target, lambda _: outputs, X, y)
                scores[self.metric] = value if math.isfinite(value) else None
        return scores

    def assess(self, model: Model) -> dict[str, float | None]:
        return self.scores(model.outputs(self.rows.X_test))

    def findings(self, result: Result[Model]) -> dict[str, Any]:
        """The model's scores, its rivals', how sure each difference is, and what columns count."""
        X, groups, model = self.rows.X_test, self.rows.test_groups, result.model
        ours, relu = model.outputs(X), fit_baseline(model, self.evaluator)
        rivals = {"baseline": relu.outputs(X)} if relu else {}
        rivals |= report.rival_outputs(self._data, X, self.evaluator.seed)
        gaps = {key: report.difference(self.held, ours, own, groups) for key, own in rivals.items()}
        return {
            "test": self.scores(ours),
            **{key: self.scores(rivals[key]) if key in rivals else None for key in _RIVALS},
            "compared_by": self.held.loss_name,
            "differences": {key: gap._asdict() for key, gap in gaps.items()},
            "verdict": report.verdict({_RIVALS[key][1]: gap for key, gap in gaps.items()}),
            "importance": report.column_importance(model, X, self.held),
        }

    def summary(self, found: dict[str, Any]) -> Iterator[Part]:
        """Text and tables of the findings, for a terminal."""
        rivals = {name: found[key] for key, (name, _) in _RIVALS.items()}
        scores = {"This model": found["test"], **rivals}
        scores["(This model on the rows that selected it)"] = found.get("selected_on")
        yield score_table(f"On {found['n_test_rows']} untouched rows", scores, found["front"])
        yield ""
        yield table(
            (f"This model's {found['compared_by']} less that of", "difference", "95% interval"),
            ((_RIVALS[key][1], *_interval(**gap)) for key, gap in found["differences"].items()),
        )
        if needed := [repr(name) for name, rise in found["importance"].items() if rise > 0]:
            yield f"\nThe columns that count most: {', '.join(needed[:_IMPORTANT])}."

    def log(self, logger: MLflowLogger, model: Model, found: dict[str, Any]) -> None:
        """The findings' metrics and pictures."""
        from deap_geaf.plots import tables

        rows, importance = self.rows, found["importance"]
        logger.log_metrics({name: found[name] for name in ("linear", "boosting", "differences")})
        logger.log_figure(tables.plot_errors(model, rows.X_test, rows.y_test), "errors.png")
        bars = tables.plot_importance(importance, found["compared_by"])
        logger.log_figure(bars, "importance.png")

    def _spreads(self) -> float | list[float]:
        y = self.rows.y
        return Target.fit(y).scale if np.ndim(y) > 1 else 1.0


def score_table(heading: str, scores: dict[str, Any], front: list[dict[str, Any]]) -> Part:
    """A row for each model that has scores, and for each point of a front."""
    scores = scores | {f"Front, size {point['size']:,}": point["test"] for point in front}
    rows = ((name, *map(as_score, own.values())) for name, own in scores.items() if own)
    return table((heading, *next(iter(scores.values()))), rows)


def describe_blend(model: Model) -> list[dict[str, Any]]:
    """Each different network, with the constants that its first member learned."""
    counts = Counter(member.network for member in model.members)
    fitted = {member.network: member.fitted for member in reversed(model.members)}
    return [
        {
            "members": count,
            "input_neurons": (own := fitted[network]).inputs and str(own.inputs),
            "activations": [expression.text for expression in own.expressions],
            "network": {"widths": network.widths, **network.training},
        }
        for network, count in counts.items()
    ]


def model_summary(found: dict[str, Any]) -> Iterator[Part]:
    """The search and its model, for a terminal."""
    yield (
        f"Searched {found['generations']} generations in {found['search_seconds']:.1f} s "
        f"({found['training_steps']:,} training steps).\n"
    )
    yield f"The model has {found['parameters']:,} parameters in {found['ensemble']} network(s).\n"
    for part in found["blend"]:
        yield from _network(part)


def _network(part: dict[str, Any]) -> Iterator[Part]:
    network = part["network"]
    yield f"{part['members']} × {_TRAINING[network['optimiser']].format(**network)}:"
    units = [*(f"{width} units" for width in network["widths"]), "output"]
    layers = [("inputs", part["input_neurons"])] if part["input_neurons"] else []
    layers += zip(units, part["activations"], strict=False)
    yield table(("", "", ""), (("", *layer) for layer in layers))
    yield ""


def _interval(loss: float, low: float | None, high: float | None) -> tuple[str, str]:
    return as_score(loss), "too few rows" if low is None else f"{as_score(low)} to {as_score(high)}"

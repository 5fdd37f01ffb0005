"""What ``deap-geaf activations`` finds of its model on the test rows."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_geaf import report
from deap_geaf.activations import Dataset, Model
from deap_geaf.cli.rows import Rows
from deap_geaf.cli.session import as_score, table

#: The report's keys for the models beside ours, with their names in a table and in a sentence.
_RIVALS = {
    "baseline": ("ReLU, trained the same way", "ReLU"),
    "linear": ("A linear model", "a linear model"),
    "boosting": ("Gradient boosting", "gradient boosting"),
}
_IMPORTANT = 5


@dataclass(frozen=True)
class Examiner:
    """Scores models on a run's test rows."""

    rows: Rows
    held: report.HeldOut
    #: The name of a scikit-learn scorer, to report beside the usual scores.
    metric: str | None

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

    def findings(
        self, model: Model, relu: Model | None, data: Dataset, seed: int
    ) -> dict[str, Any]:
        """The model's scores, its rivals', how sure each difference is, and what columns count."""
        X, groups = self.rows.X_test, self.rows.test_groups
        ours = model.outputs(X)
        rivals = ({"baseline": relu.outputs(X)} if relu else {}) | report.rival_outputs(
            data, X, seed
        )
        gaps = {key: report.difference(self.held, ours, own, groups) for key, own in rivals.items()}
        return {
            "test": self.scores(ours),
            **{key: self.scores(rivals[key]) if key in rivals else None for key in _RIVALS},
            "compared_by": self.held.loss_name,
            "differences": {key: gap._asdict() for key, gap in gaps.items()},
            "verdict": report.verdict({_RIVALS[key][1]: gap for key, gap in gaps.items()}),
            "importance": report.column_importance(model, X, self.held),
        }


def describe_blend(model: Model) -> list[dict[str, Any]]:
    """Each different network, with the constants that its first member learned."""
    counts = Counter(member.network for member in model.members)
    fitted = {member.network: member.fitted for member in reversed(model.members)}
    settings = ("widths", "epochs", "batch_size", "learning_rate", "weight_decay")
    return [
        {
            "members": count,
            "input_neurons": (own := fitted[network]).inputs and str(own.inputs),
            "activations": [expression.text for expression in own.expressions],
            "network": {name: getattr(network, name) for name in settings},
        }
        for network, count in counts.items()
    ]


def summary(found: dict[str, Any]) -> Iterator[Any]:
    """The report's text and tables, for a terminal."""
    yield (
        f"Searched {found['generations']} generations in {found['search_seconds']:.1f} s "
        f"({found['training_steps']:,} training steps).\n"
    )
    yield f"The model has {found['parameters']:,} parameters in {found['ensemble']} network(s).\n"
    for part in found["blend"]:
        yield from _network(part)

    scores = {"This model": found["test"]} | {name: found[k] for k, (name, _) in _RIVALS.items()}
    scores["(This model on the rows that selected it)"] = found.get("selected_on")
    scores |= {f"Front, size {point['size']:,}": point["test"] for point in found["front"]}
    yield table(
        (f"On {found['n_test_rows']} untouched rows", *found["test"]),
        ((name, *map(as_score, own.values())) for name, own in scores.items() if own),
    )
    yield ""
    yield table(
        (f"This model's {found['compared_by']} less that of", "difference", "95% interval"),
        ((_RIVALS[key][1], *_interval(**gap)) for key, gap in found["differences"].items()),
    )
    yield f"\n{found['verdict']}"
    if needed := [repr(name) for name, rise in found["importance"].items() if rise > 0]:
        yield f"The columns that count most: {', '.join(needed[:_IMPORTANT])}."


def _network(part: dict[str, Any]) -> Iterator[Any]:
    network = part["network"]
    yield (
        f"{part['members']} × {network['epochs']} epochs, batch {network['batch_size']}, "
        f"learning rate {network['learning_rate']}, weight decay {network['weight_decay']}:"
    )
    units = [*(f"{width} units" for width in network["widths"]), "output"]
    layers = [("inputs", part["input_neurons"])] if part["input_neurons"] else []
    layers += zip(units, part["activations"], strict=False)
    yield table(("", "", ""), (("", *layer) for layer in layers))
    yield ""


def _interval(loss: float, low: float | None, high: float | None) -> tuple[str, str]:
    return as_score(loss), "too few rows" if low is None else f"{as_score(low)} to {as_score(high)}"

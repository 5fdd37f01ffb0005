"""What ``deap-geaf activations`` finds of a model that was selected on its fit."""

import math
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from deap_geaf.activations import Model, Result, fit_baseline
from deap_geaf.cli.findings import Examiner, score_table
from deap_geaf.cli.terminal import Part
from deap_geaf.data.signals import Picture, Sound, is_signal, read_signal
from deap_geaf.tracking import MLflowLogger


class FitExaminer(Examiner):
    """Scores models beside the published activations for signals, and writes the result's file."""

    @property
    def selection(self) -> str:
        return "The search selects on the fit: it holds out no rows."

    def scores(self, outputs: np.ndarray) -> dict[str, float | None]:
        """For values, also the PSNR: its peak is a file's full scale, or else the values' range."""
        scores = super().scores(outputs)
        if "rmse" in scores:
            peak = 1.0 if self._signal else float(np.ptp(self.rows.y.to_numpy(float)))
            rmse = scores["rmse"]
            scores["psnr"] = 20 * math.log10(peak / rmse) if peak and rmse else None
        return scores

    def findings(self, result: Result[Model]) -> dict[str, Any]:
        """``baseline`` is the best of the ``baselines``; where the grammar writes none, ReLU."""
        models = result.baselines or {"ReLU": fit_baseline(result.model, self.evaluator)}
        baselines = {name: self.assess(model) for name, model in models.items() if model}
        outputs, loss = result.model.outputs(self.rows.X_test), self.held.loss_name
        scores = self.scores(outputs)
        best = min(baselines, key=lambda name: baselines[name][loss] or 0, default="")
        found: dict[str, Any] = {
            "selects_on": "the fit",
            "test": scores,
            "baseline": baselines.get(best),
            "baselines": baselines,
            "compared_by": loss,
            "verdict": _verdict(scores[loss], best, baselines.get(best, {}).get(loss)),
        }
        if signal := self._signal:
            path = (self.workspace.directory / f"result{signal.suffix}").absolute()
            signal.write(path, result.model.outputs(self.rows.X) if self._tests else outputs)
            found["result"] = str(path)
        return found

    def summary(self, found: dict[str, Any]) -> Iterator[Part]:
        rows = "test" if self._tests else "fitted"
        scores = {"This model": found["test"]} | found["baselines"]
        yield score_table(f"On {found['n_test_rows']} {rows} rows", scores, found["front"])

    def log(self, logger: MLflowLogger, model: Model, found: dict[str, Any]) -> None:
        from deap_geaf.plots import signals, tables

        logger.log_metrics({"baselines": found["baselines"]})
        logger.set_tags({"selects_on": found["selects_on"]})
        if signal := self._signal:
            original = Path(self.workspace.options.data)
            logger.log_artifact(original, f"original{original.suffix.lower()}")
            logger.log_artifact(found["result"])
            logger.log_figure(signals.plot_signal(signal, model.outputs(self.rows.X)), "fit.png")
        else:
            figure = tables.plot_errors(model, self.rows.X_test, self.rows.y_test)
            logger.log_figure(figure, "errors.png")

    @property
    def _tests(self) -> bool:
        return bool(self.workspace.options.test)

    @cached_property
    def _signal(self) -> Picture | Sound | None:
        source = self.workspace.options.data
        return read_signal(source) if is_signal(source) else None

    def _spreads(self) -> float:
        """A signal's channels have one unit."""
        return 1.0


def _verdict(ours: float | None, name: str, theirs: float | None) -> str:
    if ours is None or not theirs:
        return "There is no baseline to compare with."
    if ours >= theirs:
        return f"Evolution found nothing better than {name}."
    return f"The evolved model's loss is {1 - ours / theirs:.0%} below {name}'s, the best baseline."

from functools import partial
from pathlib import Path

import numpy as np
import pytest

from deap_geaf.studies import Study, statistics
from deap_geaf.tracking import MLflowLogger
from tests.helpers import history, store


def trial(factor, seed):
    if Path(f"fail-{factor}-{seed}").exists():
        raise KeyboardInterrupt
    with Path("calls").open("a") as calls:
        print(factor, seed, file=calls)
    return {"value": factor * seed, "history": [{"loss": 2}, {"loss": 1}]}


def test_a_stopped_study_goes_on_without_redoing_a_seed_and_nests_its_runs():
    study = Study("s", {"one": partial(trial, 1), "two": partial(trial, 2)}, range(3))
    Path("fail-2-1").touch()
    with pytest.raises(KeyboardInterrupt):
        study.run("out", jobs=1)
    Path("fail-2-1").unlink()
    with MLflowLogger(tracking_uri=store().tracking_uri) as logger:
        results = study.run("out", jobs=1, logger=logger)
    assert [outcome["value"] for outcome in results["two"]] == [0, 2, 4]
    assert Path("calls").read_text().split() == [*"101112202122"]

    runs = {run.info.run_id: run for run in store().search_runs(["1"])}
    (leaf,) = (r for r in runs.values() if r.data.metrics.get("final/value") == 4)
    condition = runs[leaf.data.tags["mlflow.parentRunId"]]
    assert (len(runs), condition.info.run_name, condition.data.metrics["mean/value"]) == (
        10,
        "two",
        2,
    )
    assert history(leaf.info.run_id, "loss") == [(0, 2), (1, 1)]


def interrupted(seed):
    return {"stopped_by": "signal" if seed else "generations"}


def test_an_interrupted_trial_is_reported_and_not_kept():
    assert len(Study("s", {"only": interrupted}, range(2)).run("out", jobs=1)["only"]) == 2
    assert [path.stem[-1] for path in Path("out").iterdir()] == ["0"]


def flags(successes, total):
    return [i < successes for i in range(total)]


def test_statistics_match_textbook_values():
    assert statistics.rate(flags(30, 30)) == pytest.approx((1, 0.025 ** (1 / 30), 1))
    assert statistics.median(range(1, 31)) == (15.5, 10, 21)
    assert f"{statistics.median([1, 2, 3]):g}" == "2"
    assert statistics.mean([1, 2, 3]) == pytest.approx((2, 2 - 2.4841, 2 + 2.4841), abs=1e-4)
    assert statistics.fisher(flags(4, 4), flags(0, 4)) == pytest.approx(2 / 70)
    assert statistics.cramers_v(flags(30, 30), flags(23, 30)) == pytest.approx(0.363, abs=1e-3)
    groups = flags(10, 10), flags(5, 10), flags(0, 10)
    assert statistics.chi_squared(*groups) == pytest.approx(np.exp(-10))
    assert statistics.mcnemar(flags(8, 10), flags(2, 10)) == pytest.approx(2 / 2**6)
    assert statistics.wilcoxon(range(2, 14, 2), range(1, 7)) == pytest.approx(2 / 2**6)
    assert statistics.holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from deap_geaf.behaviors import Evaluator
from deap_geaf.errors import InputError
from deap_geaf.papers import neuromodulation
from deap_geaf.papers.geaf import paper
from deap_geaf.papers.neuromodulation import EXPERIMENTS
from deap_geaf.papers.neuromodulation.experiments import DIRECT, TANH, gates
from deap_geaf.papers.verdicts import rate_verdict
from deap_geaf.studies.trials import Adam, Evolve, Frozen, Rescored, SharedNoise
from tests.helpers import refusal, report


def test_every_experiment_builds_and_reports():
    results = {}
    for study in neuromodulation.studies([*EXPERIMENTS], "usual"):
        results[study.name] = own = {}
        for n, (name, trial) in enumerate(study.conditions.items()):
            evaluator = trial.evaluator(0)
            assert isinstance(evaluator, Evaluator)
            accuracy = {task.name: 1.0 for task in evaluator.tasks}
            rest = {"accuracy": accuracy, "history": [{"accuracy": accuracy}]}
            own[name] = [{"solved": s > n % 3, "generation": s + n, **rest} for s in study.seeds]
    text = neuromodulation.report(results)
    assert all(f"| {name} |" in text for own in results.values() for name in own)


def test_five_seeds_can_disagree_with_the_paper_but_never_agree():
    said = {
        rate_verdict([seed < solved for seed in range(5)], theirs / 30, 30)
        for solved in range(6)
        for theirs in range(31)
    }
    assert said == {"**no**", "inconclusive"}
    assert rate_verdict([True] * 30, 1.0, 30) == "yes"
    assert rate_verdict([True] * 30, 0.77, 30) == "**no**"


def test_the_controls():
    small = DIRECT.changed(population=200)
    assert Adam(TANH, DIRECT)(0)["solved"]
    assert SharedNoise(gates(), small)(0)["solved"]
    frozen = Frozen(gates(), small)(0)
    assert [frozen["accuracy"][name] for name in ("and", "nor")] == [1, 1]
    assert Frozen(gates(), small, retrain=True)(0)["solved"]
    small = replace(small, objective="accuracy")
    together, in_turn = Evolve(gates(), small)(0), Rescored(gates(), small, sequential=True)(0)
    assert together["generation"] == in_turn["generation"]
    assert not Rescored(gates(), small.changed(generations=3), blend=1.0)(0)["solved"]


def test_reproduce_writes_a_report_beside_the_paper_s_figures():
    result = report("reproduce", "activations", "wbcd", "--quick", "--no-tracking", "--jobs", 1)
    text = Path(result["report"]).read_text()
    assert "| wbcd | GEAF | 2 | 0.034, 0.186, 0.941 |" in text
    assert "selected on test rows" in text
    assert Path(result["report"]).with_name("wbcd.png").exists()
    assert "unknown experiment" in refusal("reproduce", "behaviors", "table9")


def test_tables_come_from_openml_with_the_paper_s_positive_class(monkeypatch):
    def fetch_openml(data_id, **_):
        labels = pd.Series(["Rock", "Mine"] * 104, dtype="category")
        data = pd.DataFrame(np.zeros((208, 60)))
        return SimpleNamespace(data=data, target=labels, details={"name": "sonar"})

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch_openml)
    assert paper.load("sonar", None)[1][:2].tolist() == [0, 1]
    with pytest.raises(InputError, match="--data-dir"):
        paper.load("pima", None)

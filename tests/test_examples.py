import subprocess
import sys

import pytest

from tests.helpers import ROOT, store


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_an_example_runs_and_logs_its_generations(script):
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    runs = store().search_runs([store().get_experiment_by_name("deap_geaf").experiment_id])
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert any({"nevals", "fitness_best"} & {*run.data.metrics} for run in runs)
    if script.stem == "cartpole":
        returns = [runs[0].data.metrics[f"unseen_return/{n}"] for n in ("left", "stay", "right")]
        assert min(returns) >= 240

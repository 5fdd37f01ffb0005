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
    if script.stem == "boxes":
        assert all(runs[0].data.metrics[f"miss_at_{n}"] <= 0.6 * n / 11 for n in (11, 33, 55))
    if script.stem == "cartpole":
        returns = [v for name, v in runs[0].data.metrics.items() if name.startswith("unseen_")]
        assert (len(returns), min(returns) >= 475) == (3, True)

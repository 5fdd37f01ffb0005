"""A run that goes on, or is uploaded again, shows its present state and repeats nothing."""

import hashlib
import json
from pathlib import Path

from mlflow.artifacts import download_artifacts

from deap_geaf.cli.session import Session
from deap_geaf.cli.workspace import Workspace
from deap_geaf.tracking import MLflowLogger, upload
from tests.tracking.runs import SIGNATURE, log_run, models_of, runs_in, steps, write_journal


def shown(model):
    return {point.key: (point.step, point.value) for point in model.metrics}


def test_the_model_and_the_budget_are_the_final_ones(inline, client, name):
    run_id = log_run(name, 2, model=True, directory="history").run_id
    (first,) = models_of(client, run_id)
    assert shown(first) == {"loss": (2, 8), "test": (2, 0.2)}

    for _ in range(2):
        assert log_run(name, 5, model=True, directory="history").run_id == run_id
    assert upload("history")
    last, _ = models_of(client, run_id)
    assert (shown(last), last.params["ngen"]) == ({"loss": (5, 5), "test": (5, 0.5)}, "5")
    run = client.get_run(run_id)
    assert (run.data.params["ngen"], run.data.tags["ngen"]) == ("2", "5")
    assert sorted(output.step for output in run.outputs.model_outputs) == [2, 5]
    assert (steps(client, run_id), steps(client, run_id, "test")) == ([*range(6)], [2, 5])
    assert last.model_id in Path(download_artifacts(f"runs:/{run_id}/model"), "MLmodel").read_text()

    client.delete_logged_model(last.model_id)
    assert upload("history")
    assert len(models_of(client, run_id)) == 1


def test_a_changed_param_leaves_the_user_s_tag_alone_and_may_change_back(inline, client, name):
    for size in (1, 2, 1):
        options = {"params": {"size": size}, "tags": {"size": "small"}, "directory": "history"}
        with MLflowLogger(name, **options) as logger:
            pass
        tags = client.get_run(logger.run_id).data.tags
    assert (tags["size"], tags["param/size"]) == ("small", "1")


def test_a_command_shows_its_new_time_limit(inline, client, tmp_path):
    for seconds in (5.0, 60.0):
        options = {"tracking": True, "scheduler": None, "time_limit": seconds}
        workspace = Workspace(
            tmp_path, {"format": 2, "command": "behaviors", "options": options}, new=False
        )
        with Session(workspace, "run", {}) as session:
            pass
    data = client.get_run(session.logger.run_id).data
    assert (data.params["time_limit"], data.tags["time_limit"]) == ("5.0", "60.0")


def test_new_results_replace_old_ones_but_a_new_timing_alone_does_not(inline, client, name):
    for rate, seconds in ((0.9, 1), (0.9, 2), (0.5, 3)):
        with MLflowLogger(name, directory="history") as logger:
            logger.log_metrics({"success_rate": rate, "search_seconds": seconds})
    assert client.get_run(logger.run_id).data.metrics == {"success_rate": 0.5, "search_seconds": 3}
    assert len(steps(client, logger.run_id, "search_seconds")) == 2


def test_a_history_of_the_first_format_uploads_and_goes_on(inline, client, name):
    """Its tags were not converted, its model had no step, and its store was not remembered."""
    model = {"model": {"file": "model.npz", "loader": "deap_geaf.serving", "signature": SIGNATURE}}
    events = {"params": {"ngen": "0"}}, {"file": "model.npz"}, model
    files = write_journal("history", name, *events, tags={"seed": 0, "a>b": "c"})
    (files / "model.npz").write_text("weights")
    Path("history/destination.json").write_text(json.dumps([None, str(Path.cwd())]))
    assert upload("history")
    (run,) = runs_in(client, name)
    assert (run.info.status, run.data.tags["seed"]) == ("FINISHED", "0")
    assert run.data.tags["deap_geaf.model"] == hashlib.sha256(b"weights").hexdigest()[:16]
    assert log_run(None, 2, directory="history").run_id == run.info.run_id
    assert steps(client, run.info.run_id) == [0, 1, 2]
    assert len(models_of(client, run.info.run_id)) == 1

"""Which experiment and run a history goes to."""

import os

import mlflow
import pytest

from deap_geaf.tracking import MLflowLogger, upload
from tests.tracking.runs import experiment_of, log_run, runs_in, steps, write_journal

pytestmark = pytest.mark.usefixtures("inline")


def test_the_logger_s_experiment_then_set_experiment_then_the_name(client, name, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", f"{name} named")
    assert experiment_of(client, log_run().run_id) == f"{name} named"

    monkeypatch.setattr("mlflow.tracking.fluent._active_experiment_id", None)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "")  # so that it is put back
    mlflow.set_experiment(f"{name} set")
    logger = log_run(directory="history")
    assert experiment_of(client, logger.run_id) == logger.experiment == f"{name} set"
    assert experiment_of(client, log_run(name).run_id) == name
    with mlflow.start_run(run_name="outer"):
        assert experiment_of(client, log_run(name).run_id) == name

    mlflow.set_experiment(f"{name} later")
    assert log_run(directory="history").run_id == logger.run_id


@pytest.fixture
def project_run(client, name, monkeypatch):
    """A run and the variables that ``mlflow run`` gives to its entry point."""
    experiment_id = client.create_experiment(name)
    run = client.create_run(experiment_id, tags={"mlflow.source.name": "project"}, run_name="given")
    client.log_param(run.info.run_id, "ngen", "many")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", experiment_id)
    monkeypatch.setenv("MLFLOW_RUN_ID", run.info.run_id)
    return run.info.run_id


def test_the_first_logger_takes_the_run_of_mlflow_run(client, name, project_run, caplog):
    assert log_run(directory="history").run_id == project_run
    assert "MLFLOW_RUN_ID" not in os.environ
    second = log_run().run_id
    assert (second != project_run, experiment_of(client, second)) == (True, name)
    assert log_run(None, 3, directory="history").run_id == project_run
    run = client.get_run(project_run)
    assert (run.info.run_name, run.data.tags["mlflow.source.name"]) == ("given", "project")
    assert steps(client, project_run) == [0, 1, 2, 3]
    assert not caplog.messages


def test_an_explicit_experiment_wins_over_that_run(client, name, project_run):
    run_id = log_run(f"{name} mine").run_id
    assert experiment_of(client, run_id) == f"{name} mine"
    assert client.get_run(run_id).data.tags["mlflow.parentRunId"] == project_run


def test_ids_that_mean_nothing_in_this_store_hold_nothing_up(client, name):
    write_journal("history", name, parent="0" * 32, experiment_id="987654", run_id="1" * 32)
    assert upload("history")
    (run,) = runs_in(client, name)
    assert (run.info.status, run.data.metrics) == ("FINISHED", {"loss": 10})


def test_a_deleted_experiment_stays_deleted_and_has_a_successor(client, name, caplog, monkeypatch):
    log_run(name, directory="history")
    experiment_id = client.get_experiment_by_name(name).experiment_id
    client.delete_experiment(experiment_id)
    assert experiment_of(client, log_run(name).run_id) == f"{name}-2"
    (warning,) = caplog.messages
    assert f"{name}-2" in warning

    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", experiment_id)
    log_run()
    assert upload("history")
    assert upload("history")
    assert [steps(client, run.info.run_id) for run in runs_in(client, f"{name}-2")] == [
        [0, 1, 2]
    ] * 3
    assert client.get_experiment(experiment_id).lifecycle_stage == "deleted"


def test_a_deleted_child_is_not_logged_again_but_a_resumed_run_is(client, name, caplog):
    def run():
        with MLflowLogger(name, directory="history") as logger, logger.child("child") as child:
            child.log_generation(0, loss=1)
        return logger.run_id, child.run_id

    parent, child = run()
    client.delete_run(child)
    assert run() == (parent, child)
    assert len(runs_in(client, name)) == 1

    client.delete_run(parent)
    again = run()
    assert run() == again
    assert {run.info.run_id for run in runs_in(client, name)} == set(again) - {parent, child}
    assert steps(client, again[1]) == [0]
    (warning,) = caplog.messages
    assert "deleted" in warning


def test_a_run_deleted_while_it_goes_keeps_its_history_on_disk(client, name, inline, caplog):
    with MLflowLogger(name) as logger:
        inline()
        client.delete_experiment(client.get_run(logger.run_id).info.experiment_id)
        logger.log_generation(0, loss=1)
        with logger.child("child") as child:
            pass
    assert child.run_id is None
    (record,) = caplog.records
    assert upload(record.args[-1])
    assert {"loss": 1} in [run.data.metrics for run in runs_in(client, f"{name}-2")]

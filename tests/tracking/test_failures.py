"""Servers that are busy or frozen, and stores that refuse."""

import logging
import select
import socket
import threading
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import mlflow
import pytest
from mlflow.exceptions import MlflowException
from werkzeug.serving import make_server

from deap_geaf.tracking import MLflowLogger, failures, upload, uploader
from tests.tracking.runs import log_run, models_of, runs_in, steps


@pytest.fixture
def busy_server(client, tmp_path, monkeypatch):
    """MLflow's server, which fails the first request of each kind, and every eleventh."""
    from mlflow import server

    monkeypatch.setenv(server.BACKEND_STORE_URI_ENV_VAR, client.tracking_uri)
    monkeypatch.setenv(server.ARTIFACT_ROOT_ENV_VAR, "mlflow-artifacts:/")
    monkeypatch.setenv(server.ARTIFACTS_DESTINATION_ENV_VAR, str(tmp_path / "served"))
    monkeypatch.setenv(server.SERVE_ARTIFACTS_ENV_VAR, "true")
    monkeypatch.setattr(logging.getLogger("werkzeug"), "disabled", True)
    seen = Counter()

    def app(request, respond):
        path = request["PATH_INFO"]
        kind = "file" if "mlflow-artifacts" in path else (request["REQUEST_METHOD"], path)
        seen[kind] += 1
        if seen[kind] == 1:  # it is carried out, but the answer is lost
            list(server.app(request, lambda *_: None))
            respond("502 Bad Gateway", [])
        elif seen.total() % 11 == 0:
            request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
            respond("429 Too Many Requests", [])
        else:
            return server.app(request, respond)
        return [b""]

    http = make_server("127.0.0.1", 0, app)
    threading.Thread(target=http.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{http.port}"
    http.shutdown()


def test_a_busy_server_gets_everything_once(busy_server, client, name, caplog):
    client.create_experiment(name, "mlflow-artifacts:/files")
    run_id = log_run(name, model=True, tracking_uri=busy_server).run_id
    assert not caplog.messages
    (run,) = runs_in(client, name)
    (model,) = models_of(client, run_id)
    assert (run.info.status, model.status) == ("FINISHED", "READY")
    assert (steps(client, run_id), len(run.outputs.model_outputs)) == ([0, 1, 2], 1)
    assert {point.key: point.value for point in model.metrics} == {"loss": 8, "test": 0.2}
    package = Path(uploader.__file__).parents[1]
    served = Path("served/files/models", model.model_id, "artifacts/code/deap_geaf")
    assert len([*served.rglob("*.py")]) == len([*package.rglob("*.py")])


def test_a_server_that_stays_busy_is_given_up_on(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(failures, "time", clock)

    def seconds_spent(patience, status):
        def request():
            raise MlflowException(f"API request failed: too many {status} error responses")

        started = clock.now
        with pytest.raises(MlflowException):
            patience.find_or_create(lambda: None, request)
        return clock.now - started

    patience = failures.Patience()
    assert 15 <= seconds_spent(patience, 429) < 17
    assert seconds_spent(patience, 503) < 3
    assert seconds_spent(failures.Patience(), 403) == 0


def test_a_frozen_server_costs_one_quick_warning(caplog, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as frozen:
        log_run(directory="history", tracking_uri=f"http://127.0.0.1:{frozen.getsockname()[1]}")
        requests = 0
        while select.select([frozen], [], [], 0)[0]:
            frozen.accept()[0].close()
            requests += 1
    assert len(caplog.messages) == 1
    assert requests in (1, 2)  # one while the run goes, and the last


def test_what_mlflow_rejects_holds_up_nothing_else(inline, client, name, caplog, monkeypatch):
    def log_batch(run_id, real=client.log_batch, **items):
        if any(item.key == "bad" for batch in items.values() for item in batch):
            raise MlflowException.invalid_parameter_value("not this one")
        real(run_id, **items)

    monkeypatch.setattr(client, "log_batch", log_batch)
    with MLflowLogger(name, params={"bad": 1}, tags={"bad": 1}, directory="history") as logger:
        for gen in range(3):
            logger.log_generation(gen, loss=1, bad=2)
    run = client.get_run(logger.run_id)
    assert (run.info.status, steps(client, logger.run_id)) == ("FINISHED", [0, 1, 2])
    assert {"version/numpy", "mlflow.source.name"} <= {*run.data.params, *run.data.tags}
    (warning,) = caplog.messages
    assert "'bad'" in warning


def test_a_model_that_fails_halfway_is_completed_later(inline, client, name, monkeypatch):
    def fill_the_disk(*_, **__):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("deap_geaf.tracking.models.get_artifact_repository", fill_the_disk)
        with pytest.raises(OSError, match="No space"):
            log_run(name, model=True, directory="history")
    (run,) = runs_in(client, name)
    assert (run.info.status, steps(client, run.info.run_id)) == ("FINISHED", [0, 1, 2])
    assert upload("history")
    assert [model.status for model in models_of(client, run.info.run_id)] == ["READY"]


def test_a_lock_that_cannot_be_opened_shuts_nobody_out(client, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for user in (1000, 1001):
        monkeypatch.setattr(uploader, "USER_ID", user)
        uploader._connect()
    for lock in tmp_path.glob("*.lock"):
        lock.unlink()
        lock.mkdir()
    assert len([*tmp_path.glob("*.lock")]) == 2
    assert uploader._connect().get_experiment("0").name == "Default"


def test_mlflow_s_advice_on_an_old_file_store_arrives_whole(caplog, monkeypatch):
    Path("mlruns/0").mkdir(parents=True)
    Path("mlruns/0/meta.yaml").touch()
    with pytest.raises(MlflowException) as refusal:
        mlflow.MlflowClient()
    log_run(directory="history")
    (warning,) = caplog.messages
    assert refusal.value.message in warning

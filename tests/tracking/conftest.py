"""One store for all tests, and an uploader in this process, since starting either is slow."""

import json
from uuid import uuid4

import pytest

from deap_geaf.tracking import logger


@pytest.fixture(scope="session")
def shared_store(tmp_path_factory):
    from mlflow import MlflowClient

    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)  # for its artifacts
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        return MlflowClient(f"sqlite:///{folder / 'mlflow.db'}")


@pytest.fixture
def client(shared_store, monkeypatch):
    """The shared store, as the one that MLflow is set to."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", shared_store.tracking_uri)
    return shared_store


@pytest.fixture
def name():
    """An experiment's name that no other test uses."""
    return uuid4().hex


@pytest.fixture
def inline(client, monkeypatch, capsys):
    """Loggers upload in this process: when they close, and on ``inline()``."""
    from deap_geaf.tracking.uploader import Uploader

    started = []

    class InlineUploader(logger.UploaderProcess):
        def _start(self, tracking_uri):
            self._uploader = Uploader(self._journal, client)
            started.append(self)

        def close(self):
            self._uploader.send()
            for line in capsys.readouterr().out.splitlines():
                self._receive(json.loads(line))
            return True

    monkeypatch.setattr(logger, "UploaderProcess", InlineUploader)
    return lambda: started[-1].close()

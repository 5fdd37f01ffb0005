"""The run's side of the uploader process."""

import json
import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from deap_geaf.tracking.destination import choose_destination
from deap_geaf.tracking.journal import Journal

_log = logging.getLogger("deap_geaf")

# Defaults for the uploader alone. MLflow's own would wait four minutes for a dead server.
_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "4",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # saves a request for each run
}


_waiting: list[subprocess.Popen[bytes]] = []


@contextmanager
def uploader_started_early() -> Iterator[None]:
    """The first logger inside ``with`` finds an uploader that has been loading MLflow since now."""
    _waiting.append(_launch())
    try:
        yield
    finally:
        while _waiting:
            with _waiting.pop() as unused:
                unused.kill()


def _launch() -> subprocess.Popen[bytes]:
    imports = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "deap_geaf.tracking"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=_DEFAULTS | dict(os.environ) | {"PYTHONPATH": imports},
        start_new_session=True,  # Ctrl-C is for the run, which then closes this in order
    )


class UploaderProcess:
    """Starts an uploader for a journal, and listens to it."""

    def __init__(self, journal: Journal, tracking_uri: str | None) -> None:
        self._journal = journal
        #: The name of the runs' experiment, once MLflow has them.
        self.experiment: str | None = None
        #: Whether a part of the history was not logged, and will not be by trying again.
        self.left_out = False
        self._run_ids: dict[str, str | None] = {}
        self._notices: set[str] = set()
        self._news = threading.Condition()
        self._warned = self._ended = False
        self._start(tracking_uri)

    def run_id(self, key: str) -> str | None:
        """A run's MLflow id, once it exists; None if MLflow cannot be reached."""
        with self._news:
            self._news.wait_for(lambda: key in self._run_ids or self._warned or self._ended)
            return self._run_ids.get(key)

    def close(self) -> bool:
        """Wait for the last events to be sent, and say whether all were."""
        assert self._process.stdin is not None
        # A line, since a forked worker may hold the pipe open.
        with suppress(BrokenPipeError), self._process.stdin as pipe:
            pipe.write(b"\n")
        self._listener.join()
        if code := self._process.wait():
            self.warn(f"the uploader ended with status {code}")
        return code == 0

    def warn(self, cause: str) -> None:
        """Tell the user, once."""
        with self._news:
            if not self._warned:
                _log.warning(
                    "Tracking failed (%s). The run goes on, and its history stays in %s; "
                    "`deap-geaf upload` logs it later.",
                    cause,
                    self._journal.directory,
                )
            self._warned = True
            self._news.notify_all()

    def _start(self, tracking_uri: str | None) -> None:
        self._process = _waiting.pop() if _waiting else _launch()
        orders = str(self._journal.directory), *choose_destination(self._journal, tracking_uri)
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(orders).encode() + b"\n")
            self._process.stdin.flush()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as lines:
            for line in lines:
                if line.startswith(b'{"kind"'):  # MLflow and its plug-ins print here too
                    self._receive(json.loads(line))
        with self._news:
            self._ended = True
            self._news.notify_all()

    def _receive(self, message: dict[str, Any]) -> None:
        if message["kind"] == "run":
            with self._news:
                self._run_ids[message["key"]] = message["id"]
                self.experiment = self.experiment or message["experiment"]
                self._news.notify_all()
        elif message["kind"] == "error":
            self.warn(message["text"])
        elif message["kind"] == "notice" and message["text"] not in self._notices:
            self._notices.add(message["text"])
            _log.warning("%s", message["text"])
        elif message["kind"] == "left_out" and not self.left_out:
            self.left_out = True
            _log.warning(
                "A part of the history is not logged (%s). All of it stays in %s.",
                message["text"],
                self._journal.directory,
            )

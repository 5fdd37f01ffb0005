"""The process that sends a journal to MLflow: ``python -m deap_geaf.tracking.uploader DIR``.

It follows the journal until its standard input gives a line or ends. It reports run ids and
failures as JSON lines on standard output. Sending an event twice changes nothing, so after a
failure or a restart it simply sends again.
"""

import hashlib
import json
import re
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import starmap
from pathlib import Path
from typing import Any

import mlflow
from filelock import FileLock
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from deap_geaf.tracking.journal import Event, Journal

_SECONDS_BETWEEN_BATCHES = 2.0
_KEY_TAG, _ROOT_TAG = "deap_geaf.key", "deap_geaf.root"


class Uploader:
    """Sends what is new in a journal."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._offset = journal, 0
        self._client: Any = None
        self._run_ids: dict[str, str] = {}
        self._experiments: dict[str, str] = {}
        self._existing: dict[str, dict[str, str]] = {}
        self._open: set[str] = set()

    def send(self) -> None:
        """Send the events that have not been sent. If this raises, they still count as new."""
        events, offset = self._journal.read(self._offset)
        by_run = defaultdict(list)
        for event in events:
            by_run[event["run"]].append(event)
        for key, own in by_run.items():
            self._send_run(key, own)
        self._offset = offset

    def close(self) -> None:
        """Mark the runs whose process died."""
        for key in self._open:
            self._client.set_terminated(self._run_ids[key], "KILLED")

    def _send_run(self, key: str, events: list[Event]) -> None:
        if key not in self._run_ids:
            self._run_ids[key] = self._find_or_create(events[0])
            _tell(run=key, id=self._run_ids[key])
        run_id, status = self._run_ids[key], None
        params: dict[str, str] = {}
        tags: dict[str, str] = {}
        metrics, files = [], {}
        for event in events:
            params = event.get("params", {}) | params
            tags |= event.get("tags", {})
            for name, value in event.get("metrics", {}).items():
                metrics.append(Metric(name, value, event["time"], event["step"]))
            if "file" in event:
                files[event["file"]] = self._journal.artifacts(key) / event["file"]
            status = event if "status" in event else status
        self._client.log_batch(
            run_id, metrics, [*starmap(Param, params.items())], [*starmap(RunTag, tags.items())]
        )
        for name, path in files.items():
            if path.is_dir():
                self._client.log_artifacts(run_id, str(path), name)
            else:
                self._client.log_artifact(run_id, str(path), name.rpartition("/")[0] or None)
        for model in [event["model"] for event in events if "model" in event][-1:]:
            from deap_geaf.tracking.models import log_model

            path = self._journal.artifacts(key) / model["file"]
            log_model(self._client, run_id, path, model["loader"], model["signature"])
        if status and status["status"] == "RUNNING":
            self._client.update_run(run_id, "RUNNING")
            self._open.add(key)
        elif status:
            self._client.set_terminated(run_id, status["status"], status["time"])
            self._open.discard(key)

    def _find_or_create(self, start: Event) -> str:
        parent = self._run_ids.get(start["parent"], start["parent"])
        self._client = self._client or _connect()
        tags = {_KEY_TAG: start["run"], _ROOT_TAG: start["root"]}
        if parent:
            tags["mlflow.parentRunId"] = parent
            experiment = self._client.get_run(parent).info.experiment_id
        else:
            experiment = self._experiment(start["experiment"])
        if start["root"] not in self._existing:  # one search for a run and all its descendants
            self._existing[start["root"]] = dict(self._search(experiment, start["root"]))
        if earlier := self._existing[start["root"]].get(start["run"]):
            return earlier
        known = self._existing.pop(start["root"])  # if the answer is lost, search again
        run = self._client.create_run(experiment, start["time"], tags, start["name"])
        self._existing[start["root"]] = known
        return run.info.run_id

    def _search(self, experiment: str, root: str) -> Iterator[tuple[str, str]]:
        token = None
        while True:
            page = self._client.search_runs(
                [experiment], f"tags.`{_ROOT_TAG}`='{root}'", page_token=token
            )
            yield from ((run.data.tags[_KEY_TAG], run.info.run_id) for run in page)
            if not (token := page.token):
                return

    def _experiment(self, name: str) -> str:
        if name not in self._experiments:
            if self._client.get_experiment_by_name(name) is None:
                try:
                    self._client.create_experiment(name)
                except MlflowException as error:  # another process may have been quicker
                    if error.error_code != "RESOURCE_ALREADY_EXISTS":
                        raise
            self._experiments[name] = self._client.get_experiment_by_name(name).experiment_id
        return self._experiments[name]


def _connect() -> Any:
    """Processes that create the same SQLite store together crash, so they take turns."""
    digest = hashlib.sha256(mlflow.get_tracking_uri().encode()).hexdigest()[:16]
    if not mlflow.get_tracking_uri().startswith("sqlite"):
        return mlflow.MlflowClient()
    with FileLock(Path(tempfile.gettempdir()) / f"deap_geaf-{digest}.lock"):
        return mlflow.MlflowClient()


def _tell(**message: str) -> None:
    with suppress(BrokenPipeError):  # the run was killed; its history is still worth sending
        print(json.dumps(message), flush=True)


def _cause(error: Exception) -> str:
    """One short line, without the credentials that a URL may hold."""
    text = re.sub(r"://\S*@", "://", f"{type(error).__name__}: {error}").splitlines()[0]
    return text if len(text) < 160 else text[:157] + "..."


def main(directory: Path) -> int:
    """Follow a journal to its end. Returns 0 if all of it reached MLflow."""
    finished = threading.Event()

    def await_the_end() -> None:
        sys.stdin.readline()
        finished.set()

    threading.Thread(target=await_the_end, daemon=True).start()
    uploader = Uploader(Journal(directory))
    with FileLock(directory / "upload.lock"):  # a killed run's uploader may still be at work
        while True:
            last, started = finished.is_set(), time.monotonic()
            try:
                uploader.send()
                if last:
                    uploader.close()
                    return 0
            except Exception as error:  # whatever a store or a plug-in raises, the run goes on
                _tell(error=_cause(error))
                if last:
                    return 1
            finished.wait(max(_SECONDS_BETWEEN_BATCHES - (time.monotonic() - started), 0.5))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))

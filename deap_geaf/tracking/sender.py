"""Sending one run's backlog, so that a part that fails holds up no other."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Run, RunTag

from deap_geaf.errors import InputError
from deap_geaf.tracking.backlog import Backlog, SavedModel
from deap_geaf.tracking.failures import Patience, cause, is_rejection, is_unreachable
from deap_geaf.tracking.placement import is_deleted
from deap_geaf.tracking.reports import tell

_DESCRIPTION, _TABLES = "mlflow.note.content", "mlflow.loggedArtifacts"
# What MLflow takes in one request.
_BATCH_SIZES = {"params": 100, "tags": 100, "metrics": 1000}


class Sender:
    """A run in MLflow, and what it still lacks."""

    def __init__(
        self, client: MlflowClient, patience: Patience, run: Run, backlog: Backlog
    ) -> None:
        self.run, self.backlog = run, backlog
        self.deleted = is_deleted(run)
        self._client, self._patience, self._run_id = client, patience, run.info.run_id
        self._running = False

    def send(self) -> list[Exception]:
        """Send the backlog, and return its parts' failures. Raises if MLflow as a whole fails."""
        failures = []
        for part in self._parts():
            if self.deleted:
                return []
            try:
                part()
            except Exception as error:  # whatever a store or a plug-in raises
                if is_unreachable(error):
                    raise
                if not self.is_gone():
                    failures.append(error)
        return failures

    def close(self) -> None:
        """Mark a run whose process died."""
        if self._running and not self.is_gone():
            self._patience.call(self._client.set_terminated, self._run_id, "KILLED")

    def is_gone(self) -> bool:
        """Ask MLflow whether the user has deleted the run."""
        if not self.deleted and is_deleted(self._patience.call(self._client.get_run, self._run_id)):
            self.deleted = True
            tell("left_out", f"the run {self.run.info.run_name!r} was deleted")
        return self.deleted

    def _parts(self) -> Iterator[Callable[[], None]]:
        backlog = self.backlog
        yield partial(self._send_batches, "params", backlog.params)
        yield self._send_tags
        yield partial(self._send_batches, "metrics", backlog.metrics)
        for name in list(backlog.files):
            yield partial(self._send_file, name)
        if backlog.description or backlog.tables:
            yield self._send_shared_tags
        if backlog.datasets:
            yield self._send_datasets
        if backlog.model and not backlog.model.sent:
            yield partial(self._send_model, backlog.model)
        yield self._send_status

    def _send_tags(self) -> None:
        self._send_batches("tags", list(self.backlog.tags.values()))
        self.backlog.tags.clear()

    def _send_shared_tags(self) -> None:
        """Others write these too: the user in MLflow's pages, and MLflow's own ``log_table``."""
        backlog, present = self.backlog, self._patience.call(self._client.get_run, self._run_id)
        tags, new = present.data.tags, []
        if backlog.description and tags.get(_DESCRIPTION, "") in {"", *backlog.own_descriptions}:
            new.append(RunTag(_DESCRIPTION, backlog.description))
        if backlog.tables:
            known = {}
            with suppress(ValueError, TypeError, KeyError):
                known = {entry["path"]: entry for entry in json.loads(tags[_TABLES])}
            known |= {path: {"path": path, "type": "table"} for path in backlog.tables}
            new.append(RunTag(_TABLES, json.dumps([*known.values()])))
        self._send_batches("tags", new)
        backlog.description, backlog.tables = None, []

    def _send_datasets(self) -> None:
        try:
            self._patience.call(self._client.log_inputs, self._run_id, self.backlog.datasets)
        except Exception as error:
            if not is_rejection(error) or self.is_gone():
                raise
            tell("left_out", f"a dataset: {cause(error)}")
        self.backlog.datasets = []

    def _send_batches(self, kind: str, items: list[Any]) -> None:
        while batch := items[: _BATCH_SIZES[kind]]:
            self._send_batch(kind, batch)
            del items[: len(batch)]

    def _send_batch(self, kind: str, items: list[Any]) -> None:
        """MLflow rejects a batch as a whole, so it is halved until the culprits stand alone."""
        try:
            self._patience.call(self._client.log_batch, self._run_id, **{kind: items})
        except Exception as error:
            if not is_rejection(error) or self.is_gone():
                raise
            if len(items) == 1:
                tell("left_out", f"{items[0].key!r}: {cause(error)}")
            else:
                self._send_batch(kind, items[: len(items) // 2])
                self._send_batch(kind, items[len(items) // 2 :])

    def _send_file(self, name: Path) -> None:
        def send(path: Path) -> None:
            folder = name.parent.as_posix() if name.parent.name else None
            self._patience.call(self._client.log_artifact, self._run_id, str(path), folder)

        self._send_or_leave_out(name, send)
        self.backlog.files.remove(name)

    def _send_model(self, model: SavedModel) -> None:
        from deap_geaf.tracking.models import log_model

        send = partial(log_model, self._client, self._patience, self._run_id, model)
        self._send_or_leave_out(Path(model.event["model"]["file"]), send)
        model.sent = True

    def _send_or_leave_out(self, name: Path, send: Callable[[Path], None]) -> None:
        try:
            if not (self.backlog.folder / name).is_file():
                raise InputError("the file is missing")
            send(self.backlog.folder / name)
        except Exception as error:
            if not (isinstance(error, InputError) or is_rejection(error)) or self.is_gone():
                raise
            tell("left_out", f"{name.as_posix()!r}: {cause(error)}")

    def _send_status(self) -> None:
        if (event := self.backlog.status) is None:
            return
        self._running = event["status"] == "RUNNING"
        if self._running:
            self._patience.call(self._client.update_run, self._run_id, "RUNNING")
        else:
            ended = event["status"], event["time"]
            self._patience.call(self._client.set_terminated, self._run_id, *ended)
        self.backlog.status = None

"""The process that sends a journal to MLflow.

The first line of its standard input says which, and where to. It then follows the journal until
that input gives another line or ends. Sending an event twice changes nothing, so after a failure or
a restart it simply sends again.
"""

import hashlib
import json
import os
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient, get_tracking_uri
from mlflow.entities import Run

from deap_geaf.tracking.backlog import Backlog
from deap_geaf.tracking.events import Event
from deap_geaf.tracking.failures import Patience, cause, is_rejection
from deap_geaf.tracking.journal import Journal
from deap_geaf.tracking.placement import PARENT_TAG, Placement
from deap_geaf.tracking.reports import tell, tell_run
from deap_geaf.tracking.sender import Sender
from deap_geaf.tracking.trust import USER_ID

_SECONDS_BETWEEN_BATCHES, _SECONDS_BETWEEN_LOOKS = 2.0, 0.25


class Uploader:
    """Sends what is new in a journal."""

    def __init__(self, journal: Journal, client: MlflowClient) -> None:
        self._journal, self._offset, self._client = journal, 0, client
        self._patience = Patience()
        self._placement = Placement(client, self._patience)
        self._events: dict[str, list[Event]] = defaultdict(list)
        # None for a run that is left out.
        self._senders: dict[str, Sender | None] = {}

    def send(self) -> None:
        """Send what has not been sent. If this raises, the next call goes on from there."""
        events, self._offset = self._journal.read(self._offset)
        if self._journal.has_unsound_events:
            tell("left_out", "an event is damaged, or names a file outside the folder")
        for event in events:
            self._events[event["run"]].append(event)
        failures = []
        for key, own in self._events.items():
            if key not in self._senders:
                self._senders[key] = self._open(own[0])
            if sender := self._senders[key]:
                for event in own:
                    sender.backlog.add(event)
            own.clear()
            if sender:
                failures += sender.send()
        if failures:
            raise failures[0]
        self._patience.restore()

    def has_files(self) -> bool:
        """Whether a file or a model waits, which tells that the run is about to wait for it."""
        return any("file" in one or "model" in one for one in self._journal.read(self._offset)[0])

    def close(self) -> None:
        """Mark the runs whose process died."""
        for sender in filter(None, self._senders.values()):
            sender.close()

    def _open(self, start: Event) -> Sender | None:
        key, experiment_name = start["run"], None
        if "name" not in start:
            tell("left_out", "the start of a run is missing")
            run = None
        elif start["nested"]:
            run = self._child_run(start)
        else:
            run, experiment = self._placement.top_run(start)
            experiment_name = experiment.name
        tell_run(key, run.info.run_id if run else None, experiment_name)
        if run is None:
            return None
        kept_tags = [PARENT_TAG] if start["nested"] else []
        if run.info.run_id == start.get("run_id"):  # `mlflow run` has named its project there
            kept_tags.append("mlflow.source.name")
        backlog = Backlog(self._journal.artifacts(key), run.data.params, kept_tags)
        return Sender(self._client, self._patience, run, backlog)

    def _child_run(self, start: Event) -> Run | None:
        parent = self._senders.get(start["parent"])
        if parent is None or parent.deleted:
            return None
        try:
            return self._placement.child_run(start, parent.run)
        except Exception as error:
            if not is_rejection(error):
                raise
            if not parent.is_gone():
                tell("left_out", f"the run {start['name']!r}: {cause(error)}")
            return None


def _connect() -> MlflowClient:
    """Processes that create the same SQLite store together crash, so they take turns."""
    uri = get_tracking_uri()
    if not uri.startswith("sqlite"):
        return MlflowClient()
    store = Path(uri.partition(":///")[2]).resolve()
    digest = hashlib.sha256(bytes(store)).hexdigest()[:16]
    # A lock for each user, since one cannot open another's file.
    with _locked(Path(tempfile.gettempdir()) / f"deap_geaf-{USER_ID}-{digest}.lock"):
        return MlflowClient()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold a lock. Where it cannot be written, going on without it beats losing the history."""
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(FileLock(path))
        yield


def follow(directory: Path) -> int:
    """Follow a journal to its end. Returns 0 if nothing is left to try again."""
    finished = threading.Event()

    def await_the_end() -> None:
        sys.stdin.readline()
        finished.set()

    threading.Thread(target=await_the_end, daemon=True).start()
    journal, uploader = Journal(directory), None
    with _locked(journal.lock_file):  # a killed run's uploader may still be at work
        while True:
            last, due = finished.is_set(), time.monotonic() + _SECONDS_BETWEEN_BATCHES
            try:
                uploader = uploader or Uploader(journal, _connect())
                uploader.send()
                if last:
                    uploader.close()
                    return 0
            except Exception as error:  # whatever a store or a plug-in raises, the run goes on
                tell("error", cause(error))
                if last:
                    return 1
            while not finished.wait(_SECONDS_BETWEEN_LOOKS) and time.monotonic() < due:
                with suppress(OSError):  # the next batch reports it
                    if uploader and uploader.has_files():
                        break


def serve() -> int:
    """Wait for the orders, which never come if the command was refused."""
    if not (line := sys.stdin.readline()):
        return 0
    directory, uri, folder = json.loads(line)
    os.chdir(folder)
    if uri:
        os.environ["MLFLOW_TRACKING_URI"] = uri
    return follow(Path(directory))

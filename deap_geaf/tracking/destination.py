"""The MLflow store that a journal goes to."""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from deap_geaf.storage import replacing
from deap_geaf.tracking import trust
from deap_geaf.tracking.journal import Journal

_log = logging.getLogger("deap_geaf")


class Destination(NamedTuple):
    """A tracking URI, or None for MLflow's default, and the folder that it is relative to."""

    uri: str | None
    folder: str


def choose_destination(journal: Journal, tracking_uri: str | None) -> Destination:
    """The given URI, else the journal's last one if this user chose it, else MLflow's default."""
    here = Destination(tracking_uri, str(Path.cwd()))
    last = _recorded(journal)
    if last and last != here and tracking_uri in (None, last.uri):
        if _is_own(last, journal):
            return last if Path(last.folder).is_dir() else Destination(last.uri, here.folder)
        if not tracking_uri:
            _log.warning(
                "%s was meant for %r, which is not known as a store of yours, so it goes to "
                "MLflow's default store. To send it to the other, set MLFLOW_TRACKING_URI.",
                journal.directory,
                last.uri or f"sqlite:///{last.folder}/mlflow.db",
            )
    if not tracking_uri or not {"@", "?"} & {*tracking_uri}:  # never store credentials
        trust.remember("destination", *here)
        # A history can be uploaded from a folder that is read-only.
        with suppress(OSError), replacing(journal.destination_file) as file:
            file.write(json.dumps(here).encode())
    return here


def _recorded(journal: Journal) -> Destination | None:
    with suppress(OSError, ValueError, RecursionError):
        match json.loads(journal.destination_file.read_bytes()):
            case [str() | None as uri, str() as folder]:
                return Destination(uri, folder)
    return None


def _is_own(destination: Destination, journal: Journal) -> bool:
    """Remembered, or else the user's existing default store in a folder above the run's."""
    if trust.is_remembered("destination", *destination):
        return True
    folder = Path(destination.folder)
    if destination.uri or folder not in journal.directory.parent.parents:
        return False
    store = folder / "mlflow.db"
    return store.is_file() and store.lstat().st_uid == trust.USER_ID

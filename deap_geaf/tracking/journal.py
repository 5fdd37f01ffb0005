"""A folder with runs' events as JSON lines, and the files that those events name."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deap_geaf.storage import replacing

Event = dict[str, Any]


@dataclass
class EarlierRun:
    """What a journal already holds of a run, so that a resumed one repeats none of it."""

    key: str
    last_generation: int = -1
    param_names: set[str] = field(default_factory=set)
    result_steps: dict[str, int] = field(default_factory=dict)


class Journal:
    """Appended to by one process while another reads it."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._path = directory / "journal.jsonl"

    def exists(self) -> bool:
        return self._path.exists()

    def create(self) -> None:
        self.directory.mkdir(parents=True, exist_ok=True)
        self._path.touch()

    def append(self, event: Event) -> None:
        # The leading newline keeps a line that a crash cut short from swallowing this one.
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"\n{json.dumps(event)}\n")

    def read(self, offset: int = 0) -> tuple[list[Event], int]:
        """The whole events after a byte offset, and the offset to read on from."""
        events = []
        with self._path.open("rb") as file:
            file.seek(offset)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                offset += len(line)
                try:
                    events.append(json.loads(line))
                except ValueError:
                    continue
        return events, offset

    def earlier_runs(self) -> dict[tuple[str | None, str], EarlierRun]:
        """The runs so far, by their parent's key (None at the top) and their name."""
        by_key: dict[str, EarlierRun] = {}
        by_name = {}
        for event in self.read()[0]:
            run = by_key.setdefault(event["run"], EarlierRun(event["run"]))
            run.param_names.update(event.get("params", ()))
            if "name" in event:
                by_name[event["parent"] if event["nested"] else None, event["name"]] = run
            elif event.get("generation"):
                run.last_generation = max(run.last_generation, event["step"])
            elif "metrics" in event:
                run.result_steps |= dict.fromkeys(event["metrics"], event["step"])
        return by_name

    def destination(self, tracking_uri: str | None) -> tuple[str | None, Path]:
        """The URI, and the folder that a relative one starts from: as given, else as last time."""
        record = self.directory / "destination.json"
        uri, folder = json.loads(record.read_bytes()) if record.exists() else (None, None)
        if folder and tracking_uri in (None, uri) and Path(folder).is_dir():
            return uri, Path(folder)
        if not tracking_uri or not {"@", "?"} & {*tracking_uri}:  # never store credentials
            with replacing(record) as file:
                file.write(json.dumps([tracking_uri, str(Path.cwd())]).encode())
        return tracking_uri, Path.cwd()

    def artifacts(self, run: str) -> Path:
        """The folder of a run's files."""
        return self.directory / run

"""A folder with runs' events as JSON lines, and the files that those events name."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from deap_geaf.errors import InputError
from deap_geaf.tracking.events import Event, is_sound


@dataclass
class EarlierRun:
    """What a journal already holds of a run, so that a resumed one repeats none of it."""

    key: str
    last_generation: int = -1
    #: Each result's latest step and value.
    results: dict[str, tuple[int, float]] = field(default_factory=dict)

    def unlogged(self, results: dict[str, float], step: int) -> dict[str, float]:
        """The results that are news. Timing the same work again gives none."""
        new = {name: x for name, x in results.items() if self.results.get(name) != (step, x)}
        at_this_step = [name for name, (at, _) in self.results.items() if at == step]
        only_timings = all("seconds" in name and name in at_this_step for name in new)
        return {} if only_timings else new


class Journal:
    """Appended to by one process while another reads it. It may come from someone else."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.destination_file = directory / "destination.json"
        self.lock_file = directory / "upload.lock"
        #: Whether reading has passed over an event that was not sound.
        self.has_unsound_events = False
        self._path = directory / "journal.jsonl"

    def check(self) -> None:
        """Refuse a folder whose files would lead out of it."""
        for path in (self._path, self.destination_file, self.lock_file):
            refuse_link(path)
        events = self.read()[0] if self.exists() else []
        for folder in {self.artifacts(event["run"]) for event in events}:
            refuse_link(folder)
            for path in folder.rglob("*"):
                refuse_link(path)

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
        """The whole, sound events after a byte offset, and the offset to read on from."""
        events = []
        with self._path.open("rb") as file:
            file.seek(offset)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                offset += len(line)
                try:
                    event = json.loads(line)
                except ValueError, RecursionError:
                    continue
                if is_sound(event):
                    events.append(event)
                else:
                    self.has_unsound_events = True
        return events, offset

    def earlier_runs(self) -> dict[tuple[str | None, str], EarlierRun]:
        """The runs so far, by their parent's key (None at the top) and their name."""
        by_key: dict[str, EarlierRun] = {}
        by_name = {}
        for event in self.read()[0]:
            run = by_key.setdefault(event["run"], EarlierRun(event["run"]))
            if "name" in event:
                by_name[event["parent"] if event["nested"] else None, str(event["name"])] = run
            elif "metrics" in event and event.get("generation"):
                run.last_generation = max(run.last_generation, event["step"])
            elif "metrics" in event:
                run.results |= {name: (event["step"], x) for name, x in event["metrics"].items()}
        return by_name

    def generations(self, run: str) -> list[Event]:
        """The events of a run's generations."""
        own = (event for event in self.read()[0] if event["run"] == run)
        return [event for event in own if event.get("generation") and "metrics" in event]

    def artifacts(self, run: str) -> Path:
        """The folder of a run's files."""
        return self.directory / run


def refuse_link(path: Path) -> None:
    """Refuse a symbolic link, a device or a pipe: each gives access to something elsewhere."""
    if path.is_symlink() or (path.exists() and not (path.is_file() or path.is_dir())):
        raise InputError(
            f"{path} is a link or a device; a run's folder must hold the files themselves"
        )

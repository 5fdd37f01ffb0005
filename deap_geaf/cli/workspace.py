"""A run's folder: what was asked for, the checkpoint, the history and the model."""

import json
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

from filelock import FileLock, Timeout

from deap_geaf.errors import InputError, check_choice
from deap_geaf.migrations.runs import upgrade_request

_REQUEST, _LOCK = "run.json", ".lock"
_COMMANDS = ("activations", "behaviors", "reproduce")
_OURS = (
    "run.json",
    "checkpoint*.npz",
    "model*.npz",
    "result.png",
    "result.wav",
    "history",
    "seed-*",
)


class Workspace:
    """Inside ``with``, this process alone may use the folder."""

    def __init__(self, directory: Path, request: dict[str, Any], *, new: bool) -> None:
        self.directory, self._request, self._new = directory, request, new
        self.command: str = request["command"]
        self.options = SimpleNamespace(**request["options"])
        #: The settings that the options resolved to, once the run has begun.
        self.settings: dict[str, Any] | None = request.get("settings")
        #: The format that the run began in, whose way to read its files it keeps.
        self.first_format: int = request.get("first_format", request["format"])
        self._lock = FileLock(directory / _LOCK, timeout=0)

    @classmethod
    def create(cls, out: Path | None, name: str, command: str, options: dict[str, Any]) -> Self:
        """A folder for a new run. One that holds another run is refused."""
        from deap_geaf.storage import FORMAT_VERSION

        if out is None:
            out = _fresh_directory(name)
        out.mkdir(parents=True, exist_ok=True)
        request = {"format": FORMAT_VERSION, "command": command, "options": options}
        return cls(out, request, new=True)

    @classmethod
    def create_or_extend(cls, out: Path, command: str, options: dict[str, Any]) -> Self:
        """For a command whose runs can share a folder, as they only add to it."""
        if (out / _REQUEST).exists() and (earlier := cls.reopen(out, options)).command == command:
            return earlier
        return cls.create(out, command, command, options)

    @classmethod
    def reopen(cls, directory: Path, changes: dict[str, Any]) -> Self:
        """The folder of an earlier run, with some options changed."""
        from deap_geaf.storage import check_version

        try:
            request = upgrade_request(json.loads((directory / _REQUEST).read_bytes()))
            request["options"] |= changes
            check_choice("command", request["command"], _COMMANDS)
        except FileNotFoundError, NotADirectoryError:
            raise InputError(f"{directory} holds no run to resume") from None
        except ValueError, KeyError, TypeError:
            raise InputError(f"{directory / _REQUEST} is damaged") from None
        check_version(directory, request["format"])
        return cls(directory, request, new=False)

    def given(self, *names: str) -> dict[str, Any]:
        """Those of these options that the user has set."""
        values = {name: getattr(self.options, name) for name in names}
        return {name: value for name, value in values.items() if value is not None}

    @staticmethod
    def history_in(directory: Path) -> Path:
        """Where a run's folder keeps what it sends to MLflow."""
        return directory / "history"

    def __enter__(self) -> Self:
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"another process is running in {self.directory}") from None
        if self._new:
            if any(any(self.directory.glob(pattern)) for pattern in _OURS):
                self._lock.release()
                raise InputError(
                    f"{self.directory} holds another run; choose another --out, or go on with "
                    f"`deap-geaf resume {self.directory}`"
                )
            self._save()  # at once, so that even a run killed while starting can be resumed
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._lock.release()
        if kind and self._new and "identity" not in self._request:  # refused before it began
            with suppress(OSError):
                (self.directory / _REQUEST).unlink()
                (self.directory / _LOCK).unlink(missing_ok=True)
                self.directory.rmdir()

    def begin(self, settings: dict[str, Any] | None = None, **identity: Any) -> None:
        """Record what the run's results depend on, or check that it has not changed.

        A resumed run starts from these ``settings``, and not from a later release's defaults.
        """
        from deap_geaf.algorithms.identity import check_unchanged

        if "identity" in self._request:
            check_unchanged(self.directory, self._request["identity"], identity)
        self._request |= {"settings": settings, "identity": identity}
        self._save()

    def _save(self) -> None:
        from deap_geaf.storage import replacing

        with replacing(self.directory / _REQUEST) as file:
            file.write(json.dumps(self._request, indent=1).encode())


def _fresh_directory(name: str) -> Path:
    stem = f"{name[:60]}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in count(1):
        directory = Path("runs") / (stem if attempt == 1 else f"{stem}-{attempt}")
        with suppress(FileExistsError):
            directory.mkdir(parents=True)
            break
        if not directory.parent.is_dir():
            raise InputError("runs is a file here; choose a folder with --out")
    return directory

"""What this user has chosen, kept outside the runs' folders.

Anyone can write a folder that names a server, a run to write into, or a module to import. Such a
name counts only if it is also remembered here.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

#: Windows has no such number, and keeps its users' folders apart.
USER_ID = os.getuid() if hasattr(os, "getuid") else 0


def remember(*choice: str | None) -> None:
    """Note a choice as this user's own."""
    with suppress(OSError, RuntimeError):  # a run goes on without a home to write to
        _marker(choice).parent.mkdir(parents=True, exist_ok=True)
        _marker(choice).touch()


def is_remembered(*choice: str | None) -> bool:
    """Whether this user has made that choice."""
    with suppress(OSError, RuntimeError):
        return _marker(choice).exists()
    return False


def _marker(choice: tuple[str | None, ...]) -> Path:
    """An empty file for each, so that processes need no lock."""
    digest = hashlib.sha256(json.dumps(choice).encode()).hexdigest()
    return user_state_path("deap_geaf") / "trusted" / digest

"""What the uploader tells the run's ``UploaderProcess``, as JSON lines on standard output."""

import json
from contextlib import suppress
from typing import Literal


def tell_run(key: str, run_id: str | None, experiment: str | None) -> None:
    """Say where a run is in MLflow, or that it will not be there."""
    _tell(kind="run", key=key, id=run_id, experiment=experiment)


def tell(kind: Literal["error", "left_out", "notice"], text: str) -> None:
    """Report a failure that may pass, a part that is not logged, or a change of place."""
    _tell(kind=kind, text=text)


def _tell(**message: str | None) -> None:
    with suppress(BrokenPipeError):  # the run was killed; its history is still worth sending
        print(json.dumps(message), flush=True)

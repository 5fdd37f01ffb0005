"""What every searching command sets up around its work."""

import json
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from rich import progress as bars

from deap_geaf.algorithms import DaskMap, Interruption
from deap_geaf.cli.repeating import command_line, near_here
from deap_geaf.cli.rows import Rows
from deap_geaf.cli.terminal import Part, console, show
from deap_geaf.cli.workspace import Workspace
from deap_geaf.tracking import MLflowLogger
from deap_geaf.tracking.descriptions import description
from deap_geaf.tracking.journal import refuse_link

# What a command writes into. In a folder from someone else, these could be links to anywhere.
_SUBFOLDERS = ("history", "seed-*", "outcomes")


class Session:
    """Signals, Dask, MLflow and a progress bar, open inside ``with``."""

    def __init__(
        self, workspace: Workspace, run_name: str, params: Mapping[str, Any], graceful: bool = True
    ) -> None:
        self._workspace, self._graceful = workspace, graceful
        self.directory = workspace.directory.absolute()
        for pattern in _SUBFOLDERS:
            for path in workspace.directory.glob(pattern):
                refuse_link(path)
        self.interruption = Interruption(forward=True)
        self.cluster: DaskMap | None = None
        self.logger: MLflowLogger | None = None
        if workspace.options.tracking:
            history = Workspace.history_in(workspace.directory)
            if hasattr(workspace.options, "time_limit"):
                params = {**params, "time_limit": workspace.options.time_limit}
            self.logger = MLflowLogger(run_name=run_name, params=params, directory=history)
        errors = console(stderr=True)
        self._bar = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TimeElapsedColumn(),
            bars.TextColumn("{task.fields[note]}", markup=False),
            console=errors,
            transient=True,
            disable=not errors.is_terminal,
        )

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if address := self._workspace.options.scheduler:
                self.cluster = stack.enter_context(DaskMap.connect(address))
            for part in (self._bar, self.logger, self.interruption if self._graceful else None):
                if part is not None:
                    stack.enter_context(part)
            self.describe(["This run has not ended yet."])
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        if self.interruption.signal and not error[0]:
            error = (KeyboardInterrupt, KeyboardInterrupt(), None)  # MLflow shows it as killed
        self._stack.__exit__(*error)

    def bar(self, unit: str, total: int) -> Callable[[int | None, str], None]:
        """Show a bar, and return the function that moves it and sets its note."""
        task = self._bar.add_task(unit, total=total, note="starting")
        return lambda done, note: self._bar.update(task, completed=done, note=note)

    def describe(
        self, parts: Iterable[Part], stopped_by: str | None = None, generation: int = 0
    ) -> None:
        """Set the run's description. Where the clock ended it, the generation repeats it."""
        options = dict(vars(self._workspace.options))
        if stopped_by in ("time", "signal"):
            options |= {"time_limit": None, "generations": generation}
        if self.logger:
            command = command_line(self._workspace.command, options)
            self.logger.set_description(description(parts, command))

    def log_rows(self, rows: Rows) -> None:
        """The training rows and the test rows, as MLflow's datasets."""
        if not self.logger:
            return
        options = self._workspace.options
        parts = {
            "training": (options.data, rows.X, rows.y),
            "testing": (options.test or options.data, rows.X_test, rows.y_test),
        }
        for context, (source, X, y) in parts.items():
            file = near_here(source) if Path(source).is_absolute() else None
            self.logger.log_dataset(Path(source).name, X, y, source=file, context=context)

    def report(self, as_json: bool, result: Mapping[str, Any], summary: Iterable[Part]) -> None:
        """Print the result. After a signal, exit as a process stopped by it would."""
        if as_json:
            print(json.dumps(result))
        else:
            show(summary)
            if self.logger and self.logger.run_id:
                beside = Path(sys.executable).with_name("mlflow")
                local = beside.exists() and beside.is_relative_to(Path.cwd())
                command = beside.relative_to(Path.cwd()) if local else "mlflow"
                place = f"experiment {self.logger.experiment}, under Training runs"
                print(f"Browse the run with `{command} ui` ({place}).")
        if number := self.interruption.signal:
            folder = shlex.quote(str(self._workspace.directory))
            print(f"Interrupted. Go on with `deap-geaf resume {folder}`.", file=sys.stderr)
            sys.exit(128 + number)

"""The callback that logs a run to MLflow."""

import json
import platform
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib import metadata
from itertools import count, islice
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from deap import tools

from deap_geaf import __version__
from deap_geaf.algorithms import Progress, fitness_summary, records_of
from deap_geaf.algorithms.charts import Chart
from deap_geaf.errors import InputError
from deap_geaf.storage import StrPath, to_plain
from deap_geaf.tracking import datasets, loaders, trust
from deap_geaf.tracking.chronicle import HALL_OF_FAME, Chronicle
from deap_geaf.tracking.context import active_run_id, chosen_uri, take_placement
from deap_geaf.tracking.events import DEFAULT_EXPERIMENT, is_inner_path
from deap_geaf.tracking.individuals import (
    MOST_ROWS,
    Portray,
    Row,
    as_cell,
    in_words,
    ranked,
    row_of,
)
from deap_geaf.tracking.journal import EarlierRun, Journal, refuse_link
from deap_geaf.tracking.uploader_process import UploaderProcess
from deap_geaf.tracking.values import LONGEST_TAG, as_metrics, as_params, as_tags, as_text

_LIBRARIES = ("deap", "neat-python", "numpy", "numba", "jax", "scikit-learn", "mlflow")


class MLflowLogger:
    """One MLflow run, open inside ``with``. Pass it to an algorithm as a callback.

    It logs to ``tracking_uri``, else where MLflow itself would. It nests inside an active MLflow
    run, and takes over the run that ``MLFLOW_RUN_ID`` names. If MLflow fails, it warns once and
    keeps the history on disk for ``upload``.

    The run ends with its hall of fame, its champions, a fitness curve and a description.

    The first search that calls it is logged in this run, and later ones in child runs named
    ``search 2`` and so on. Clones of an estimator share it. It logs only in the process that
    opened it, and a pickle of it is not open.

    Args:
        experiment: The experiment's name; by default the one set in MLflow, else ``deap_geaf``.
        run_name: The run's name; by default the script's.
        params: Settings to record, possibly nested.
        tags: Tags for the run.
        directory: Where the history is kept. If it holds a run of this name, that run goes on,
            and generations that it already has are skipped. By default a temporary folder.
        tracking_uri: An MLflow store or server.

    Example:
        >>> with MLflowLogger(experiment="mine") as logger:
        ...     for gen in range(3):
        ...         logger.log_generation(gen, loss=1 / (gen + 1))
        >>> logger.experiment
        'mine'
    """

    def __init__(
        self,
        experiment: str | None = None,
        run_name: str | None = None,
        *,
        params: Mapping[str, Any] | None = None,
        tags: Mapping[str, Any] | None = None,
        directory: StrPath | None = None,
        tracking_uri: str | None = None,
    ) -> None:
        self._experiment = experiment
        self.run_name = run_name or Path(sys.argv[0]).stem or "run"
        self._params, self._tags = dict(params or {}), dict(tags or {})
        self._directory, self._tracking_uri = directory, tracking_uri
        self._parent: MLflowLogger | None = None
        self._key, self._is_open = "", False

    def __enter__(self) -> Self:
        if self._parent:
            self._share_journal(self._parent)
        else:
            self._open_journal()
        self._is_open, self._search_numbers = True, count(1)
        # By the id of their `Progress`, since searches in threads take turns to call.
        self._searches: dict[int, MLflowLogger] = {}
        self._chronicle = Chronicle(self)
        parent = self._parent._key if self._parent else None
        earlier = self._earlier_runs.get((parent, str(self.run_name)))
        self._earlier = earlier or EarlierRun(uuid4().hex)
        self._key, self._gen = self._earlier.key, max(self._earlier.last_generation, 0)
        self._root: str = self._parent._root if self._parent else self._key
        place: dict[str, Any] = {"parent": parent, "nested": self._parent is not None}
        if not self._parent and not earlier:  # a resumed run stays where it began
            place["parent"] = active_run_id()
            place |= take_placement(self._key, self._experiment, self._tracking_uri)
        tags = as_tags({"mlflow.source.name": Path(sys.argv[0]).name, **self._tags})
        self._write(status="RUNNING", name=str(self.run_name), root=self._root, tags=tags, **place)
        self.log_params(self._params)
        if not self._parent:
            self.log_params({"version": _versions()})
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._chronicle.has_generations:
            with suppress(OSError):  # the journal has gone, of which there was a warning
                self._chronicle.conclude(self._journal.generations(self._key))
        interrupted = kind is not None and not issubclass(kind, Exception)
        self._write(status="KILLED" if interrupted else "FAILED" if kind else "FINISHED")
        self._is_open = False
        if self._parent:
            return
        if self._uploader.close() and not self._uploader.left_out and self._directory is None:
            shutil.rmtree(self._journal.directory, ignore_errors=True)

    def __call__(self, progress: Progress) -> None:
        self._check_open()
        search = id(progress)
        if progress.gen == 0 or search not in self._searches:
            number = next(self._search_numbers)
            self._searches[search] = (
                self.child(f"search {number}").__enter__() if number > 1 else self
            )
        logger = self._searches[search]
        logger._log_generation(progress.record, *logger._chronicle.follow(progress))
        if progress.stopped_by:
            logger._chronicle.close_search()
            if chart := progress.chart():
                logger.log_chart(chart)
            if self._searches.pop(search) is not self:
                logger.__exit__(None)

    def __deepcopy__(self, memo: object) -> Self:
        """A handle to a run is shared, so that scikit-learn's clones log to it."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Once opened, only its names: the uploader stays here, and a URI may hold a password."""
        return vars(MLflowLogger(self._experiment, self.run_name) if self._key else self)

    @property
    def run_id(self) -> str | None:
        """MLflow's id of the run, or None if MLflow cannot be reached. May wait a few seconds."""
        return self._uploader.run_id(self._key) if self._key else None

    @property
    def experiment(self) -> str:
        """The name of the run's experiment. Until MLflow has the run, the name asked for."""
        known = self._uploader.experiment if self._key else None
        return known or self._experiment or DEFAULT_EXPERIMENT

    def child(self, run_name: str, params: Mapping[str, Any] | None = None) -> MLflowLogger:
        """A logger for a run nested in this one. It shares this one's uploader, so it is cheap."""
        child = MLflowLogger(self._experiment, run_name, params=params, tags=self._tags)
        child._parent = self
        return child

    def log_generation(self, /, gen: int, population: Sequence[Any] = (), **record: Any) -> None:
        """Log one generation of a hand-written loop: its fitness summary and any other numbers."""
        record = {"gen": gen, **fitness_summary(population), **record}
        self._log_generation(record, *self._chronicle.note(population))

    def log_record(self, record: Mapping[str, Any]) -> None:
        """Log a generation's numbers, possibly nested and of any name. ``gen`` is their step."""
        self._log_generation(record, {}, None)

    def log_logbook(self, logbook: tools.Logbook) -> None:
        """Log a finished DEAP ``Logbook``, such as ``eaSimple``'s, with its chapters."""
        for index, record in enumerate(records_of(logbook)):
            self.log_record({"gen": index, **record})
        self._chronicle.has_generations = True

    def log_halloffame(self, halloffame: Iterable[Any], portray: Portray | None = None) -> None:
        """Store up to 100 individuals as a table, as the end of one of our algorithms does.

        Args:
            halloffame: Individuals, the best first.
            portray: From an individual to a text or a dictionary of columns; by default ``str``.
        """
        rows = [row_of(individual, portray) for individual in islice(halloffame, MOST_ROWS)]
        self._chronicle.winner = rows[0] if rows else None
        self.log_table(ranked(rows), HALL_OF_FAME)

    def log_table(self, rows: Sequence[Mapping[str, Any]], name: str) -> None:
        """Store dictionaries as the artifact ``name``, a ``.json`` that MLflow shows as a table."""
        columns = [*dict.fromkeys(column for row in rows for column in row)]
        cells = [[as_cell(row.get(column)) for column in columns] for row in rows]
        text = json.dumps({"columns": [*map(str, columns)], "data": cells})
        self._log_file(name, lambda path: path.write_text(text, encoding="utf-8"), table=True)

    def log_dataset(
        self,
        name: str,
        X: Any = None,
        y: Any = None,
        *,
        source: str | None = None,
        context: str = "training",
    ) -> None:
        """Record some data as an MLflow dataset: its size, columns and digest, and no row.

        Args:
            name: What MLflow calls it.
            X: The inputs, as an array or a DataFrame.
            y: The targets.
            source: The file that it came from.
            context: What it was used for.
        """
        self._write(dataset=datasets.summary(name, X, y, source), context=as_text(context, 500))
        self._chronicle.logged.add("dataset")

    def set_description(self, text: str) -> None:
        """Describe the run in Markdown. A description that was typed in MLflow is not replaced."""
        self._write(description=as_text(text, LONGEST_TAG))
        self._chronicle.logged.add("description")

    def log_metrics(self, metrics: Mapping[str, Any]) -> None:
        """Log results, possibly nested, at the step of the latest generation."""
        self._write(metrics=self._earlier.unlogged(as_metrics(metrics), self._gen), step=self._gen)

    def set_tags(self, tags: Mapping[str, Any]) -> None:
        """Record text that, unlike a setting, may change."""
        self._write(tags=as_tags(tags))

    def log_params(self, params: Mapping[str, Any]) -> None:
        """Record settings. MLflow keeps a name's first value, so a later one becomes a tag."""
        self._write(params=as_params(params))

    def log_text(self, text: str, name: str) -> None:
        """Store text as the artifact ``name``."""
        self._log_file(name, lambda path: path.write_text(text, encoding="utf-8"))

    def log_figure(self, figure: Any, name: str) -> None:
        """Store a matplotlib figure as the artifact ``name``, such as ``"fitness.png"``."""
        self._log_file(name, figure.savefig)

    def log_chart(self, chart: Chart) -> None:
        """Store a front or an archive, as a picture and as JSON, as the end of a search does."""
        from deap_geaf.plots import plot_chart  # matplotlib loads slowly

        self.log_figure(plot_chart(chart), f"{chart.kind}.png")
        table = {"names": chart.names, "points": chart.points, "fitness": chart.fitness}
        self.log_text(json.dumps(table, default=to_plain), f"{chart.kind}.json")

    def log_artifact(self, path: StrPath, name: str | None = None) -> None:
        """Store a copy of a file or a folder."""
        source = Path(path).resolve(strict=True)
        store = partial(shutil.copytree, dirs_exist_ok=True) if source.is_dir() else shutil.copyfile
        self._log_file(name or source.name, partial(store, source))

    def log_model(self, path: StrPath, loader: str, signature: Mapping[str, str]) -> None:
        """Store a file as the run's MLflow model, which the module ``loader`` opens.

        For this package's models, call ``serving.log_model``.
        """
        source = Path(path).resolve(strict=True)
        if not loaders.is_trusted(loader):
            trust.remember("loader", loader)
        if self._store(Path(path).name, partial(shutil.copyfile, source)):
            model = {"file": Path(path).name, "loader": loader, "signature": dict(signature)}
            self._write(model=model, step=self._gen)

    def _log_generation(self, record: Mapping[str, Any], best: Row, champion: Row | None) -> None:
        self._gen = int(record["gen"])
        if self._gen > self._earlier.last_generation:
            own = {name: value for name, value in record.items() if name != "gen"}
            news = (
                {"champion": champion, "tags": as_tags({"champion": in_words(champion)})}
                if champion
                else {}
            )
            self._write(metrics=as_metrics(best | own), step=self._gen, generation=True, **news)

    def _open_journal(self) -> None:
        """Read what the journal already holds, and start the uploader."""
        directory = Path(self._directory or tempfile.mkdtemp(prefix="deap_geaf-")).resolve()
        self._journal = Journal(directory)
        self._journal.check()
        self._journal.create()
        self._earlier_runs = self._journal.earlier_runs()
        self._uploader = UploaderProcess(self._journal, self._tracking_uri or chosen_uri())

    def _share_journal(self, parent: MLflowLogger) -> None:
        parent._check_open()
        self._journal, self._uploader = parent._journal, parent._uploader
        self._earlier_runs = parent._earlier_runs

    def _log_file(self, name: str, write: Callable[[Path], object], **about: bool) -> None:
        if self._store(name, write):
            self._write(file=Path(name).as_posix(), **about)
            self._chronicle.logged.add(name)

    def _store(self, name: str, write: Callable[[Path], object]) -> bool:
        """Put a file beside the journal, and say whether that worked."""
        self._check_open()
        if not is_inner_path(name):
            raise InputError(f"an artifact's name must be a relative path, not {name!r}")
        path = self._journal.artifacts(self._key) / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write(path)
        except OSError as error:
            self._uploader.warn(str(error))
            return False
        return True

    def _write(self, **event: Any) -> None:
        self._check_open()
        try:
            self._journal.append({"run": self._key, "time": int(time.time() * 1000), **event})
        except OSError as error:
            self._uploader.warn(str(error))

    def _check_open(self) -> None:
        if not self._is_open:
            raise InputError(
                "the logger is not open: use it inside `with MLflowLogger(...) as logger:`, and in "
                "that process (give cross_val_score or GridSearchCV n_jobs=1)"
            )


def upload(directory: StrPath, tracking_uri: str | None = None) -> bool:
    """Log a history that was kept on disk, and say whether that is done.

    Whatever MLflow already has of it is not logged twice. What it can never take is left out,
    with a warning.
    """
    refuse_link(Path(directory))
    journal = Journal(Path(directory).resolve())
    journal.check()
    if not journal.exists():
        raise InputError(f"{directory} holds no tracking history")
    return UploaderProcess(journal, tracking_uri or chosen_uri()).close()


def _versions() -> dict[str, str]:
    versions = {"deap_geaf": __version__, "python": platform.python_version()}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions

"""What is still to be sent of one run. The sender takes each part off once it has arrived."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, RunTag

from deap_geaf.tracking.events import Event
from deap_geaf.tracking.values import as_params, as_tags


@dataclass
class SavedModel:
    """A model's event, with the metrics of the step at which it was saved."""

    event: Event
    step: int
    metrics: dict[str, Metric]
    changed_params: dict[str, str]
    sent: bool = False


class Backlog:
    """A run's events, sorted by the request that sends them.

    Args:
        folder: Where the run's files are.
        params: Those that the run already has in MLflow.
        kept_tags: Tags that the events may not change.
    """

    def __init__(self, folder: Path, params: Mapping[str, str], kept_tags: Collection[str]) -> None:
        self.folder = folder
        self.metrics: list[Metric] = []
        self.params: list[Param] = []
        self.tags: dict[str, RunTag] = {}
        #: Relative to ``folder``.
        self.files: list[Path] = []
        #: Those files that MLflow should show as tables.
        self.tables: list[str] = []
        self.datasets: list[DatasetInput] = []
        #: The latest, if it is not sent yet, and all that the run has given itself.
        self.description: str | None = None
        self.own_descriptions: set[str] = set()
        #: Only the last, since a later model takes the place of an earlier one's file.
        self.model: SavedModel | None = None
        self.status: Event | None = None
        self._first_values, self._kept_tags = dict(params), kept_tags
        self._changed_params: dict[str, str] = {}
        self._tag_names: set[str] = set()
        self._step = 0
        self._metrics_at_step: dict[str, Metric] = {}

    def add(self, event: Event) -> None:
        """Take in the run's next event."""
        for name, value in as_tags(event.get("tags", {})).items():
            self._tag_names.add(name)
            if name not in self._kept_tags:
                self.tags[name] = RunTag(name, value)
        for name, value in as_params(event.get("params", {})).items():
            self._add_param(name, value)
        if event.get("metrics"):
            self._add_metrics(event)
        if "file" in event:
            self._add_files(self.folder / event["file"])
            self.tables += [event["file"]] if event.get("table") else []
        if "dataset" in event:
            context = InputTag("mlflow.data.context", event["context"])
            self.datasets.append(DatasetInput(Dataset(**event["dataset"]), [context]))
        if "description" in event:
            self.description = event["description"]
            self.own_descriptions.add(event["description"])
        if "model" in event:
            step = event.get("step", self._step)
            metrics, changed_params = dict(self._metrics_at_step), dict(self._changed_params)
            self.model = SavedModel(event, step, metrics, changed_params)
        if "status" in event:
            self.status = event

    def _add_param(self, name: str, value: str) -> None:
        """MLflow never changes a parameter, so a tag of its name shows the present value."""
        if name not in self._first_values:
            self._first_values[name] = value
            self.params.append(Param(name, value))
        elif value != self._first_values[name] or name in self._changed_params:
            self._changed_params[name] = value
            tag = {"param": {name: value}} if name in self._tag_names else {name: value}
            self.tags |= {key: RunTag(key, text) for key, text in as_tags(tag).items()}

    def _add_metrics(self, event: Event) -> None:
        time, step = event["time"], event["step"]
        points = {name: Metric(name, x, time, step) for name, x in event["metrics"].items()}
        self.metrics += points.values()
        if step != self._step:
            self._step, self._metrics_at_step = step, {}
        self._metrics_at_step |= points
        if self.model and self.model.step == step:  # results that follow the model
            self.model.metrics |= points
            self.model.sent = False

    def _add_files(self, path: Path) -> None:
        inside = [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]
        names = [file.relative_to(self.folder) for file in inside]
        self.files = list(dict.fromkeys(self.files + names))

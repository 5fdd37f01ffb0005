"""Finding a journal's runs in MLflow, or creating them. What the user deleted stays deleted."""

import os
from collections.abc import Callable
from itertools import count
from typing import Any

from mlflow.entities import Experiment, Run, RunTag, ViewType
from mlflow.exceptions import MlflowException

from deap_geaf.tracking import trust
from deap_geaf.tracking.events import DEFAULT_EXPERIMENT, Event
from deap_geaf.tracking.failures import Patience, is_missing
from deap_geaf.tracking.reports import tell
from deap_geaf.tracking.values import KEY_TAG, ROOT_TAG, as_text

PARENT_TAG = "mlflow.parentRunId"

# Without it, MLflow opens an experiment on its pages for language models.
_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}
_LONGEST_RUN_NAME = 250
_LONGEST_EXPERIMENT_NAME = 490  # leaves room for a number


def is_deleted(run: Run) -> bool:
    return run.info.lifecycle_stage == "deleted"


class Placement:
    """Gives the MLflow run for the event that starts one of ours."""

    def __init__(self, client: Any, patience: Patience) -> None:
        self._client, self._patience = client, patience
        # One search serves a run and all its descendants.
        self._families: dict[str, list[Run]] = {}

    def top_run(self, start: Event) -> tuple[Run, Experiment]:
        """The run of a logger that is no other's child. If it was deleted, a new one."""
        named = self._named_run(start)
        outer = named or self._by_id(self._client.get_run, start["parent"])
        experiment = self._experiment(start, outer)
        experiment_id = experiment.experiment_id
        if named and not is_deleted(named) and named.info.experiment_id == experiment_id:
            tags = [RunTag(*tag) for tag in _own_tags(start).items()]
            self._patience.call(self._client.log_batch, named.info.run_id, tags=tags)
            return named, experiment

        def find() -> Run | None:
            runs = self._namesakes(start, experiment_id)
            return next((run for run in runs if not is_deleted(run)), None)

        namesakes = self._patience.call(self._namesakes, start, experiment_id)
        if namesakes and all(map(is_deleted, namesakes)):
            tell("notice", f"The run {start['name']!r} is deleted, so it is logged as a new one.")
        elif "run_id" in start and not namesakes and (not named or is_deleted(named)):
            tell("notice", f"The run {start['run_id']} cannot be used, so a new one is logged.")
        parent_id = outer.info.run_id if outer and not is_deleted(outer) else None
        return self._find_or_create(find, start, experiment_id, parent_id), experiment

    def child_run(self, start: Event, parent: Run) -> Run:
        """The run of a child logger. It may be a deleted one."""
        experiment_id, parent_id = parent.info.experiment_id, parent.info.run_id

        def find() -> Run | None:
            namesakes = self._namesakes(start, experiment_id)
            children = [run for run in namesakes if run.data.tags.get(PARENT_TAG) == parent_id]
            return min(children, key=is_deleted, default=None)

        return self._find_or_create(find, start, experiment_id, parent_id)

    def _named_run(self, start: Event) -> Run | None:
        """The run that ``MLFLOW_RUN_ID`` named. A journal's word alone does not open a run."""
        key, run_id = start["run"], start.get("run_id")
        run = self._by_id(self._client.get_run, run_id)
        chosen = run_id == os.getenv("MLFLOW_RUN_ID") or trust.is_remembered("run", key, run_id)
        return run if run and (chosen or run.data.tags.get(KEY_TAG) == key) else None

    def _find_or_create(
        self, find: Callable[[], Run | None], start: Event, experiment_id: str, parent: str | None
    ) -> Run:
        tags = _own_tags(start) | ({PARENT_TAG: parent} if parent else {})
        name = as_text(start["name"], _LONGEST_RUN_NAME)

        def create() -> Run:
            try:
                return self._client.create_run(experiment_id, start["time"], tags, name)
            except Exception:
                self._families.pop(start["root"], None)  # it may exist all the same
                raise

        return self._patience.find_or_create(find, create)

    def _namesakes(self, start: Event, experiment_id: str) -> list[Run]:
        """The runs, deleted or not, that were logged from this one's events."""
        root = start["root"]
        if root not in self._families:
            query = ([experiment_id], f"tags.`{ROOT_TAG}`='{root}'", ViewType.ALL)
            page = self._client.search_runs(*query)
            runs = list(page)
            while page.token:
                page = self._patience.call(self._client.search_runs, *query, page_token=page.token)
                runs += page
            self._families[root] = runs
        return [run for run in self._families[root] if run.data.tags.get(KEY_TAG) == start["run"]]

    def _experiment(self, start: Event, outer: Run | None) -> Experiment:
        """The logger's own choice, else that of the run around it, else the one set in MLflow."""
        name = start.get("experiment") or DEFAULT_EXPERIMENT
        if not start.get("explicit"):
            wanted = outer.info.experiment_id if outer else start.get("experiment_id")
            experiment = self._by_id(self._client.get_experiment, wanted)
            if experiment and experiment.lifecycle_stage == "active":
                return experiment
            if experiment:
                name = experiment.name
            elif wanted:
                tell("notice", f"No experiment has the id {wanted}, so the run goes to {name!r}.")
        return self._active_experiment(as_text(name, _LONGEST_EXPERIMENT_NAME))

    def _active_experiment(self, name: str) -> Experiment:
        """A deleted experiment keeps its name, so its successors are ``name-2`` and so on."""
        numbers = count(2)
        experiment = self._by_name(name)
        while experiment.lifecycle_stage != "active":
            experiment = self._by_name(f"{name}-{next(numbers)}")
        if experiment.name != name:
            goes = f"so the run goes to {experiment.name!r}"
            tell("notice", f"The experiment {name!r} is deleted, {goes}.")
        return experiment

    def _by_name(self, name: str) -> Experiment:
        if experiment := self._patience.call(self._client.get_experiment_by_name, name):
            return experiment
        try:
            self._patience.call(self._client.create_experiment, name, tags=_EXPERIMENT_TAGS)
        except MlflowException as error:  # another process may have been quicker
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        return self._patience.call(self._client.get_experiment_by_name, name)

    def _by_id[T](self, get: Callable[[str], T], identifier: str | None) -> T | None:
        """A run or an experiment; None if this store has none, as when a history goes elsewhere."""
        try:
            return self._patience.call(get, identifier) if identifier else None
        except MlflowException as error:
            if not is_missing(error):
                raise
            return None


def _own_tags(start: Event) -> dict[str, str]:
    return {KEY_TAG: start["run"], ROOT_TAG: start["root"]}

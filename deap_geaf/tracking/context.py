"""What the user has told MLflow, through its variables or its functions, without importing it."""

import os
import sys
from typing import Any

from deap_geaf.tracking import trust
from deap_geaf.tracking.events import is_id


def chosen_uri() -> str | None:
    """The tracking URI, if the user has set one."""
    mlflow = sys.modules.get("mlflow")
    if mlflow and mlflow.is_tracking_uri_set():
        return mlflow.get_tracking_uri()
    return os.getenv("MLFLOW_TRACKING_URI") or None


def active_run_id() -> str | None:
    """The run that the user has open in MLflow."""
    mlflow = sys.modules.get("mlflow")
    active = mlflow.active_run() if mlflow else None
    return active.info.run_id if active else None


def take_placement(key: str, experiment: str | None, tracking_uri: str | None) -> dict[str, Any]:
    """Where a new run belongs, as fields of its first event.

    ``MLFLOW_RUN_ID`` is used up, as by ``mlflow.start_run``, so that the next run is a new one.
    """
    place: dict[str, Any] = {"experiment": os.getenv("MLFLOW_EXPERIMENT_NAME")}
    if experiment:
        place = {"experiment": str(experiment), "explicit": True}
    if tracking_uri and chosen_uri() not in (None, tracking_uri):
        return place  # the ids below are those of another store
    experiment_id = os.getenv("MLFLOW_EXPERIMENT_ID")  # mlflow.set_experiment sets it too
    if is_id(experiment_id) and not experiment:
        place["experiment_id"] = experiment_id
    run_id = os.environ.pop("MLFLOW_RUN_ID", None)
    if is_id(run_id):
        place["run_id"] = run_id
        trust.remember("run", key, run_id)
    return place

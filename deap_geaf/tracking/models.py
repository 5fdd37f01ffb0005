"""A saved model as an MLflow model. Only the uploader imports this.

MLflow's ``Model.log`` makes a request for every file and metric, and on any failure leaves a failed
model behind. Here each request can be repeated, and a later try completes the same model.
"""

import hashlib
import tempfile
from pathlib import Path
from typing import Any

import mlflow.pyfunc
from mlflow.entities import LoggedModel, LoggedModelOutput, Metric
from mlflow.models import Model, ModelSignature
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from deap_geaf.errors import InputError
from deap_geaf.tracking import loaders
from deap_geaf.tracking.backlog import SavedModel
from deap_geaf.tracking.failures import Patience
from deap_geaf.tracking.values import MODEL_TAG


def log_model(client: Any, patience: Patience, run_id: str, saved: SavedModel, path: Path) -> None:
    """Log the file as the run's model, with the metrics of its step. Twice is the same as once."""
    loader, signature = _checked(saved.event["model"])
    identity = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    if "step" in saved.event:  # a continued run may keep its winner, but not its metrics
        identity += f"-{saved.step}"
    run = patience.call(client.get_run, run_id)
    experiment_id = run.info.experiment_id

    def find() -> LoggedModel | None:
        query = f"source_run_id = '{run_id}' AND tags.`{MODEL_TAG}` = '{identity}'"
        return next(iter(client.search_logged_models([experiment_id], query)), None)

    def create() -> LoggedModel:
        tags, params = {MODEL_TAG: identity}, run.data.params | saved.changed_params
        return client.create_logged_model(experiment_id, "model", run_id, tags, params)

    if run.data.tags.get(MODEL_TAG) == identity:
        model = patience.call(find)
        if model is None:  # the user deleted it
            return
    else:
        model = patience.find_or_create(find, create)
        _upload(patience, model, path, loader, signature)
        _add_output(client, patience, run_id, LoggedModelOutput(model.model_id, saved.step))
        patience.call(client.finalize_logged_model, model.model_id, "READY")
        patience.call(client.set_tag, run_id, MODEL_TAG, identity)
    metrics = [
        Metric(point.key, point.value, point.timestamp, point.step, model_id=model.model_id)
        for point in saved.metrics.values()
    ]
    patience.call(client.log_batch, run_id, metrics)


def _checked(model: dict[str, Any]) -> tuple[str, ModelSignature]:
    loader = model["loader"]
    if not loaders.is_trusted(loader):
        raise InputError(f"the model's loader {loader!r} is not one that you have used")
    try:
        return loader, ModelSignature.from_dict(model["signature"])
    except Exception as error:  # its parser raises errors of many kinds
        raise InputError(f"the model's signature is damaged: {error}") from None


def _upload(
    patience: Patience, model: LoggedModel, path: Path, loader: str, signature: ModelSignature
) -> None:
    description = Model(
        artifact_path=model.artifact_location,
        run_id=model.source_run_id,
        model_uuid=model.model_id,
        model_id=model.model_id,
    )
    repository = get_artifact_repository(model.artifact_location)
    with tempfile.TemporaryDirectory() as scratch:
        own, folder = loaders.prepare(loader, Path(scratch)), Path(scratch, "model")
        mlflow.pyfunc.save_model(
            str(folder),
            mlflow_model=description,
            loader_module=own.module,
            data_path=str(path),
            signature=signature,
            code_paths=[str(own.code)],
            pip_requirements=own.requirements,
        )
        for file in folder.rglob("*"):
            inner = file.parent.relative_to(folder).parts
            if file.is_file() and "__pycache__" not in inner:
                patience.call(repository.log_artifact, str(file), "/".join(inner) or None)


def _add_output(client: Any, patience: Patience, run_id: str, output: LoggedModelOutput) -> None:
    def find() -> bool:
        outputs = client.get_run(run_id).outputs
        return bool(outputs) and output.model_id in [old.model_id for old in outputs.model_outputs]

    patience.find_or_create(find, lambda: client.log_outputs(run_id, [output]))

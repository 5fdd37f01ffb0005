"""A saved model as an MLflow model. Only the uploader imports this."""

import hashlib
import re
from importlib import metadata
from pathlib import Path
from typing import Any

import mlflow.pyfunc
from mlflow.models import Model, ModelSignature

_DIGEST_TAG = "deap_geaf.model"


def log_model(client: Any, run_id: str, path: Path, loader: str, signature: dict[str, str]) -> None:
    """Log the file as the run's model, unless the run already has this very one."""
    digest = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    run = client.get_run(run_id)
    if run.data.tags.get(_DIGEST_TAG) == digest:
        return
    mlflow.set_experiment(experiment_id=run.info.experiment_id)
    Model.log(
        artifact_path=None,
        flavor=mlflow.pyfunc,
        name="model",
        run_id=run_id,
        loader_module=loader,
        data_path=str(path),
        signature=ModelSignature.from_dict(signature),
        # The package travels with the model: on PyPI its name would be a stranger's.
        code_paths=[str(Path(__file__).parents[1])],
        pip_requirements=_requirements(),
    )
    client.set_tag(run_id, _DIGEST_TAG, digest)


def _requirements() -> list[str]:
    """Given outright, since MLflow takes seconds to infer them."""
    needed = (line for line in metadata.requires("deap-geaf") or () if "extra" not in line)
    names = (re.split(r"[^\w-]", line)[0] for line in needed)
    return [f"{name}=={metadata.version(name)}" for name in names]

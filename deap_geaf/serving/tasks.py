"""The tasks of a served model of behaviors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from deap_geaf.activations.export.rows import read_rows
from deap_geaf.behaviors.answers import answers, as_rows
from deap_geaf.data.encoding import Encoding, restore_values
from deap_geaf.exporting.documents import read_document
from deap_geaf.serving.served import Answer, Served

#: From a task's network and some rows of inputs, to their logits and their sigmoid outputs.
Respond = Callable[[dict[str, Any], np.ndarray], tuple[np.ndarray, np.ndarray]]


def served_tasks(text: str, respond: Respond) -> Served:
    return Served(
        [
            Answer(
                task["columns"],
                np.array(task["target"]["classes"]),
                partial(_outputs, task, respond),
            )
            for task in read_document(text)
        ]
    )


def _outputs(task: dict[str, Any], respond: Respond, X: Any) -> np.ndarray:
    if task["preprocessor"]:
        encoding = Encoding.from_json(task["preprocessor"])
        X = encoding.encode(read_rows(encoding, X))
    inputs, target = as_rows(X, task["picture"]), task["target"]
    if inputs.shape[1] != task["inputs"]:
        raise ValueError(f"expected rows of {task['inputs']} inputs, not {inputs.shape[1]}")
    with np.errstate(all="ignore"):
        logits, sigmoids = (own[:, : task["outputs"]] for own in respond(task["network"], inputs))
        said = answers(task["kind"], task["picture"], logits, sigmoids)
    if not np.isfinite(said).all():
        raise ValueError("some rows drive an activation outside its domain")
    if task["kind"] == "location":
        return said.astype(int)
    return restore_values(np, said, target["mean"], target["scale"], target["log_offset"])

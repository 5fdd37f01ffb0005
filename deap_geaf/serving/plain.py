"""Serves a network of plain NEAT, which neat-python runs."""

from pathlib import Path
from typing import Any

import neat
import numpy as np

from deap_geaf.behaviors.plain.outputs import STEPS, as_logits
from deap_geaf.cppn.unscaled import UNSCALED
from deap_geaf.serving.served import Served
from deap_geaf.serving.tasks import served_tasks


def served(text: str) -> Served:
    return served_tasks(text, _respond)


def _respond(network: dict[str, Any], inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    functions = neat.activations.ActivationFunctionSet().functions
    functions |= {function.__name__: function for function in UNSCALED}
    aggregations = neat.aggregations.AggregationFunctionSet().functions
    is_recurrent, slots = network["recurrent"], network["output_slots"]
    nodes = [
        (slot, functions[f], aggregations[g], bias, response, links)
        for slot, f, g, bias, response, links in network["nodes"]
        if links or not is_recurrent
    ]
    kind = neat.nn.RecurrentNetwork if is_recurrent else neat.nn.FeedForwardNetwork
    values = np.empty((len(inputs), len(slots)))
    for row, own in zip(inputs.tolist(), values, strict=True):
        at_rest = kind(network["input_slots"], slots, nodes)
        for _ in range(STEPS if is_recurrent else 1):
            own[:] = at_rest.activate(row + network["cues"])
    sigmoids = [slot for slot, f, *_ in network["nodes"] if f == "sigmoid"]
    logits = as_logits(values, np.isin(slots, sigmoids), network["outputs"]).astype(float)
    return logits, 0.5 + np.tanh(logits / 2) / 2


def _load_pyfunc(path: str) -> Served:
    """MLflow calls this by name."""
    return served(Path(path).read_text(encoding="utf-8"))

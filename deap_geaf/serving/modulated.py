"""Serves a modulated network, from the circuit of each task."""

from pathlib import Path
from typing import Any

import numpy as np

from deap_geaf.control.circuit import read_back
from deap_geaf.expressions.primitives import run_postfix
from deap_geaf.serving.served import Served
from deap_geaf.serving.tasks import served_tasks


def served(text: str) -> Served:
    return served_tasks(text, _respond)


def _respond(network: dict[str, Any], inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    def activate(total: np.ndarray, gate: np.ndarray) -> np.ndarray:
        """Padding has a gate of 0, and may lie outside the activation's domain."""
        return np.where(gate, gate * run_postfix(network["activation"], np, total), 0)

    logits = np.zeros(1)
    for stages, readout, readout_bias, _ in network["circuit"]:
        earlier = [inputs]
        for weights, bias, gate, recurrent in stages:
            drive = read_back(np.matmul, earlier, weights) + bias
            values = activate(drive, gate)
            for _ in range(0 if recurrent is None else network["steps"] - 1):
                values = activate(drive + values @ recurrent, gate)
            earlier.append(values)
        logits = logits + read_back(np.matmul, earlier, readout) + readout_bias
    return logits, 0.5 + network["contrast"] * np.tanh(logits / 2) / 2


def _load_pyfunc(path: str) -> Served:
    """MLflow calls this by name."""
    return served(Path(path).read_text(encoding="utf-8"))

"""The default trainer: each dense network by the optimiser that it names."""

from collections.abc import Sequence
from importlib import import_module

import numpy as np

from deap_geaf.activations.problem import Problem, Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.native.trainer import TrainedNetworks

# By name, since SciPy's algebra loads slowly.
_MODULES = {"adam": "native.trainer", "levenberg-marquardt": "second_order"}


def train(
    network: Network,
    problem: Problem,
    replicates: Replicates,
    *,
    initial: Sequence[np.ndarray] | None = None,
) -> TrainedNetworks:
    """See the native ``train`` for the arguments."""
    module = import_module(f"{__package__}.{_MODULES[network.optimiser]}")
    return module.train(network, problem, replicates, initial=initial)

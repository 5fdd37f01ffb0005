"""From weights and NT vectors to the circuits that act step by step."""

from collections.abc import Sequence

import numpy as np

from deap_geaf.behaviors.network.equations import Layer, Modulation, Weights, polarity, tuning
from deap_geaf.behaviors.network.links import read_the_inputs
from deap_geaf.control.circuit import Circuit, Module, Rule, Stage
from deap_geaf.control.interface import Interface
from deap_geaf.control.stepping import map_arrays


def fold(modules: Sequence[Weights], nt: np.ndarray, how: Modulation) -> Circuit:
    """A circuit for each network and task: every array begins with the axes of ``nt``, (P, T)."""

    def stage(layer: Layer) -> Stage:
        gain, shift, gate = tuning(np, layer, nt, how)
        weights, recurrent = map_arrays(
            lambda links: links[:, None] * gain[:, :, None], (layer.weights, layer.recurrent)
        )
        gate = gate if layer.real is None else gate * layer.real[:, None]
        return Stage(weights, layer.bias[:, None] * gain + shift, gate, recurrent)

    def for_each(array: np.ndarray) -> np.ndarray:
        return np.broadcast_to(array[:, None], (*nt.shape[:2], *array.shape[1:]))

    def module(weights: Weights) -> Module:
        rule, sign = None, polarity(np, nt)
        if weights.rule is not None and (release := weights.release) is not None:
            rule = map_arrays(
                for_each, Rule(weights.rule, release[..., None] if how.plasticity else None)
            )
        readout, bias = (
            weights.readout[:, None] * sign,
            weights.readout_bias[:, None] * sign[..., 0],
        )
        return Module([*map(stage, weights.layers)], readout, bias, rule)

    return [*map(module, modules)]


def wired(circuit: Circuit, interface: Interface) -> Circuit:
    """Only the first input and output neurons, as many as an environment has use for."""
    used, outputs = interface.observations.neurons, slice(interface.actions.neurons)

    def rewired(module: Module) -> Module:
        stages, readout, bias, rule = module
        matrices = [*(stage.weights for stage in stages), readout]
        unused = slice(used, matrices[0].shape[-2])
        *weights, readout = (
            np.delete(matrix, unused, axis=-2) if reads else matrix
            for matrix, reads in zip(matrices, read_the_inputs(matrices), strict=True)
        )
        return Module(
            [stage._replace(weights=own) for stage, own in zip(stages, weights, strict=True)],
            readout[..., outputs],
            bias[..., outputs],
            rule and rule._replace(terms=rule.terms[..., outputs]),
        )

    return [*map(rewired, circuit)]

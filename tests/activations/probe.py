"""Reads an activation's values and slopes out of the kernel's interpreter."""

import numba

from deap_geaf.activations.problem import Shape
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.native.interpreter import run_step
from deap_geaf.activations.trainers.native.layout import Layout


@numba.njit
def _run(memory, steps, size):
    for i in range(len(steps)):
        run_step(memory, steps[i], size)


def native_value_and_slope(expression, x):
    layout = Layout(Network((), (), expression), Shape(1, len(x)), batch=1, packed=False)
    (layer,) = layout.layers
    layout.memory[layer.sums :][: len(x)] = x
    _run(layout.memory, layout.tables[1], layer.pitch)
    return [layout.memory[start:][: len(x)] for start in (layer.outputs, layer.slopes)]

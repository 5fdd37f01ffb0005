"""One trained network, and how a model's file holds it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from deap_geaf.activations.forward import Plan
from deap_geaf.activations.problem import Shape
from deap_geaf.activations.space import Network
from deap_geaf.activations.space.inputs import InputNeurons
from deap_geaf.expressions import Expression, parse
from deap_geaf.expressions.opcodes import postfix
from deap_geaf.expressions.tree import X
from deap_geaf.storage import check_shape


class Member(NamedTuple):
    """One trained network."""

    #: As it was before training.
    network: Network
    #: The same, with the constants that it learned written into its functions.
    fitted: Network
    #: For each layer, (fan_in + 1, units); the last row holds the biases.
    weights: Sequence[np.ndarray]
    #: For each bank, (2 + sums, neurons, columns): the slopes, the shifts, and each sum's weights.
    banks: Sequence[np.ndarray] = ()

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return self.fitted.expressions

    @property
    def plan(self) -> Plan:
        own = self.fitted
        banks = zip(own.banks, self.banks, strict=True)
        layers = zip((*own.activations, own.output or X), self.weights, strict=True)
        return Plan(
            own.inputs.value if own.inputs else "scaled",
            [(bank.value, postfix(bank.function), numbers) for bank, numbers in banks],
            [(postfix(function), weights) for function, weights in layers],
        )

    def with_confidence(self, factor: float) -> Member:
        """With its last layer's sums, which are a classifier's logits, multiplied."""
        return self._replace(weights=[*self.weights[:-1], self.weights[-1] * np.float32(factor)])

    def to_json(self) -> dict[str, Any]:
        """All but the arrays."""
        functions = ("activations", "output", "inputs")
        settings = {name: v for name, v in vars(self.network).items() if name not in functions}
        return {
            "settings": settings,
            "network": _texts(self.network),
            "fitted": _texts(self.fitted),
        }

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        layers = {f"{prefix}layer{i}": weights for i, weights in enumerate(self.weights)}
        return layers | {f"{prefix}bank{i}": numbers for i, numbers in enumerate(self.banks)}


def load_member(
    saved: dict[str, Any], arrays: Mapping[str, np.ndarray], prefix: str, shape: Shape
) -> Member:
    """Take back ``to_json`` and ``arrays``. Raises ``ValueError`` if they do not fit the shape."""
    settings: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in saved["settings"].items()
    }
    blank = Network((X,) * len(settings["widths"]), **settings)
    network, fitted = (_with_texts(blank, **saved[name]) for name in ("network", "fitted"))

    def array(name: str, *sizes: int) -> np.ndarray:
        check_shape(prefix + name, arrays[prefix + name], *sizes)
        return arrays[prefix + name]

    layers, banks = enumerate(pairwise(fitted.sizes(shape))), enumerate(fitted.banks)
    return Member(
        network,
        fitted,
        [array(f"layer{i}", fan_in + 1, units) for i, (fan_in, units) in layers],
        [array(f"bank{i}", 2 + bank.sums, bank.neurons, shape.numeric) for i, bank in banks],
    )


def _texts(network: Network) -> dict[str, Any]:
    expressions = [expression.text for expression in network.expressions]
    return {"expressions": expressions, "inputs": network.inputs and str(network.inputs)}


def _with_texts(network: Network, expressions: list[str], inputs: str | None) -> Network:
    network = network.with_expressions([parse(text) for text in expressions])
    return replace(network, inputs=InputNeurons.parse(inputs) if inputs else None)

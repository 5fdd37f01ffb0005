"""Expressions as NumPy, JAX, Keras and PyTorch functions."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_geaf.expressions.opcodes import postfix
from deap_geaf.expressions.parser import parse
from deap_geaf.expressions.primitives import run_postfix
from deap_geaf.expressions.tree import Expression

#: An expression, its text, or a name such as ``"relu"``.
Activation = Expression | str


def as_expression(activation: Activation) -> Expression:
    """Parse text; pass a tree through."""
    return parse(activation) if isinstance(activation, str) else activation


def with_constants(expression: Expression, values: Iterator[float]) -> Expression:
    """Write the next float32 values in place of its ``learn`` constants.

    It is parsed again, so it is the very tree that a saved model will load.
    """
    return parse(expression.with_learned(float(f"{value:.7g}") for value in values).text)


def evaluate(expression: Expression, xp: Any, x: Any) -> Any:
    """The expression's value at the floats ``x``, computed with the namespace ``xp``."""
    return run_postfix(postfix(expression), xp, x)


def to_numpy(activation: Activation) -> Callable[[ArrayLike], np.ndarray]:
    """A NumPy function. It returns NaN or infinity outside the domain, without warnings."""
    expression = as_expression(activation)

    def function(x: ArrayLike) -> np.ndarray:
        with np.errstate(all="ignore"):
            return evaluate(expression, np, np.asarray(x) * 1.0)

    return function


def to_jax(activation: Activation) -> Callable[[Any], Any]:
    """A function that ``jax.jit`` and ``jax.grad`` accept."""
    import jax.numpy as jnp

    return partial(evaluate, as_expression(activation), jnp)


def to_keras(activation: Activation) -> Callable[[Any], Any]:
    """A function of plain ``keras.ops``, for a layer's ``activation`` or a functional model.

    To load a model saved with one, first import ``deap_geaf.expressions.keras_activation``.
    """
    from deap_geaf.expressions.keras_activation import KerasActivation

    return KerasActivation(as_expression(activation).text)


def to_torch(activation: Activation) -> Any:
    """A ``torch.nn.Module``, whose parameters are the ``learn`` constants. It needs PyTorch."""
    from deap_geaf.expressions.torch_activation import TorchActivation

    return TorchActivation(as_expression(activation).text)

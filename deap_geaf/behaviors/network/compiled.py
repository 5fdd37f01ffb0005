"""How this package compiles with JAX."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import jax

from deap_geaf.compiling import count_jax_compiling

count_jax_compiling()


def jit(*static: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """``jax.jit`` in float32, also in a program that has switched JAX to float64."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        compiled = jax.jit(function, static_argnames=static)

        @wraps(function)
        def call(*arguments: object, **options: object) -> Any:
            with jax.enable_x64(False):
                return compiled(*arguments, **options)

        return call

    return decorate

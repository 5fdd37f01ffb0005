"""How this package compiles with JAX."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import jax

from deap_geaf.compiling import CLOCKS

_COMPILING = ("jaxpr_to_mlir_module_duration", "backend_compile_duration")
_compile_seconds = 0.0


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


def _count(event: str, duration_secs: float, **_: str | int) -> None:
    global _compile_seconds
    if event.endswith(_COMPILING):
        _compile_seconds += duration_secs


jax.monitoring.register_event_duration_secs_listener(_count)
CLOCKS.append(lambda: _compile_seconds)

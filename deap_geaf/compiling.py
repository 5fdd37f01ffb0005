"""The time that this process has spent on compiling, which a generation's pace leaves out."""

from collections.abc import Callable
from functools import cache

#: Each compiler in use adds a function that returns its seconds so far.
CLOCKS: list[Callable[[], float]] = []


def compile_seconds() -> float:
    return sum(clock() for clock in CLOCKS)


@cache
def count_jax_compiling() -> None:
    """Add JAX's clock, once."""
    import jax

    total = 0.0

    def count(event: str, duration_secs: float, **_: str | int) -> None:
        nonlocal total
        if event.endswith(("jaxpr_to_mlir_module_duration", "backend_compile_duration")):
            total += duration_secs

    jax.monitoring.register_event_duration_secs_listener(count)
    CLOCKS.append(lambda: total)

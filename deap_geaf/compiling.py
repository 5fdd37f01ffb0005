"""The time that this process has spent on compiling, which a generation's pace leaves out."""

from collections.abc import Callable

#: Each compiler in use adds a function that returns its seconds so far.
CLOCKS: list[Callable[[], float]] = []


def compile_seconds() -> float:
    return sum(clock() for clock in CLOCKS)

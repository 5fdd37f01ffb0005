"""Rules that end a run before its last generation."""

import multiprocessing
import signal
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from deap_geaf.algorithms.progress import Progress
from deap_geaf.errors import check_range

#: Returns the reason to stop, or None to go on.
StoppingRule = Callable[[Progress], str | None]


@dataclass(frozen=True, kw_only=True)
class Stop:
    """Stop after the generation that meets any of these.

    Attributes:
        target: The first objective is at least this good.
        stagnation: No objective has improved for this many generations.
        seconds: Another generation as long as the last, but for compiling, would pass this time.
        evaluations: This many individuals have been evaluated.
    """

    target: float | None = None
    stagnation: int | None = None
    seconds: float | None = None
    evaluations: int | None = None

    def __post_init__(self) -> None:
        for name in ("stagnation", "seconds", "evaluations"):
            check_range(name, getattr(self, name) or 0, 0)

    def __call__(self, progress: Progress) -> str | None:
        weight = progress.population[0].fitness.weights[0]
        if self.target is not None and progress.best[0] >= self.target * weight:
            return "target"
        if self.stagnation is not None and progress.gen - progress.improved_at >= self.stagnation:
            return "stagnation"
        if self.evaluations is not None and progress.evaluations >= self.evaluations:
            return "evaluations"
        if self.seconds is not None and progress.seconds + progress.pace > self.seconds:
            return "time"
        return None


class Interruption:
    """Inside ``with``, Ctrl-C and SIGTERM end a run cleanly after its present generation.

    Pass it as a stopping rule. A second signal acts at once, as it would have without this.
    With ``forward``, the first is passed on to this process's ``multiprocessing`` children.
    """

    def __init__(self, forward: bool = False) -> None:
        self._forward = forward
        #: The number of the signal received, if any.
        self.signal: int | None = None
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        for number in (signal.SIGINT, signal.SIGTERM):
            self._handlers[number] = signal.signal(number, self._receive)
        return self

    def __exit__(self, *_: object) -> None:
        while self._handlers:
            signal.signal(*self._handlers.popitem())

    def __call__(self, progress: Progress) -> str | None:
        return "signal" if self.signal else None

    def _receive(self, number: int, _: object) -> None:
        self.signal = number
        self.__exit__()
        for child in multiprocessing.active_children() if self._forward else ():
            child.terminate()

"""Rules that start a search again, since a population that has settled seldom moves on."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from deap_geaf.algorithms import Progress


class Stalled:
    """Whether ``standing(population)`` has set no record for ``patience`` generations."""

    def __init__(self, patience: int | None, standing: Callable[[Sequence[Any]], float]) -> None:
        self._patience, self._standing = patience, standing
        #: The standing in each generation since a start.
        self._history: list[float] = []

    def __call__(self, progress: Progress) -> bool:
        if not self._patience:
            return False
        self._history.append(self._standing(progress.population))
        if self._has_stalled(self._history[: -self._patience], self._history[-self._patience :]):
            self._history = []
        return not self._history

    def dump_state(self) -> list[float]:
        return self._history

    def load_state(self, state: list[float]) -> None:
        self._history = state

    def _has_stalled(self, earlier: list[float], recent: list[float]) -> bool:
        return bool(earlier) and max(recent) <= max(earlier)


class Levelled(Stalled):
    """The same for a noisy standing, whose records are luck: whether its mean has not risen.

    The later half of the time since a start is compared with the quarter before it, so a search
    that has climbed for long is given long.
    """

    def _has_stalled(self, earlier: list[float], recent: list[float]) -> bool:
        history = earlier + recent
        span = max(len(recent), len(history) // 3)
        return len(earlier) >= span and fmean(history[-span:]) <= fmean(history[-2 * span : -span])

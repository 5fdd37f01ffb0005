"""Rules that start a search again, since a population that has settled seldom moves on."""

from collections.abc import Callable, Sequence
from statistics import fmean, median_low
from typing import Any

from deap_geaf.algorithms import Progress
from deap_geaf.fitness import details_of, has_failed


class Stalled:
    """Whether ``standing(population)`` has set no record for ``patience`` generations."""

    def __init__(self, patience: int | None, standing: Callable[[Sequence[Any]], float]) -> None:
        self._patience, self._standing = patience or 0, standing
        #: The standing in each generation since a start.
        self._history: list[float] = []

    def __call__(self, progress: Progress) -> bool:
        if not self._patience:
            return False
        self._history.append(self._standing(progress.population))
        if self._has_stalled(progress):
            self._history = []
        return not self._history

    def dump_state(self) -> list[float]:
        return self._history

    def load_state(self, state: list[float]) -> None:
        self._history = state

    def _has_stalled(self, progress: Progress) -> bool:
        earlier, recent = self._history[: -self._patience], self._history[-self._patience :]
        return bool(earlier) and max(recent) <= max(earlier)


class Levelled(Stalled):
    """For noisy scores, whose records are luck: whether the middling fitness has ceased to rise.

    Its mean over ``patience`` generations must pass that of as many before by ``notable``, which is
    a detail. Each restart adds ``patience`` to that span, so a slow climb gets its time in the end.
    """

    def __init__(self, patience: int | None) -> None:
        super().__init__(patience, _middling)

    def _has_stalled(self, progress: Progress) -> bool:
        history, population = self._history, progress.population
        span = self._patience * (1 + len(progress.restarted_at))
        if len(history) < 2 * span:
            return False
        notable = [details_of(one).get("notable", 0) for one in population if not has_failed(one)]
        rise = fmean(history[-span:]) - fmean(history[-2 * span : -span])
        return rise <= median_low(notable or [0])


def _middling(population: Sequence[Any]) -> float:
    return median_low([one.fitness.wvalues[0] for one in population if not has_failed(one)] or [0])

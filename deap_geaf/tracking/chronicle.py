"""What a run says of itself without being asked: its data, champions, curve and description."""

from __future__ import annotations  # some are imported only for the type checker

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from logging import getLogger
from typing import TYPE_CHECKING, Any

from deap_geaf.algorithms import Progress
from deap_geaf.algorithms.batching import registered
from deap_geaf.markdown import Table
from deap_geaf.tracking import descriptions
from deap_geaf.tracking.events import Event
from deap_geaf.tracking.individuals import Portray, Row, Throne, fittest, ranked, row_of

if TYPE_CHECKING:
    from deap_geaf.tracking.logger import MLflowLogger

CHAMPIONS, HALL_OF_FAME, CURVE = "champions.json", "hall_of_fame.json", "fitness.png"
#: MLflow orders its charts by name, and this one should come before the single results.
BEST = "all_time_best"

_USUAL_CURVES = ("fitness_best", "fitness_mean")
_BOOKKEEPING = ("nevals", "evals", "std", "size")
_MOST_CURVES = 6


class Chronicle:
    """Follows the generations of one run. What the user has logged under a name is left alone."""

    def __init__(self, logger: MLflowLogger) -> None:
        self._logger, self._throne = logger, Throne()
        self._progress: Progress | None = None
        self._population: Sequence[Any] = ()
        self._portray: Portray | None = None
        #: The artifacts that the run has, and ``description`` and ``dataset`` if it has those.
        self.logged: set[str] = set()
        #: The last champion, or the first of a hall of fame that was logged after it.
        self.winner: Row | None = None
        self.has_generations = False

    def follow(self, progress: Progress) -> tuple[Row, Row | None]:
        """As ``note``, for one of our algorithms."""
        if self._progress is None:
            self._portray = _part(progress.toolbox, "portray")
            datasets = None if "dataset" in self.logged else _part(progress.toolbox, "datasets")
            with _excused("data"):
                for dataset in datasets() if datasets else ():
                    self._logger.log_dataset(*dataset)
        self._progress = progress
        return self.note(progress.population, progress.halloffame)

    def note(self, population: Sequence[Any], halloffame: Any = None) -> tuple[Row, Row | None]:
        """A generation's further metrics, and its champion if that is a new one."""
        self._population, self.has_generations, row = population, True, None
        if (champion := self._throne.contest(population, halloffame)) is not None:
            with _excused("champion"):
                self.winner = row = row_of(champion, self._portray)
        return {BEST: self._throne.fitness}, row

    def close_search(self) -> None:
        """Log what a later search could change."""
        if HALL_OF_FAME in self.logged:
            return
        with _excused("hall of fame"):
            if halloffame := self._progress and self._progress.halloffame:
                self._logger.log_halloffame(halloffame, self._portray)
            elif self.winner:
                others = (row_of(one, self._portray) for one in fittest(self._population))
                self._logger.log_table(ranked([self.winner, *others]), HALL_OF_FAME)

    def conclude(self, generations: Sequence[Event]) -> None:
        """From all of the run's generations, also those before it was resumed."""
        from deap_geaf.plots.curves import plot_curves  # matplotlib loads slowly

        logger, champions = self._logger, _champions(generations)
        self.close_search()
        if champions:
            logger.log_table(champions, CHAMPIONS)
        if CURVE not in self.logged and (curves := _curves(generations)):
            with _excused("fitness curve"):
                steps = [event["step"] for event in generations]
                logger.log_figure(plot_curves(steps, curves), CURVE)
        if "description" not in self.logged and generations:
            parts = self._story(generations[-1], champions)
            logger.set_description(descriptions.description(parts, descriptions.script_command()))

    def _story(self, last: Event, champions: list[Row]) -> Iterator[str | Table]:
        if champions:
            yield from descriptions.winner_among(champions)
        elif self.winner:
            yield descriptions.winner(self.winner)
        if self._progress:
            yield from descriptions.course_of(self._progress)
        else:
            yield f"The search ran up to generation {last['step']:,}."


def _part(toolbox: Any, name: str) -> Any:
    """The toolbox's alias, or else the method of its evaluator."""
    return getattr(toolbox, name, None) or getattr(registered(toolbox.evaluate), name, None)


def _champions(generations: Sequence[Event]) -> list[Row]:
    """A resumed run names its champion again."""
    crowned = [event for event in generations if event.get("champion")]
    reigns = groupby(crowned, lambda event: event["champion"])
    return [{"generation": next(events)["step"], **row} for row, events in reigns]


def _curves(generations: Sequence[Event]) -> Mapping[str, list[float | None]]:
    """The best and the mean fitness, or else the user's own statistics."""
    names = [*dict.fromkeys(name for event in generations for name in event["metrics"])]
    chosen = [name for name in _USUAL_CURVES if name in names] or [
        name for name in names if not {*name.split("/")} & {*_BOOKKEEPING}
    ]
    return {
        name.removeprefix("fitness_"): [event["metrics"].get(name) for event in generations]
        for name in chosen[:_MOST_CURVES]
    }


@contextmanager
def _excused(what: str) -> Iterator[None]:
    """Users' individuals and data may fail in any way, which must not cost them the run."""
    try:
        yield
    except Exception as error:
        getLogger("deap_geaf").warning("The run's %s is not logged (%r).", what, error)

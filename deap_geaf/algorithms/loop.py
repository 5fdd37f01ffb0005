"""The generation loop that every algorithm shares."""

import gc
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol, TypedDict

from deap import base, tools

from deap_geaf.algorithms.batching import registered
from deap_geaf.algorithms.charts import Chart
from deap_geaf.algorithms.checkpoint import Checkpoint, Saver
from deap_geaf.algorithms.encoding import settle_sets
from deap_geaf.algorithms.identity import Facts, name_of
from deap_geaf.algorithms.progress import Progress, fitness_summary
from deap_geaf.algorithms.stopping import StoppingRule
from deap_geaf.compiling import compile_seconds
from deap_geaf.errors import check_range
from deap_geaf.fitness import finite_or_worst, has_failed

Callback = Callable[[Progress], object]
Outcome = tuple[list[Any], tools.Logbook]

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


class Evaluate:
    """Gives a fitness to each individual that has none, and keeps one generation's account.

    Where the toolbox has ``redraw``, a fitness from an earlier generation counts as none.
    """

    def __init__(self, toolbox: base.Toolbox) -> None:
        self._toolbox = toolbox
        self.evaluated: list[Any] = []
        self.counts: Counter[str] = Counter()

    def __call__(self, individuals: Sequence[Any]) -> None:
        if hasattr(self._toolbox, "redraw"):
            current = {id(individual) for individual in self.evaluated}
            for individual in individuals:
                if id(individual) not in current:
                    del individual.fitness.values
        self.evaluated += self.using(self._toolbox.evaluate, individuals)

    def using(self, function: Callable[[Any], Any], individuals: Sequence[Any]) -> list[Any]:
        """The same with a stand-in for ``toolbox.evaluate``. Returns those that it scored."""
        pending = [individual for individual in individuals if not individual.fitness.valid]
        settle_sets(pending)
        for individual, values in zip(pending, self._toolbox.map(function, pending), strict=True):
            individual.fitness.values = scored = finite_or_worst(values, individual.fitness.weights)
            for name, count in scored.counts.items():
                self.counts[name] += count
        return pending


class Step(Protocol):
    """The part of an algorithm that differs from the others."""

    def __call__(self, population: list[Any], evaluate: Evaluate, /) -> list[Any]:
        """The next population, evaluated, from the present one."""


class Options(TypedDict, total=False):
    """What every algorithm passes on to ``evolve``."""

    callbacks: Iterable[Callback]
    stop: StoppingRule | Iterable[StoppingRule]
    checkpoint: Checkpoint | None
    restart: Callable[[Progress], bool] | None


def evolve(
    population: list[Any],
    toolbox: base.Toolbox,
    step: Step,
    ngen: int,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
    *,
    callbacks: Iterable[Callback] = (),
    stop: StoppingRule | Iterable[StoppingRule] = (),
    checkpoint: Checkpoint | None = None,
    restart: Callable[[Progress], bool] | None = None,
    algorithm: Facts | None = None,
) -> Outcome:
    """Evaluate the population, then replace it in place with ``step``, up to ``ngen`` times.

    Each record of the logbook has ``gen``, ``nevals``, ``evaluations`` (their running total),
    ``invalid`` (the share of ``nevals`` that failed), ``seconds``, the ``fitness_summary``, the
    sums of the evaluations' counts, your ``stats``, and whatever ``describe(population)`` returns,
    where the toolbox or the step has one. A statistic with the name of one of those is recorded as
    ``stats_NAME``. Statistics and the hall of fame see only individuals that have not failed.

    Args:
        population: Individuals with a DEAP fitness.
        toolbox: Needs ``evaluate``, which is called through ``map``. If it has ``redraw(gen)``,
            that is called before each generation to change the problem, such as its episodes,
            and survivors are evaluated again.
        step: ``step(population, evaluate)`` returns the next population. If it has a method
            ``begin(population)``, that is given generation 0, and each restart, once evaluated.
        ngen: The last generation. The initial population is generation 0.
        stats: A DEAP ``Statistics`` or ``MultiStatistics``.
        halloffame: A DEAP ``HallOfFame`` or ``ParetoFront``.
        verbose: Print the logbook as it grows.
        callbacks: Called with the ``Progress`` after every generation.
        stop: Rules, such as ``Stop``, that may end the run earlier.
        checkpoint: Where the run is saved, and resumed from if the file exists.
        restart: When this returns true, the next generation is a new ``toolbox.population()``,
            and its record has ``restarted``. Only the hall of fame remembers the old one.
        algorithm: The step's name and settings, which a checkpoint compares on resuming.

    Returns:
        The population and the logbook. ``logbook.stopped_by`` says why the run ended, and
        ``logbook.counts`` has the totals of the counts.
    """
    check_range("the population's size", len(population), 1)
    check_range("the number of generations", ngen, 0)
    callbacks, rules = list(callbacks), [stop] if callable(stop) else list(stop)
    algorithm = {"algorithm": name_of(step), **(algorithm or {})}
    chart = partial(_chart, step, toolbox, halloffame)
    progress = Progress(population, halloffame, toolbox=toolbox, algorithm=algorithm, chart=chart)
    progress.logbook.header = ["gen", "nevals", *(stats.fields if stats else ["fitness_best"])]
    saver = None
    if checkpoint:
        saver = Saver(checkpoint, progress, toolbox, {"step": step, "restart": restart}, algorithm)
        saver.restore()

    def reason_to_stop() -> str | None:
        reasons = (rule(progress) for rule in rules) if progress.history else ()
        return next(filter(None, reasons), "generations" if progress.gen >= ngen else None)

    progress.stopped_by = reason_to_stop()
    while not progress.stopped_by:
        anew = bool(restart and progress.history and restart(progress))
        with _collecting_seldom():
            _advance(progress, toolbox, step, stats, anew)
        progress.stopped_by = reason_to_stop()
        if verbose:
            print(progress.logbook.stream)
        for callback in callbacks:
            callback(progress)
        if saver and (progress.stopped_by or saver.due):
            saver.save()
    progress.logbook.stopped_by, progress.logbook.counts = progress.stopped_by, progress.counts
    return population, progress.logbook


def _chart(step: Step, toolbox: base.Toolbox, halloffame: tools.HallOfFame | None) -> Chart | None:
    if chart := getattr(step, "chart", lambda: None)():
        return chart
    if not isinstance(halloffame, tools.ParetoFront) or not halloffame:
        return None
    objectives = getattr(registered(toolbox.evaluate), "objectives", None)
    return Chart.of_front(halloffame, getattr(objectives, "names", ()))


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Offspring made of many small genes would keep Python's cycle collector busy half the time."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], _OBJECTS_BETWEEN_COLLECTIONS), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _advance(
    progress: Progress,
    toolbox: base.Toolbox,
    step: Step,
    stats: tools.Statistics | None,
    anew: bool,
) -> None:
    """Run one generation and record it."""
    started, compiled = time.perf_counter(), compile_seconds()
    population, evaluate = progress.population, Evaluate(toolbox)
    if hasattr(toolbox, "redraw"):
        toolbox.redraw(progress.gen + 1)
    if anew:
        population[:] = toolbox.population()
    if progress.history and not anew:
        population[:] = step(population, evaluate)
        if hasattr(toolbox, "redraw"):  # for survivors that the step has not scored again
            evaluate(population)
    else:
        evaluate(population)
        getattr(step, "begin", lambda _: None)(population)
    settle_sets(population)
    sound = [individual for individual in population if not has_failed(individual)]
    if progress.halloffame is not None:
        progress.halloffame.update(sound)

    evaluated = evaluate.evaluated
    progress.counts.update(evaluate.counts)
    record: dict[str, Any] = {name: evaluate.counts[name] for name in progress.counts}
    record |= {"gen": progress.gen + 1, "nevals": len(evaluated)}
    record |= {"evaluations": progress.evaluations + len(evaluated)}
    record |= {"invalid": sum(map(has_failed, evaluated)) / max(len(evaluated), 1)}
    record |= fitness_summary(sound) | ({"restarted": 1} if anew else {})
    for source in (step, toolbox):
        if hasattr(source, "describe"):
            record |= source.describe(population)
    statistics: dict[str, Any] = {}
    if stats and sound:
        statistics = stats.compile(sound)
    elif isinstance(stats, tools.MultiStatistics):
        statistics = {name: {} for name in stats}  # chapters must keep step with the logbook
    ours = {*record, "seconds", "restarted"}
    for name, value in statistics.items():
        field = name
        while field in ours or (field != name and field in statistics):
            field = f"stats_{field}"
        record[field] = value
        if field not in progress.logbook.header:
            progress.logbook.header.append(field)
    progress.add(record | {"seconds": time.perf_counter() - started}, compile_seconds() - compiled)
    progress.note_best()

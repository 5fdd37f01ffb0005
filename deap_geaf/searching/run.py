"""A whole search: evolve, then turn the best into a model."""

import statistics
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from deap import base, tools

from deap_geaf.algorithms import Checkpoint, Progress, Stop, seeded
from deap_geaf.algorithms.loop import Callback
from deap_geaf.algorithms.stopping import StoppingRule
from deap_geaf.errors import check_range
from deap_geaf.searching.delivery import Delivered, Delivery
from deap_geaf.searching.model import Model


class Searchable[M: Model](Protocol):
    """An evaluator, with the other parts that its settings ask for."""

    seed: int

    def toolbox(self) -> base.Toolbox:
        """DEAP's usual aliases, ``population()``, and ``evolve(population, **options)``."""

    def delivery(self, toolbox: base.Toolbox) -> Delivery[M]:
        """How the best of this toolbox's individuals become a model."""

    def reason_to_stop(self, progress: Progress) -> str | None:
        """A stopping rule for when there is nothing left to gain."""


@dataclass(frozen=True, kw_only=True)
class Result[M: Model](Delivered[M]):
    """What a search found: all that is in ``Delivered``, and its history.

    Attributes:
        logbook: A record for each generation. Its ``stopped_by`` says why the search ended.
        seconds: The whole search, with the delivery.
    """

    logbook: tools.Logbook
    seconds: float

    @property
    def best_fitness(self) -> float:
        """The first objective of ``best``. It was selected for, so it overstates the model's."""
        return self.best.fitness.values[0]

    @property
    def generation(self) -> int:
        """The last generation. The first is 0."""
        return len(self.logbook) - 1

    @property
    def seconds_per_generation(self) -> float:
        """The median, with all work included."""
        return statistics.median(self.logbook.select("seconds"))


def search[M: Model](
    evaluator: Searchable[M],
    toolbox: base.Toolbox | None = None,
    *,
    seed: int | None = None,
    time_limit: float | None = None,
    callbacks: Iterable[Callback] = (),
    stop: Iterable[StoppingRule] = (),
    checkpoint: Checkpoint | None = None,
    delivery: Delivery[M] | None = None,
    seeding: Callable[[int], AbstractContextManager[None]] = seeded,
) -> Result[M]:
    """Evolve and deliver a model, leaving the state of ``random`` as it was.

    It is also ``activations.search`` and ``behaviors.search``.

    Args:
        evaluator: The ``Evaluator`` of ``activations`` or of ``behaviors``.
        toolbox: By default ``make_toolbox(evaluator)``.
        seed: Decides what the operators draw; by default the evaluator's seed, or 0.
        time_limit: Seconds, including the delivery. It chooses the last generation and nothing
            else; generation 0 always runs.
        callbacks: Called after every generation, as in ``algorithms.evolve``.
        stop: Further stopping rules.
        checkpoint: Where the search is saved and resumed.
        delivery: By default the evaluator's.
        seeding: Seeds the operators inside ``with``.

    Example:
        >>> from deap_geaf import behaviors
        >>> result = search(behaviors.Evaluator(behaviors.boolean_tasks("xor,and")), seed=0)
        >>> result.solved, result.scores
        (True, {'xor': 1.0, 'and': 1.0})
    """
    toolbox = toolbox or evaluator.toolbox()
    delivery = delivery or evaluator.delivery(toolbox)
    best, rules = delivery.halloffame(), [evaluator.reason_to_stop, *stop]
    if time_limit is not None:
        rules.append(_deadline(time_limit, delivery))
    with seeding(evaluator.seed if seed is None else seed):
        population, logbook = toolbox.evolve(
            toolbox.population(),
            halloffame=best,
            verbose=False,
            callbacks=callbacks,
            stop=rules,
            checkpoint=checkpoint,
        )
        started = time.perf_counter()
        delivered = delivery(best, population)
    steps = logbook.counts["training_steps"] + delivered.training_steps
    seconds = sum(logbook.select("seconds")) + time.perf_counter() - started
    return Result(**vars(delivered) | {"training_steps": steps}, logbook=logbook, seconds=seconds)


def _deadline(seconds: float, delivery: Delivery[Model]) -> StoppingRule:
    """Stops while there is still time for the delivery, at the pace so far."""
    check_range("time_limit", seconds, 0)

    def rule(progress: Progress) -> str | None:
        work, busy = progress.counts["work"], progress.seconds - progress.compile_seconds
        reserve = delivery.work(progress.halloffame) * busy / work if work else 0
        return Stop(seconds=max(seconds - reserve, 0))(progress)

    return rule

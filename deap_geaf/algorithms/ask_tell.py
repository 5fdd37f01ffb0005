"""Strategies that propose individuals and learn from their fitness, such as CMA-ES."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol, Unpack

import numpy as np
from deap import base, cma, tools
from numpy.typing import ArrayLike

from deap_geaf.algorithms.catalogue import Catalogue, Unsavable
from deap_geaf.algorithms.charts import Chart
from deap_geaf.algorithms.decoding import Decoder
from deap_geaf.algorithms.encoding import Encoder
from deap_geaf.algorithms.identity import Facts
from deap_geaf.algorithms.loop import Evaluate, Options, Outcome, evolve
from deap_geaf.errors import InputError
from deap_geaf.fitness import has_failed


class Scheduler(Protocol):
    """An optimiser with the methods of pyribs's ``Scheduler``."""

    def ask(self) -> np.ndarray:
        """Solutions, one in each row."""

    def tell(self, objective: np.ndarray, *measures: np.ndarray) -> object:
        """Their objective, higher being better, and their measures if it takes any."""


def eaAskTell(
    toolbox: base.Toolbox,
    ngen: int,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
    **options: Unpack[Options],
) -> Outcome:
    """DEAP's ``eaGenerateUpdate``: each generation is generated, evaluated and told to a strategy.

    The toolbox needs ``generate``, ``evaluate`` and ``update``. A checkpoint saves the strategy,
    which is the object that ``update`` is a method of, or else its first registered argument. See
    ``evolve`` for the other arguments and the result.
    """
    if options.get("restart"):
        raise InputError("a strategy makes its own populations, so eaAskTell takes no restart")
    strategy = _strategy_of(toolbox.update)
    step = _SavedStep(toolbox, strategy) if options.get("checkpoint") else _Step(toolbox)
    population, facts = list(toolbox.generate()), _facts_of(strategy)
    return evolve(
        population, toolbox, step, ngen, stats, halloffame, verbose, algorithm=facts, **options
    )


def ask(scheduler: Scheduler, container: Callable[[np.ndarray], Any]) -> list[Any]:
    """A ``generate`` for ``eaAskTell``: an individual for each of the scheduler's solutions."""
    return [container(solution) for solution in scheduler.ask()]


def tell(
    scheduler: Scheduler,
    population: Sequence[Any],
    measures: Callable[[Any], ArrayLike] | None = None,
) -> None:
    """An ``update`` for ``eaAskTell``: the weighted fitness, and each individual's ``measures``.

    An archive takes no infinity. So a failed individual is told as a little worse than the worst
    of the others and with that one's measures, which keeps it out of the archive.
    """
    if len(population[0].fitness.weights) != 1:
        raise InputError("a scheduler takes one objective; give the others as measures")
    sound = [individual for individual in population if not has_failed(individual)]
    if not sound:
        raise InputError("every individual failed, so there is nothing to tell the scheduler")
    worst = min(sound, key=lambda individual: individual.fitness.wvalues)
    lowest = worst.fitness.wvalues[0]
    below = lowest - 1e-6 * max(abs(lowest), 1)  # also where an archive rounds to float32
    objective = np.array([below if has_failed(i) else i.fitness.wvalues[0] for i in population])
    if measures is None:
        scheduler.tell(objective)
    else:
        rows = [measures(worst if has_failed(one) else one) for one in population]
        scheduler.tell(objective, np.array(rows))


class _Step:
    def __init__(self, toolbox: base.Toolbox) -> None:
        self._toolbox = toolbox

    def begin(self, population: list[Any]) -> None:
        self._toolbox.update(population)

    def __call__(self, population: list[Any], evaluate: Evaluate) -> list[Any]:
        offspring = list(self._toolbox.generate())
        evaluate(offspring)
        self._toolbox.update(offspring)
        return offspring

    def chart(self) -> Chart | None:
        """Of a pyribs scheduler's archive."""
        archive = getattr(_strategy_of(self._toolbox.update), "result_archive", None)
        return Chart.of_archive(archive) if archive else None


class _SavedStep(_Step):
    """A step that gives a checkpoint its strategy's own ``dump_state()``, or all its attributes."""

    def __init__(self, toolbox: base.Toolbox, strategy: Any) -> None:
        super().__init__(toolbox)
        if strategy is None:
            raise InputError(
                "a checkpoint cannot find the strategy; register one of its methods as update, "
                "or a function with the strategy as its first argument"
            )
        self._strategy, self._catalogue = strategy, Catalogue(toolbox)
        with self._catalogue.learning():
            self.dump_state()

    def dump_state(self) -> Any:
        if hasattr(self._strategy, "dump_state"):
            return self._strategy.dump_state()
        try:
            return Encoder(self._catalogue).encode(self._strategy)
        except Unsavable as error:
            raise InputError(
                f"the strategy cannot be saved: {error}; give it a dump_state that returns JSON "
                "data, and a load_state that takes it"
            ) from error

    def load_state(self, state: Any) -> None:
        if hasattr(self._strategy, "dump_state"):
            self._strategy.load_state(state)
        else:
            Decoder(self._catalogue).decode(state, self._strategy)


def _strategy_of(update: Callable[..., object]) -> object:
    if not isinstance(update, partial):
        return getattr(update, "__self__", None)
    owner = _strategy_of(update.func)
    return update.args[0] if owner is None and update.args else owner


def _facts_of(strategy: object) -> Facts:
    facts: dict[str, object] = {"algorithm": "eaAskTell", "strategy": type(strategy).__name__}
    if isinstance(strategy, cma.Strategy) and strategy.update_count == 0:
        facts |= {"sigma": strategy.sigma, "mu": strategy.mu, "dimensions": strategy.dim}
    return facts

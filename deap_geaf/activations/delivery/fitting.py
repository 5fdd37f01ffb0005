"""From a chosen network to a trained model."""

from __future__ import annotations  # some are imported only for the type checker

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import inf
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from deap import tools

from deap_geaf.activations.problem import Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.native.trainer import groups
from deap_geaf.activations.validation.protocol import stream
from deap_geaf.algorithms.batching import map_in_threads
from deap_geaf.errors import InputError
from deap_geaf.expressions import parse
from deap_geaf.fitness import details_of
from deap_geaf.searching import Delivered

if TYPE_CHECKING:
    from deap_geaf.activations.evaluator import Evaluator

# The delivered model may take this many times the work of one evaluation.
_FINAL_WORK = 8
_FEWEST_TRAININGS = 2
_REMEMBERED = 40
_USUAL_FAILURE = (
    "its activations did not map, or were not finite on these inputs; check the grammar, or try "
    "more individuals"
)


@dataclass(frozen=True)
class Fittest:
    """Delivers the fittest network that trains without failing."""

    evaluator: Evaluator

    def halloffame(self) -> tools.HallOfFame:
        decode = self.evaluator.decode
        return tools.HallOfFame(
            _REMEMBERED,
            lambda one, other: one.fitness == other.fitness and decode(one) == decode(other),
        )

    def work(self, best: Sequence[Any]) -> float:
        data, work = self.evaluator.data, 0
        for network in self.networks(best)[:1]:
            final, count = _affordable(network, self.evaluator)
            work += count * final.work(data.shape, len(data))
        return work

    def __call__(self, best: Sequence[Any], population: Sequence[Any] = ()) -> Delivered[Any]:
        model, steps = self.first_that_trains(self.networks(best), population)
        return Delivered(model=model, best=best[0], training_steps=steps)

    def refit(self, networks: Sequence[Network]) -> Any:
        """A model of these networks in place of the search's; None if their training fails."""
        return fit_model(networks[0], self.evaluator)

    def networks(self, individuals: Iterable[Any]) -> list[Network]:
        """Their distinct networks."""
        return list(dict.fromkeys(filter(None, map(self.evaluator.decode, individuals))))

    def first_that_trains(
        self, networks: Iterable[Network], population: Sequence[Any]
    ) -> tuple[Any, int]:
        """A model, and the optimiser steps that it took."""
        for network in networks:
            model, steps = _fit(network, self.evaluator)
            if model:
                return model, steps
        causes = (details_of(one).get("failure") for one in population)
        raise InputError(f"every network failed: {next(filter(None, causes), _USUAL_FAILURE)}")


def fit_model(network: Network, evaluator: Evaluator) -> Any:
    """Train on all of the evaluator's rows. Returns None if every training fails.

    Where there is room for fewer members than were trained, those with the lowest loss stay.
    Under the paper's protocol, the model is the very network that was scored.
    """
    return _fit(network, evaluator)[0]


def fit_baseline(model: Any, evaluator: Evaluator) -> Any:
    """A model with ReLU for every activation and no input neurons, and all else as given."""
    relu = (network.with_activation(parse("relu")) for network in model.networks)
    return evaluator.winner().refit([*dict.fromkeys(replace(one, inputs=None) for one in relu)])


def fit_members(network: Network, evaluator: Evaluator, count: int) -> tuple[list[Any], int]:
    """Train on all rows so many times. Returns what ``_train`` does."""
    seeds = stream(evaluator.seed, "model").integers(2**63, size=count)
    return _train(network, evaluator, Replicates(seeds, np.arange(len(evaluator.data)), []))


def final_work(evaluator: Evaluator) -> float:
    """What training the delivered model may take."""
    return _FINAL_WORK * (evaluator.settings.max_work or inf)


def _fit(network: Network, evaluator: Evaluator) -> tuple[Any, int]:
    if len(evaluator.protocol.test_rows):
        members, steps = _train(network, evaluator, evaluator.protocol.replicates)
    else:
        network, count = _affordable(network, evaluator)
        members, steps = fit_members(network, evaluator, count)
    kept = members[: evaluator.score.members(network)]
    return (evaluator.data.model(network, kept) if kept else None), steps


def _train(network: Network, evaluator: Evaluator, replicates: Replicates) -> tuple[list[Any], int]:
    """The members that did not fail, the lowest loss first, and their optimiser steps."""

    def fit(group: slice) -> list[tuple[float, Any, int]]:
        trained = evaluator.trainer(network, evaluator.data.problem, replicates[group])
        sound = np.flatnonzero(~trained.failed).tolist()
        return [(trained.final_losses[r], trained.member(r), int(trained.steps[r])) for r in sound]

    parts = map_in_threads(fit, groups(len(replicates), max(network.widths)), evaluator.jobs)
    results = sorted(chain(*parts), key=itemgetter(0))
    return [member for _, member, _ in results], sum(steps for _, _, steps in results)


def _affordable(network: Network, evaluator: Evaluator) -> tuple[Network, int]:
    """The network as it is trained on all rows, and how many times."""
    data, budget = evaluator.data, final_work(evaluator)
    count = max(evaluator.score.members(network), len(evaluator.protocol.replicates))
    count = int(min(count, max(budget / network.work(data.shape, len(data)), _FEWEST_TRAININGS)))
    return network.within(budget / count, data.shape, len(data)), count

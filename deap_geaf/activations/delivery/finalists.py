"""A search's best networks are scored again, beside the standard activations.

The best of many noisy scores is too good to be true, so none of the search's scores is reused.
"""

from __future__ import annotations  # some are imported only for the type checker

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from deap_geaf.activations.delivery.fitting import Fittest
from deap_geaf.activations.settings import STANDARD_ACTIVATIONS, Settings
from deap_geaf.activations.space import Network
from deap_geaf.activations.validation import Assessment
from deap_geaf.activations.validation.metrics import standard_error
from deap_geaf.algorithms.batching import map_in_threads
from deap_geaf.expressions import parse
from deap_geaf.searching import Delivered

if TYPE_CHECKING:
    from deap_geaf.activations.evaluator import Evaluator

# An evolved network must lead the best standard one by this many standard errors.
_MARGIN = 1.0

_STANDARD = [parse(name) for name in STANDARD_ACTIVATIONS]


class Finalist(NamedTuple):
    """A network with its score on fresh replicates."""

    network: Network
    assessment: Assessment


class Finalists(Fittest):
    """Delivers the best finalist. Those that the grammar cannot write are only reported, last."""

    def work(self, best: Sequence[Any]) -> float:
        entrants = self._entrants(self.networks(best))
        return sum(map(self.evaluator.fresh.work, entrants)) + super().work(best)

    def __call__(self, best: Sequence[Any], population: Sequence[Any] = ()) -> Delivered[Any]:
        ranked = self.networks(best)
        entrants = self._entrants(ranked)
        allowed = [*ranked, *filter(self.evaluator.genome.writes, entrants)]
        scored = self.ranked(entrants)
        eligible = self.standard_first([one for one in scored if one.network in allowed])
        in_order = [finalist.network for finalist in eligible] + ranked
        model, steps = self.first_that_trains(in_order, population)
        finalists = eligible + [one for one in scored if one.network not in allowed]
        steps += sum(assessment.steps for _, assessment in finalists)
        return Delivered(model=model, best=best[0], finalists=finalists, training_steps=steps)

    def ranked(self, networks: Sequence[Network]) -> list[Finalist]:
        """The networks scored anew, the fittest first."""
        evaluator, scorer = self.evaluator, self.evaluator.fresh
        assessments = map_in_threads(scorer.assess, networks, evaluator.jobs)
        return fittest_first(map(Finalist, networks, assessments, strict=True), evaluator)

    def standard_first(self, ranked: list[Finalist]) -> list[Finalist]:
        """The best standard network goes first, unless its score is behind by more than noise."""
        standard = next((one for one in ranked if _is_standard(one.network)), None)
        if standard is None or self.evaluator.objectives.measures[0] != "score":
            return ranked
        if _leads(ranked[0].assessment, standard.assessment, self.evaluator.weights[0]):
            return ranked
        return [standard, *(one for one in ranked if one is not standard)]

    def _entrants(self, ranked: Sequence[Network]) -> list[Network]:
        """The search's best, its best standard network, and standard twins of its winner."""
        settings = self.evaluator.settings
        networks = list(ranked[: settings.finalists])
        if networks and not settings.activations:
            networks += [network for network in ranked if _is_standard(network)][:1]
            networks += standard_twins(ranked[0], settings)
        return list(dict.fromkeys(networks))


def deliver(best: Iterable[Any], evaluator: Evaluator) -> tuple[Any, list[Finalist]]:
    """Score a hall of fame's best again, and train the winner or the blend on all rows."""
    delivered = evaluator.winner()(list(best))
    return delivered.model, list(delivered.finalists)


def fittest_first(finalists: Iterable[Finalist], evaluator: Evaluator) -> list[Finalist]:
    """In the order of the first objective, whether that is maximised or minimised."""
    fitness, weight = evaluator.fresh.fitness, evaluator.weights[0]
    return sorted(finalists, key=lambda one: -fitness(*one)[0] * weight)


def standard_twins(network: Network, settings: Settings) -> list[Network]:
    """The network with each standard activation; none where the user has fixed the activations."""
    return [] if settings.activations else [*map(network.with_activation, _STANDARD)]


def _is_standard(network: Network) -> bool:
    """Whether one standard activation serves throughout."""
    return any(network == network.with_activation(activation) for activation in _STANDARD)


def _leads(one: Assessment, other: Assessment, weight: float) -> bool:
    if one.shares is None or other.shares is None or np.isnan(other.score):
        return True
    gains = weight * (one.shares - other.shares)
    return bool(gains.sum() > _MARGIN * standard_error(gains))

"""The last word on a search: its best against the standard activations, on fresh replicates.

The best of many noisy scores is too good to be true, so none of the search's scores is reused.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from deap_geaf.activations.evaluator import Evaluator
from deap_geaf.activations.network import Network
from deap_geaf.activations.protocols import Assessment, CrossValidation
from deap_geaf.activations.settings import STANDARD_ACTIVATIONS
from deap_geaf.algorithms.batching import map_in_threads
from deap_geaf.expressions import parse

# An evolved network must lead the best standard one by this many standard errors.
_MARGIN = 1.0

_STANDARD = [parse(name) for name in STANDARD_ACTIVATIONS]


class Finalist(NamedTuple):
    """A network with its score on fresh replicates."""

    network: Network
    assessment: Assessment

    @property
    def is_standard(self) -> bool:
        return is_standard(self.network)


def is_standard(network: Network) -> bool:
    """Whether one standard activation serves throughout."""
    return any(network == network.with_activation(activation) for activation in _STANDARD)


def entrants(ranked: Sequence[Network], evaluator: Evaluator) -> list[Network]:
    """The search's best, its best standard network, and standard twins of its winner."""
    settings = evaluator.genome.settings
    networks = list(ranked[: settings.finalists])
    if networks and not settings.activations:
        networks += [network for network in ranked if is_standard(network)][:1]
        networks += [ranked[0].with_activation(activation) for activation in _STANDARD]
    return list(dict.fromkeys(networks))


def rerank(networks: Sequence[Network], evaluator: Evaluator) -> list[Finalist]:
    """Score the networks anew, and put the one to deliver first and the failed ones last."""
    protocol = CrossValidation(evaluator.data, evaluator.rng("finalists"))

    def judge(network: Network) -> Finalist:
        return Finalist(network, protocol.assess(network, evaluator.genome.members(network)))

    finalists = map_in_threads(judge, networks, evaluator.jobs)
    finalists.sort(key=lambda finalist: np.nan_to_num(-finalist.assessment.score, nan=np.inf))
    standard = next((i for i, finalist in enumerate(finalists) if finalist.is_standard), 0)
    if standard and not _beats(finalists[0].assessment, finalists[standard].assessment):
        finalists.insert(0, finalists.pop(standard))
    return finalists


def _beats(one: Assessment, other: Assessment) -> bool:
    """Paired over rows, since the rows are what a user's next data will not share."""
    if one.errors is None or other.errors is None:
        return other.errors is None
    gains = other.errors - one.errors
    return bool(gains.sum() > _MARGIN * gains.std() * np.sqrt(len(gains)))

"""The default delivery: an average of different finalists."""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any, cast

from deap_geaf.activations.complement import selComplementary
from deap_geaf.activations.delivery.blending import Blender
from deap_geaf.activations.delivery.finalists import (
    Finalist,
    Finalists,
    fittest_first,
    standard_twins,
)
from deap_geaf.activations.delivery.fitting import final_work, fit_members
from deap_geaf.activations.delivery.judging import Blend, Candidate, Judged
from deap_geaf.activations.space import Network
from deap_geaf.activations.validation.cross_validation import CrossValidation
from deap_geaf.algorithms.batching import map_in_threads
from deap_geaf.searching import Delivered

# The best networks that are this many times smaller than the leader are finalists too.
_SAVINGS = (10, 100, 1000)


class Blended(Finalists):
    """Scores the finalists again on fresh folds, and delivers their smallest good blend."""

    def work(self, best: Sequence[Any]) -> float:
        entrants = self.entrants(best)
        members = islice(cycle(entrants), self.evaluator.settings.ensemble)
        final = min(self._work([*members]), final_work(self.evaluator))
        return sum(map(self.evaluator.fresh.work, entrants)) + final

    def __call__(self, best: Sequence[Any], population: Sequence[Any] = ()) -> Delivered[Any]:
        ranked = self.networks(best)
        chosen, finalists = self.choose(self.entrants(best))
        model, steps = self.model_of(chosen) if chosen else (None, 0)
        if not model:
            model, steps = self.first_that_trains(ranked, population)
        # Standard activations that the grammar cannot write are only reported, last.
        twins = standard_twins(ranked[0], self.evaluator.settings)
        finalists += self.ranked([one for one in twins if not self.evaluator.genome.writes(one)])
        steps += sum(assessment.steps for _, assessment in finalists)
        return Delivered(model=model, best=best[0], finalists=finalists, training_steps=steps)

    def model_of(self, chosen: Judged) -> tuple[Any, int]:
        """The model to deliver, unless its training fails, and the steps that it took."""
        return self.fit(chosen.blend)

    def refit(self, networks: Sequence[Network]) -> Any:
        chosen, _ = self.choose(networks)
        return chosen and self.fit(chosen.blend)[0]

    @property
    def validation(self) -> CrossValidation:
        return cast(CrossValidation, self.evaluator.fresh.validation)

    def entrants(self, best: Sequence[Any]) -> list[Network]:
        """Those that best complement the fittest, and the best of the much smaller ones."""
        ranked = self.networks(best)
        entrants = self.networks(selComplementary(best, self.evaluator.settings.finalists))
        sizes = {network: network.parameters(*self.evaluator.data.shape) for network in ranked}
        for saving in _SAVINGS:
            entrants += [one for one in ranked if sizes[one] * saving <= sizes[ranked[0]]][:1]
        return [*dict.fromkeys(entrants)]

    def choose(self, networks: Sequence[Network]) -> tuple[Judged | None, list[Finalist]]:
        """The blend, unless every network fails; and the networks' own scores, the best first."""
        evaluator, validation = self.evaluator, self.validation
        networks = sorted(networks, key=evaluator.cost, reverse=True)
        trained = map_in_threads(validation.train, networks, evaluator.jobs)
        finalists, candidates = [], []
        for network, own in zip(networks, trained, strict=True):
            assessment = validation.judge(network, own, evaluator.score.members(network))
            finalists.append(Finalist(network, assessment))
            if assessment.shares is not None:
                candidates.append(Candidate(network, own))
        blend = Blender(validation).choose(candidates, self._fits)
        return blend, fittest_first(finalists, evaluator)

    def fit(self, blend: Blend) -> tuple[Any, int]:
        """The model, trained on all rows with its largest part first, and the steps that took."""
        evaluator, parts = self.evaluator, Counter(blend).most_common()
        share = final_work(evaluator) / self._work([one.network for one in blend])

        def fit_part(part: tuple[Candidate, int]) -> tuple[list[Any], int]:
            (one, count), work = part, self._work([part[0].network])
            # One network has no others to make up for bad luck, so it is the best of several.
            spare = len(evaluator.protocol.replicates) if len(blend) == 1 else 0
            trainings = max(count, int(min(spare, share * count)))
            network = one.network.within(share * work, evaluator.data.shape, len(evaluator.data))
            members, steps = fit_members(network, evaluator, trainings)
            return [member.with_confidence(one.confidence) for member in members[:count]], steps

        fitted = map_in_threads(fit_part, parts, evaluator.jobs)
        members = [member for own, _ in fitted for member in own]
        model = evaluator.data.model(members[0].network, members) if members else None
        return model, sum(steps for _, steps in fitted)

    def _fits(self, blend: Blend) -> bool:
        settings, networks = self.evaluator.settings, [one.network for one in blend]
        size = sum(network.parameters(*self.evaluator.data.shape) for network in networks)
        # Two are always afforded, with fewer epochs if need be.
        affordable = len(blend) <= 2 or self._work(networks) <= final_work(self.evaluator)
        return (
            affordable
            and len(blend) <= settings.ensemble
            and size <= (settings.max_parameters or size)
        )

    def _work(self, networks: Sequence[Network]) -> int:
        data = self.evaluator.data
        return sum(network.work(data.shape, len(data)) for network in networks)

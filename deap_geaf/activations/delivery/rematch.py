"""The delivery after a race on short trainings: the finalists train in full, and the best wins."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from deap_geaf.activations.delivery.finalists import Finalist, fittest_first, standard_twins
from deap_geaf.activations.delivery.fitting import Fittest
from deap_geaf.activations.member import Member
from deap_geaf.activations.operators import individual_of
from deap_geaf.activations.portfolio import portfolio
from deap_geaf.activations.problem import Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.dense import train
from deap_geaf.activations.validation.cross_validation import CrossValidation
from deap_geaf.activations.validation.reported import ReportedMetric
from deap_geaf.algorithms.batching import map_in_threads
from deap_geaf.expressions import parse
from deap_geaf.searching import Delivered

# So many of the best also enter in the forms that suit a longer training.
_TWINNED = 2
# Training on all rows may take this many times ``max_work``.
_FINAL_WORK = 3


class Rematch(Fittest):
    """Delivers the very network that scores best, so the model keeps the luck of its seed.

    The portfolio's baselines enter too, and are delivered beside it.
    """

    def work(self, best: Sequence[Any]) -> float:
        return sum(map(self.evaluator.fresh.work, self._entrants(best)))

    def __call__(self, best: Sequence[Any], population: Sequence[Any] = ()) -> Delivered[Any]:
        finalists, members = self._rescored(self._entrants(best))
        steps = sum(assessment.steps for _, assessment in finalists)
        if members:
            network, member = next(iter(members.items()))
            winner, final_steps = self._finished(member)
            model = self._model(network, winner)
        else:
            model, final_steps = self.first_that_trains(self.networks(best), population)
        baselines = {
            name: self._model(network, members[network])
            for name, network in self._baselines().items()
            if network in members
        }
        return Delivered(
            model=model,
            best=best[0],
            finalists=finalists,
            baselines=baselines,
            training_steps=steps + final_steps,
        )

    def refit(self, networks: Sequence[Network]) -> Any:
        _, members = self._rescored(networks[:1])
        member = members.get(networks[0])
        return member and self._model(networks[0], self._finished(member)[0])

    def _finished(self, member: Member) -> tuple[Member, int]:
        """The winner as it is delivered, and the further steps that this took."""
        return member, 0

    def _model(self, network: Network, member: Any) -> Any:
        return self.evaluator.data.model(network, [member])

    def _entrants(self, best: Sequence[Any]) -> list[Network]:
        ranked = self.networks(best)[: max(self.evaluator.settings.finalists, 1)]
        twins = (twin for network in ranked[:_TWINNED] for twin in self._twins(network))
        return [*dict.fromkeys([*ranked, *filter(None, twins), *self._baselines().values()])]

    def _twins(self, network: Network) -> Iterator[Network | None]:
        """A long training can fill more units, and may blow up at a rate that a short one bore."""
        settings, genome = self.evaluator.settings, self.evaluator.genome
        for rate in sorted(r for r in settings.learning_rates if r < network.learning_rate)[-2:]:
            yield replace(network, learning_rate=rate)
        for width in sorted(w for w in settings.widths if w > network.widths[0])[:2]:
            yield genome.bounded(network.with_width(width))

    def _baselines(self) -> dict[str, Network]:
        """Of each published method's starts that this space has, the fittest."""
        evaluator, found = self.evaluator, []
        for start in (one for one in portfolio(evaluator.genome) if one.baseline):
            individual = individual_of(start, evaluator.genome)
            network = evaluator.decode(individual)
            if network and {*network.activations} == {parse(start.first), parse(start.activation)}:
                found.append((evaluator(individual)[0], start.baseline, network))
        return {name: network for _, name, network in sorted(found, key=lambda one: one[0])}

    def _rescored(
        self, networks: Sequence[Network]
    ) -> tuple[list[Finalist], dict[Network, Member]]:
        """The finalists, and the trained networks of those that did not fail; the best first."""
        evaluator = self.evaluator
        validation = cast(CrossValidation | ReportedMetric, evaluator.fresh.validation)
        rows, members = validation.replicates.train_rows.size, {}

        def rescored(network: Network) -> Finalist:
            affordable = network.within(evaluator.settings.max_work, evaluator.data.shape, rows)
            trained = validation.train(affordable)
            assessment = validation.judge(network, trained)
            if math.isfinite(assessment.score):
                members[network] = trained.member(0)
            return Finalist(network, assessment)

        slowest_first = sorted(networks, key=evaluator.cost, reverse=True)
        unsorted = map_in_threads(rescored, slowest_first, evaluator.jobs)
        finalists = fittest_first(unsorted, evaluator)
        return finalists, {one: members[one] for one, _ in finalists if one in members}


class BesideStandard(Rematch):
    """A rematch that the standard activations enter too, where the grammar writes them."""

    def _twins(self, network: Network) -> Iterator[Network | None]:
        yield from super()._twins(network)
        standard = standard_twins(network, self.evaluator.settings)
        yield from filter(self.evaluator.genome.writes, standard)


class Continued(Rematch):
    """A rematch on held-out rows, whose winner then goes on training with those rows too."""

    def work(self, best: Sequence[Any]) -> float:
        data = self.evaluator.data
        final = (self._on_all_rows(network) for network in self.networks(best)[:1])
        # It has one core, where the search had all.
        alone = sum(network.work(data.shape, len(data)) for network in final) * self.evaluator.jobs
        return super().work(best) + alone

    def _finished(self, member: Member) -> tuple[Member, int]:
        data, seed = self.evaluator.data, self.evaluator.seed
        trained = train(
            self._on_all_rows(member.fitted),
            data.problem,
            Replicates(seed, np.arange(len(data)), []),
            initial=[*member.weights, *member.banks],
        )
        if not trained.failed[0]:
            member = trained.member(0)._replace(network=member.network)
        return member, int(trained.steps[0])

    def _on_all_rows(self, network: Network) -> Network:
        settings, data = self.evaluator.settings, self.evaluator.data
        network = replace(network, epochs=max(settings.epochs))
        if network.optimiser == "levenberg-marquardt":
            network = replace(network, batch_size=len(data))
        work = settings.max_work and _FINAL_WORK * settings.max_work
        return network.within(work, data.shape, len(data))

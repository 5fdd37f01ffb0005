"""The fitness of an individual: train its network, and score it on rows it has not seen."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_geaf.activations.dataset import Dataset
from deap_geaf.activations.genome import Genome
from deap_geaf.activations.network import Network
from deap_geaf.activations.protocols import CrossValidation, PaperProtocol
from deap_geaf.activations.settings import Settings
from deap_geaf.algorithms import CachedEvaluator, Scored
from deap_geaf.algorithms.content import digest
from deap_geaf.algorithms.identity import Facts, facts_of_settings

_FIRST_RUNG_EFFORT = 0.25


@dataclass(frozen=True)
class _Scorer:
    """All that a worker needs to score a network."""

    protocol: CrossValidation | PaperProtocol
    genome: Genome

    def __call__(self, network: Network) -> Scored:
        score, steps, _ = self.protocol.assess(network, self.genome.members(network))
        shape, against = self.protocol.data.shape, self.genome.settings.against
        size = (getattr(network, against)(*shape),) if against else ()
        return Scored((score, *size), {"training_steps": steps, "work": self.work(network)})

    def work(self, network: Network) -> int:
        return network.work(*self.protocol.data.shape, self.protocol.replicates.train_rows.size)


class _Rung(CachedEvaluator):
    def __init__(self, scorer: _Scorer, weights: tuple[float, ...], jobs: int | None) -> None:
        super().__init__(scorer.genome.decode, scorer, weights, jobs=jobs)
        self._work = scorer.work

    def cost(self, phenotype: Network) -> float:
        return self._work(phenotype)


class Evaluator(_Rung):
    """A DEAP ``evaluate`` for codons. It trains each distinct network once, on all cores.

    A fitness depends on the network, the data and the seed alone.

    Args:
        data: The training rows.
        settings: The genome, the training and the protocol.
        seed: Decides the folds and each replicate's weights and batches.
        jobs: Threads; None for all cores.
    """

    def __init__(
        self,
        data: Dataset,
        settings: Settings | None = None,
        seed: int = 0,
        jobs: int | None = None,
    ) -> None:
        settings = settings or Settings()
        self.data, self.seed = data, seed
        kind = PaperProtocol if settings.protocol == "paper" else CrossValidation
        self.protocol: CrossValidation | PaperProtocol = kind(data, self.rng("search"))
        self.genome = Genome(settings, data.shape, self.protocol.replicates.train_rows.size)
        weights = (1.0, -1.0) if settings.against else (1.0,)
        super().__init__(_Scorer(self.protocol, self.genome), weights, jobs)
        #: Cheaper evaluators, for the rungs of a race.
        self.rungs: list[CachedEvaluator] = []
        if kind is CrossValidation:
            cheap = CrossValidation(data, self.rng("search"), _FIRST_RUNG_EFFORT)
            self.rungs.append(_Rung(_Scorer(cheap, self.genome), weights, jobs))

    def rng(self, purpose: str) -> np.random.Generator:
        """A random stream of its own for each stage of a search."""
        return np.random.default_rng([self.seed, *purpose.encode()])

    @property
    def totals(self) -> Counter[str]:
        """The counts of all rungs together."""
        return sum((rung.counts for rung in self.rungs), self.counts.copy())

    def identify(self) -> Facts:
        """What a checkpoint must find unchanged."""
        problem, rows = self.data.problem, self.protocol.replicates.train_rows
        return {
            "data": digest([problem.inputs, problem.targets, problem.row_weights]),
            "positive class": self.data.target.positive,
            "folds": digest(rows),
            "evaluator's seed": self.seed,
            **facts_of_settings(self.genome.settings),
        }

    def dump_state(self) -> dict[str, Any]:
        return super().dump_state() | {"rungs": [rung.dump_state() for rung in self.rungs]}

    def load_state(self, state: dict[str, Any]) -> None:
        super().load_state(state)
        for rung, own in zip(self.rungs, state["rungs"], strict=True):
            rung.load_state(own)

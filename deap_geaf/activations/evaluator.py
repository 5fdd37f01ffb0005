"""The fitness of an individual: a space, a trainer, a validation and objectives, put together."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from math import inf
from typing import Any

from deap import base

from deap_geaf.activations.dataset import Data
from deap_geaf.activations.delivery import (
    Blended,
    Continued,
    Distilled,
    Finalists,
    Fittest,
    Rematch,
)
from deap_geaf.activations.optimisers import with_optimiser
from deap_geaf.activations.problem import EXACT, Shape
from deap_geaf.activations.settings import Settings
from deap_geaf.activations.space import Genome, Network, Space
from deap_geaf.activations.space.genome import MAX_PARAMETERS
from deap_geaf.activations.toolbox import make_toolbox
from deap_geaf.activations.trainers import Trainer
from deap_geaf.activations.trainers.dense import train
from deap_geaf.activations.validation import Assessment, Validation
from deap_geaf.activations.validation.cross_validation import CrossValidation
from deap_geaf.activations.validation.metrics import Scoring
from deap_geaf.activations.validation.paper import PaperSplit
from deap_geaf.activations.validation.single import Fit, Holdout
from deap_geaf.algorithms import CachedEvaluator, Progress, Scored, Stop
from deap_geaf.algorithms.batching import registered
from deap_geaf.algorithms.content import digest, spell
from deap_geaf.algorithms.identity import Facts, facts_of_settings
from deap_geaf.errors import InputError
from deap_geaf.searching import Delivery, Front, Measure, Objectives

_VALIDATIONS: Mapping[str, Callable[..., Validation]] = {
    "folds": CrossValidation,
    "holdout": Holdout,
    "fit": Fit,
    "paper": PaperSplit,
}
_REMATCHES: Mapping[str, type[Rematch]] = {"holdout": Continued, "fit": Rematch}
_spell = lru_cache(maxsize=4096)(spell)  # a network never changes


@dataclass(frozen=True)
class Scorer:
    """All that a worker needs to score a network."""

    data: Data
    settings: Settings
    validation: Validation
    objectives: Objectives
    #: The share of a network's epochs that it trains for.
    length: float = 1.0

    def __call__(self, network: Network) -> Scored:
        return self.fitness(network, self.assess(network))

    def assess(self, network: Network) -> Assessment:
        return self.validation.assess(network.shortened(self.length), self.members(network))

    def fitness(self, network: Network, assessment: Assessment) -> Scored:
        counts = {"training_steps": assessment.steps, "work": self.work(network)}
        details: dict[str, Any] = {"score": assessment.score, **self.data.sizes(network)}
        if assessment.failure:
            details["failure"] = assessment.failure
        if assessment.sketch:
            details["sketch"] = assessment.sketch
        return self.objectives(network, details, counts)

    def members(self, network: Network) -> int:
        """How many replicates of a network the delivered model holds."""
        if len(self.objectives) > 1:
            return 1  # a front is one of single networks
        if limit := self.settings.max_parameters:
            return min(self.settings.ensemble, limit // network.parameters(*self.data.shape))
        return self.settings.ensemble

    def work(self, network: Network) -> int:
        rows = self.validation.replicates.train_rows.size
        return network.shortened(self.length).work(self.data.shape, rows)


def _winner_by_score(settings: Settings, has_our_trainer: bool) -> type[Fittest]:
    """The delivery of a search that only maximises the score of one of our protocols."""
    if settings.protocol in _REMATCHES and has_our_trainer:
        return _REMATCHES[settings.protocol]
    if settings.protocol == "folds" and settings.finalists and settings.ensemble > 1:
        return Distilled if settings.max_parameters else Blended
    return Finalists


class _Cached(CachedEvaluator):
    score: Scorer

    def key(self, phenotype: Network) -> str:
        return _spell(phenotype)

    def cost(self, phenotype: Network) -> float:
        return self.score.work(phenotype)


class Evaluator(_Cached):
    """A DEAP ``evaluate`` for codons. It trains each distinct network once, on all cores.

    A fitness depends on the network, the data and the seed alone. Its details are the ``score``,
    and one network's ``parameters`` and inference ``operations``.

    Args:
        data: The training rows, as a ``Dataset``.
        settings: The genome, the training and the protocol; by default the dataset's.
        seed: Decides the folds and each replicate's weights and batches.
        jobs: Threads; None for all cores.
        scoring: A scikit-learn scorer or its name, in place of our skill score.
        objectives: A weight for each name of a detail, or function of the network and its
            details. By default the score alone, or with ``settings.against``.
        trainer: A ``Trainer``; by default ours, with the optimiser that the settings name.
        validation: Makes a ``Validation`` of data, trainer and seed, in place of the protocol's.
        space: Makes a ``Space`` of the arguments of ``Genome``.

    Example:
        >>> from deap_geaf import activations, data
        >>> table, settings = data.load_table("spirals"), Settings().with_hidden_layers(1)
        >>> evaluator = Evaluator(activations.Dataset(table.X, table.y), settings)
        >>> individual = evaluator.toolbox().individual()
        >>> evaluator.decode(individual).widths
        (8, 8)
        >>> sorted(evaluator(individual).details)
        ['operations', 'parameters', 'score', 'sketch']
    """

    def __init__(
        self,
        data: Data,
        settings: Settings | None = None,
        seed: int = 0,
        jobs: int | None = None,
        *,
        scoring: Scoring | None = None,
        objectives: Mapping[Measure, float] | None = None,
        trainer: Trainer = train,
        validation: Callable[[Any, Trainer, int], Validation] | None = None,
        space: Callable[[Settings, Shape, int], Space] = Genome,
    ) -> None:
        data, settings = data.under(settings)
        if (objectives is not None and settings.against) or (scoring is not None and validation):
            raise InputError("give objectives or against, and scoring or a validation; not both")
        self._has_own_parts = (trainer, validation, space) != (train, None, Genome)
        if settings.optimiser or not self._has_own_parts:
            data, settings = data.under(with_optimiser(data, settings, seed))
        self.data, self.settings, self.seed, self.trainer = data, settings, seed, trainer
        self._scoring = scoring
        on_our_rows = validation is None
        validation = validation or partial(_VALIDATIONS[settings.protocol], scoring=scoring)
        self.protocol = validation(data, trainer, seed)
        self.genome: Any = space(settings, data.shape, self.protocol.replicates.train_rows.size)
        if objectives is None:
            objectives = {"score": self.protocol.sign}
            if settings.against:
                objectives[settings.against] = -1
        self.objectives = Objectives(objectives, ["score", *data.sizes(Network((), ()))])
        by_score = self.objectives.measures == ("score",) and self.objectives.weights[0] > 0
        by_skill = by_score and scoring is None and not self._has_own_parts
        self._target = 1 - EXACT if by_skill else None
        self._winner: type[Fittest] = Finalists
        if by_score and on_our_rows:
            self._winner = _winner_by_score(settings, has_our_trainer=trainer is train)
        scorer = Scorer(data, settings, self.protocol, self.objectives)
        *shorter, length = settings.race_epochs or (1.0,)
        weights = self.objectives.weights
        super().__init__(self.genome.decode, replace(scorer, length=length), weights, jobs=jobs)
        cheaper = [replace(scorer, length=share) for share in shorter] or [
            replace(scorer, validation=cheap, length=length) for cheap in self.protocol.rungs()
        ]
        #: Cheaper evaluators, for the rungs of a race.
        self.rungs = [_Cached(self.decode, cheap, weights, jobs=jobs) for cheap in cheaper]
        #: Scores the finalists. It is made now, so that what it refuses costs no search.
        self.fresh = scorer
        if settings.finalists or issubclass(self._winner, Rematch):
            self.fresh = replace(scorer, validation=self.protocol.fresh())

    def toolbox(self) -> base.Toolbox:
        """The one that ``search`` uses unless given another."""
        return make_toolbox(self)

    def delivery(self, toolbox: base.Toolbox) -> Delivery[Any]:
        """How the best of this toolbox's individuals become a model."""
        winner = self.winner() if self.evaluates_for(toolbox) else Fittest(self)
        return Front(winner, Fittest(self)) if len(self.weights) > 1 else winner

    def winner(self) -> Fittest:
        """The delivery of the main model."""
        return self._winner(self)

    def unbounded(self) -> Evaluator:
        """One with the same rows, folds and parts, and without ``max_parameters``."""
        settings = self.settings.changed(max_parameters=MAX_PARAMETERS, optimiser="adam")
        parts: dict[str, Any] = {"scoring": self._scoring, "trainer": self.trainer}
        return Evaluator(self.data, settings, self.seed, self.jobs, **parts)

    def evaluates_for(self, toolbox: base.Toolbox) -> bool:
        """If not, the user's ``evaluate`` decides, and no rung or finalist may overrule it."""
        return registered(toolbox.evaluate) is self

    def reason_to_stop(self, progress: Progress) -> str | None:
        """Unless the generations are given: at an exact fit, or when gains or work have ended."""
        settings = self.settings
        if settings.generations is not None:
            return None
        if progress.counts["work"] >= settings.search_work * (settings.max_work or inf):
            return "work"
        return Stop(target=self._target, stagnation=settings.stagnation)(progress)

    def portray(self, individual: Any) -> Mapping[str, object]:
        network = self.decode(individual)
        return self.data.portray(network) if network else {}

    def datasets(self) -> list[tuple[str, Any, Any]]:
        """A name, the inputs and the targets, for ``MLflowLogger.log_dataset``."""
        return self.data.datasets()

    def identify(self) -> Facts:
        """What a checkpoint must find unchanged."""
        replicates, is_own = self.protocol.replicates, callable(self._scoring)
        return {
            **self.data.identify(),
            "folds": digest([replicates.train_rows, replicates.score_rows]),
            "metric": [None if is_own else self._scoring],
            "objectives' measures": self.objectives.names,
            "user's code": is_own or self._has_own_parts or self.objectives.has_functions,
            "optimiser": self.settings.optimiser or "adam",
            "evaluator's seed": self.seed,
            **facts_of_settings(vars(self.settings)),
        }

    def dump_state(self) -> dict[str, Any]:
        return super().dump_state() | {"rungs": [rung.dump_state() for rung in self.rungs]}

    def load_state(self, state: dict[str, Any]) -> None:
        super().load_state(state)
        for rung, own in zip(self.rungs, state["rungs"], strict=False):
            rung.load_state(own)

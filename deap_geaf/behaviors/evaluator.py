"""The fitness of an individual: a space, a scoring of tasks and objectives, put together."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

import jax
import numpy as np
from deap import base

from deap_geaf.algorithms import Progress, batched_map, selTruncation
from deap_geaf.algorithms.batching import Spread
from deap_geaf.algorithms.content import digest
from deap_geaf.algorithms.identity import Facts, facts_of_settings
from deap_geaf.behaviors.decoder import Decoder
from deap_geaf.behaviors.delivery import Champion
from deap_geaf.behaviors.descent import Descent
from deap_geaf.behaviors.model import Model
from deap_geaf.behaviors.network import Weights
from deap_geaf.behaviors.settings import OBJECTIVES, Settings
from deap_geaf.behaviors.spaces import DirectSpace, Space, SubstrateSpace
from deap_geaf.behaviors.spaces.task_genes import TaskGenome, body_of
from deap_geaf.behaviors.tasks.grading import Grading
from deap_geaf.behaviors.tasks.patterns import Patterns, PatternScoring
from deap_geaf.behaviors.tasks.scoring import FitnessFunction, FunctionScoring, Scoring
from deap_geaf.behaviors.tasks.task import Task, check_together
from deap_geaf.behaviors.toolbox import make_toolbox
from deap_geaf.errors import InputError
from deap_geaf.fitness import Details, Scored, details_of
from deap_geaf.searching import Delivery, Front, Measure, Objectives

MakeSpace = Callable[[Settings, int, int, int], Space]

_SPACES: Mapping[str, MakeSpace] = {"substrate": SubstrateSpace, "direct": DirectSpace}
_SPREAD_PART = 128


class Evaluator:
    """A DEAP ``evaluate`` for CPPNs or vectors, with or without task genes.

    Its details are the tasks' ``scores``, their aggregate ``score``, the mean ``loss``, and the
    number of ``hidden`` neurons. Where tasks can be solved, ``closeness`` rises as the losses fall,
    and is over 1 once all are solved.

    Args:
        tasks: The behaviors.
        settings: The encoding and the objective.
        fitness: Your own function of ``Networks``, in place of the tasks' data.
        shape: The inputs and outputs of a network, where the tasks have no data.
        frozen: Modules whose logits are added to each network's, as ``add_task`` needs.
        objectives: A weight for each name of a detail, or function of the individual and its
            details, in place of ``settings.objective``. With several, the search finds their front.
        space: Makes a ``Space``, in place of the encoding's.
    """

    seed = 0

    def __init__(
        self,
        tasks: Sequence[Task],
        settings: Settings | None = None,
        *,
        fitness: FitnessFunction | None = None,
        shape: tuple[int, int] | None = None,
        frozen: Sequence[Weights] = (),
        objectives: Mapping[Measure, float] | None = None,
        space: MakeSpace | None = None,
    ) -> None:
        check_together(tasks)
        self.tasks, self.settings = list(tasks), settings or Settings()
        settings, has_data = self.settings, all(task.inputs is not None for task in tasks)
        settings.check_all_apply()
        if not has_data and not (fitness and shape):
            raise InputError("tasks without data need a fitness function and a shape")
        inputs, outputs = shape or (tasks[0].inputs.shape[1], max(task.outputs for task in tasks))
        self.shape, self.genome = (inputs, outputs), TaskGenome(tasks, settings.grammar)
        self.encoding = (space or _SPACES[settings.encoding])(settings, inputs, outputs, len(tasks))
        self.patterns = Patterns.of(tasks, outputs) if has_data else None
        rows = self.patterns.targets.size if self.patterns else len(tasks)
        self.decode = Decoder(self.encoding, self.genome, tuple(frozen), settings.modulation, rows)

        evolving = self.genome.evolving
        usual = "accuracy" if fitness else "loss" if evolving else "accuracy_then_loss"
        #: Whether the objectives are traded against each other, and not ranked in turn.
        self.has_front = objectives is not None and len(objectives) > 1
        for name in ("speciation", "parents", "plus", "patience") if self.has_front else ():
            settings.refuse_changed([name], "not for a front of several objectives")
        objectives = OBJECTIVES[settings.objective or usual] if objectives is None else objectives
        self.objectives = Objectives(objectives, ("score", "loss", "closeness", "hidden"))
        #: The fitness weights that individuals need.
        self.weights = self.objectives.weights
        self.loss = settings.loss or ("margin" if evolving else "balanced")
        self.trainer = self.descent(settings.gradient_steps) if settings.gradient_steps else None
        self.scoring, self.grading = self._scoring(fitness, objectives)
        self._data = None if fitness else [(task.inputs, task.targets) for task in tasks]

    def __call__(self, individual: Any) -> Scored:
        return self.batch([individual])[0]

    def batch(self, individuals: Sequence[Any], spread: Spread | None = None) -> list[Scored]:
        """The fitness values of many individuals."""
        if self.trainer:
            return list((spread or map)(self._train_and_score, individuals))
        size = _SPREAD_PART if spread else len(individuals) or 1
        parts = [individuals[i : i + size] for i in range(0, len(individuals), size)]
        return list(chain.from_iterable((spread or map)(self._score, parts)))

    def measure(self, individuals: Sequence[Any]) -> tuple[np.ndarray, ...]:
        """Scores and losses by task, hidden neurons, and whether a bound cut the substrate."""
        places, pending = [], []
        for decoded, networks in self.decode(individuals):
            # JAX works on one batch in the background while the next is decoded.
            pending.append((self.scoring(networks), decoded.hidden, decoded.cut))
            places += decoded.members.tolist()
        parts = [
            (*(np.asarray(array, float)[: len(hidden)] for array in results), hidden, cut)
            for results, hidden, cut in pending
        ]
        order = np.argsort(places)
        return tuple(np.concatenate(column)[order] for column in zip(*parts, strict=True))

    def model(self, individual: Any) -> Model:
        """The network that an individual stands for, after any training."""
        return self.decode.model(self.trainer.trained(individual) if self.trainer else individual)

    def scores(self, individual: Any) -> dict[str, float]:
        """Each task's score, by the model that would be saved."""
        scores = self.scoring.of_model(self.model(individual))
        return self.grading.by_task(np.asarray(scores).tolist())

    def details(self, individual: Any) -> Details:
        """Those of its evaluation, which is repeated if its fitness has not kept them."""
        kept = details_of(individual)
        return kept if individual.fitness.valid and "scores" in kept else self(individual).details

    def is_solved(self, individual: Any) -> bool:
        """Whether its evaluation solved every task, and its model does too."""
        solves, scored = self.grading.solves, self.details(individual)["scores"]
        return solves(scored) and solves(self.scores(individual).values())

    def describe(self, population: Sequence[Any]) -> dict[str, Any]:
        """The best individual's scores, and the population's sizes."""
        (best,) = selTruncation(population, 1)
        own, kept = self.details(best), map(details_of, population)
        everyone = [details for details in kept if "hidden" in details] or [own]
        hidden = [details["hidden"] for details in everyone]
        return {
            "accuracy": self.grading.by_task(np.nan_to_num(own["scores"]).tolist()),
            "solved": int(self.is_solved(best)),
            "hidden": {"best": own["hidden"], "mean": sum(hidden) / len(hidden)},
            "substrates": {"empty": hidden.count(0), "cut": sum(d["cut"] for d in everyone)},
            **self.encoding.describe([*map(body_of, population)], body_of(best)),
        }

    def descent(self, steps: int, **adam: float) -> Descent:
        if self.patterns is None or self.settings.encoding != "direct":
            raise InputError("gradient steps need the direct encoding, and tasks with data")
        return Descent(self.decode, self.patterns, self.loss, steps, **adam)

    def register(self, toolbox: base.Toolbox) -> None:
        """Make this the toolbox's ``evaluate``, batched and described."""
        toolbox.register("evaluate", self)
        toolbox.register("map", batched_map)
        toolbox.register("describe", self.describe)
        if self.trainer:
            toolbox.register("clone", self.trainer.clone)

    def toolbox(self) -> base.Toolbox:
        return make_toolbox(self)

    def delivery(self, toolbox: base.Toolbox) -> Delivery[Model]:
        return Front(Champion(self), Champion(self)) if self.has_front else Champion(self)

    def reason_to_stop(self, progress: Progress) -> str | None:
        is_done = not self.has_front and self.is_solved(*selTruncation(progress.population, 1))
        return "solved" if is_done else None

    def identify(self) -> Facts:
        """What a checkpoint must find unchanged. A fitness function's own data is not known."""
        frozen = [np.asarray(array) for array in jax.tree.leaves(self.decode.frozen)]
        return {
            "tasks": [(task.name, task.kind, task.nt, task.activation) for task in self.tasks],
            "shape": self.shape,
            "data": self._data and digest([self._data, frozen]),
            "objectives' measures": self.objectives.names,
            "user's code": self.objectives.has_functions,
            **facts_of_settings(self.settings.to_json()),
        }

    def _scoring(
        self, fitness: FitnessFunction | None, objectives: Mapping[Measure, float]
    ) -> tuple[Scoring, Grading]:
        settings = self.settings
        guide = (
            "closeness" if "closeness" in objectives else "loss" if self.genome.evolving else None
        )
        names, threshold = [task.name for task in self.tasks], settings.threshold
        if fitness is None:
            assert self.patterns is not None
            threshold = 1.0 if threshold is None else threshold
            grading = Grading(names, settings.aggregation, 1, threshold, guide)
            return PatternScoring(self.tasks, self.patterns, self.loss), grading
        if settings.loss and not self.trainer:
            raise InputError("settings.loss is for the tasks' data, and not a fitness function")
        if guide == "closeness" and threshold is None:
            raise InputError("selecting on the loss of a fitness function needs a threshold")
        sign = -1 if objectives.get("score", 1) < 0 else 1
        if self.objectives.has_functions and "score" not in objectives:
            guide = None  # only those functions know whether a higher score is better
            if threshold is not None:
                raise InputError(
                    'a threshold needs "score" among the objectives; see Stop(target=)'
                )
        grading = Grading(names, settings.aggregation, sign, threshold, guide)
        return FunctionScoring(fitness, grading), grading

    def _score(self, individuals: Sequence[Any]) -> list[Scored]:
        scores, losses, hidden, cut = self.measure(individuals)
        columns = self.grading.details(scores, losses)
        columns |= {"hidden": hidden.tolist(), "cut": cut.tolist()}
        rows = zip(*columns.values(), strict=True)
        details = [dict(zip(columns, row)) for row in rows]  # noqa: B905 (the check is slow)
        return list(map(self.objectives, individuals, details, strict=True))

    def _train_and_score(self, individual: Any) -> Scored:
        assert self.trainer is not None
        return self.trainer.evaluate(individual, self._score)

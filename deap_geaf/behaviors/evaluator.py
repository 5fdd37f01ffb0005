"""The fitness of an individual: a space, a scoring of tasks and objectives, put together."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import jax
import numpy as np
from deap import base

from deap_geaf.algorithms import Progress, batched_map, selTruncation
from deap_geaf.algorithms.batching import Spread
from deap_geaf.algorithms.content import digest
from deap_geaf.algorithms.identity import Facts, facts_of_settings
from deap_geaf.algorithms.stopping import StoppingRule
from deap_geaf.behaviors.delivery import Champion
from deap_geaf.behaviors.descent import Descent, learned_by, with_weights
from deap_geaf.behaviors.model import Model
from deap_geaf.behaviors.network import Networks, Weights
from deap_geaf.behaviors.network.interpreter import primitives_of
from deap_geaf.behaviors.settings import OBJECTIVES, Settings
from deap_geaf.behaviors.spaces import Decoded, DirectSpace, Space, SubstrateSpace
from deap_geaf.behaviors.spaces.task_genes import TaskGenome, body_of
from deap_geaf.behaviors.tasks import (
    FitnessFunction,
    FunctionScoring,
    Scoring,
    Task,
    check_together,
)
from deap_geaf.behaviors.tasks.aggregation import AGGREGATIONS, urgency
from deap_geaf.behaviors.tasks.patterns import Patterns, PatternScoring
from deap_geaf.behaviors.toolbox import make_toolbox
from deap_geaf.errors import InputError
from deap_geaf.fitness import Details, Scored
from deap_geaf.searching import Delivery, Front, Measure, Objectives

_SPACES: Mapping[str, Callable[[Settings, int, int, int], Space]] = {
    "substrate": SubstrateSpace,
    "direct": DirectSpace,
}

# A jitted call computes about this many activations. Its size depends on nothing but the shapes,
# so an individual's fitness does not depend on its company.
_BATCH_FLOATS = 2**17
_MAX_BATCH = 256
#: Tasks × patterns × neurons in a layer: 1 GB for one network's activations.
MAX_ACTIVATIONS = 2**28
_SPREAD_PART = 128


class Measured(NamedTuple):
    """A row for each network. Scores and losses have a column for each task, or one for all."""

    scores: np.ndarray
    losses: np.ndarray
    hidden: np.ndarray
    cut: np.ndarray


class Evaluator:
    """A DEAP ``evaluate`` for CPPNs or vectors, with or without task genes.

    Its details are the ``scores`` by task name, their aggregate ``score``, the mean ``loss``, and
    the number of ``hidden`` neurons. Where tasks can be solved, ``closeness`` rises as the losses
    fall, and is over 1 once all are solved.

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
        space: Callable[[Settings, int, int, int], Space] | None = None,
    ) -> None:
        check_together(tasks)
        self.tasks, self.frozen = list(tasks), tuple(frozen)
        self.settings = settings = settings or Settings()
        settings.check_all_apply()
        has_data = all(task.inputs is not None for task in tasks)
        if not has_data and not (fitness and shape):
            raise InputError("tasks without data need a fitness function and a shape")
        self.shape: tuple[int, int] = shape or (
            tasks[0].inputs.shape[1],
            max(task.outputs for task in tasks),
        )
        self.genome = TaskGenome(tasks, settings.grammar)
        space, (inputs, outputs) = space or _SPACES[settings.encoding], self.shape
        self.encoding = space(settings, inputs, outputs, len(tasks))

        usual, loss = (
            ("loss", "margin") if self.genome.evolving else ("accuracy_then_loss", "balanced")
        )
        self.loss = settings.loss or loss
        self.patterns = Patterns.of(tasks, self.shape[1]) if has_data else None
        #: Gives an individual's weights after training, where the settings ask for any.
        self.trainer = Descent(self) if settings.gradient_steps else None
        self.scoring = self._scoring(fitness, objectives or {})
        self._data = None if fitness else [(task.inputs, task.targets) for task in tasks]
        #: Whether the objectives are traded against each other, and not ranked in turn.
        self.has_front = objectives is not None and len(objectives) > 1
        if objectives is None:
            objectives = OBJECTIVES[settings.objective or ("accuracy" if fitness else usual)]
        self.objectives = Objectives(objectives, ("score", "loss", "closeness", "hidden"))
        #: The fitness weights that individuals need.
        self.weights = self.objectives.weights
        if "closeness" in objectives and self.scoring.threshold is None:
            raise InputError("selecting on the loss of a fitness function needs a threshold")
        if self.scoring.rows * self.encoding.widest > MAX_ACTIVATIONS:
            raise InputError(
                f"{self.scoring.rows:,} patterns, over all tasks, × {self.encoding.widest:,} "
                f"neurons in a layer is more than the limit of {MAX_ACTIVATIONS:,}"
            )

    def __call__(self, individual: Any) -> Scored:
        return self.batch([individual])[0]

    def batch(self, individuals: Sequence[Any], spread: Spread | None = None) -> list[Scored]:
        """The fitness values of many individuals."""
        if spread is None:
            return self._evaluate(individuals) if individuals else []
        size = 1 if self.trainer else _SPREAD_PART
        parts = [individuals[i : i + size] for i in range(0, len(individuals), size)]
        return list(chain.from_iterable(spread(self._evaluate, parts)))

    def measure(self, individuals: Sequence[Any]) -> Measured:
        """What the individuals' networks do, as they are."""
        # JAX works on one batch in the background while the next is decoded.
        pending = [
            (d.members, self.scoring(networks), d.hidden, d.cut)
            for d, networks in self.decode(individuals)
        ]
        parts = [
            (*(np.asarray(array, float)[: len(members)] for array in results), hidden, cut)
            for members, results, hidden, cut in pending
        ]
        order = np.argsort(np.concatenate([members for members, *_ in pending]))
        return Measured(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))

    def decode(
        self, individuals: Sequence[Any], alone: bool = False
    ) -> Iterator[tuple[Decoded, Networks]]:
        """The individuals' networks, in batches of one size; ``alone``, each unpadded."""
        nt, expressions, choices = self.genome.read(individuals)
        primitives = tuple(sorted({*self.genome.primitives, *primitives_of(expressions)}))

        def batch_size(hidden: int) -> int:
            fitting = _BATCH_FLOATS // (self.scoring.rows * hidden)
            return 1 if alone else min(max(fitting, 1), _MAX_BATCH)

        for decoded in self.encoding.decode([*map(body_of, individuals)], batch_size):
            rows, modules = decoded.members, (*self.frozen, decoded.weights)
            size = batch_size(max(layer.bias.shape[1] for layer in decoded.weights.layers))
            how = self.settings.modulation
            yield (
                decoded,
                Networks(modules, nt[rows], expressions, choices[rows], how, size, primitives),
            )

    def model(self, individual: Any) -> Model:
        """The network that an individual stands for, after any training."""
        if self.trainer:
            learned = learned_by(individual)
            individual = with_weights(
                individual, self.trainer(individual) if learned is None else learned
            )
        ((decoded, _),) = self.decode([individual], alone=True)
        nt, expressions, choices = self.genome.read([individual])
        tasks = [
            replace(
                task if task.inputs is not None else task.on_outputs(self.shape[1]),
                nt=task.nt or tuple(vector.tolist()),
                activation=expressions[choice].text,
            )
            for task, vector, choice in zip(self.tasks, nt[0], choices[0], strict=True)
        ]
        modules = [*self.frozen, jax.tree.map(np.array, decoded.weights)]
        drawing = self.encoding.drawing(body_of(individual), decoded)
        return Model(tasks, modules, self.settings.modulation, drawing)

    def scores(self, individual: Any) -> dict[str, float]:
        """Each task's score, by the model that would be saved."""
        scores = np.nan_to_num(self.scoring.of_model(self.model(individual))).tolist()
        return dict(zip(self._names(len(scores)), scores, strict=True))

    def details(self, individual: Any) -> Details:
        """Those of its evaluation, which is repeated if its fitness has not kept them."""
        kept = getattr(individual.fitness, "details", {})
        return kept if individual.fitness.valid and "scores" in kept else self(individual).details

    def reach_threshold(self, scores: Mapping[str, float]) -> bool:
        """Whether these scores solve every task."""
        sign, threshold = self.scoring.sign, self.scoring.threshold
        return threshold is not None and all(sign * s >= sign * threshold for s in scores.values())

    def is_solved(self, individual: Any) -> bool:
        """Whether its evaluation solved every task, and its model does too."""
        scored = self.details(individual)["scores"]
        return self.reach_threshold(scored) and self.reach_threshold(self.scores(individual))

    def describe(self, population: Sequence[Any]) -> dict[str, Any]:
        """The best individual's scores, and the population's sizes."""
        (best,) = selTruncation(population, 1)
        own, kept = self.details(best), (getattr(one.fitness, "details", {}) for one in population)
        everyone = [details for details in kept if "hidden" in details] or [own]
        hidden = [details["hidden"] for details in everyone]
        return {
            "accuracy": {name: float(np.nan_to_num(s)) for name, s in own["scores"].items()},
            "solved": int(self.is_solved(best)),
            "hidden": {"best": own["hidden"], "mean": sum(hidden) / len(hidden)},
            "substrates": {"empty": hidden.count(0), "cut": sum(d["cut"] for d in everyone)},
            **self.encoding.describe([*map(body_of, population)], body_of(best)),
        }

    def register(self, toolbox: base.Toolbox) -> None:
        """Make this the toolbox's ``evaluate``, batched and described."""
        toolbox.register("evaluate", self)
        toolbox.register("map", batched_map)
        toolbox.register("describe", self.describe)
        if self.trainer:
            self.trainer.register(toolbox)

    def toolbox(self) -> base.Toolbox:
        return make_toolbox(self)

    def delivery(self) -> Delivery[Model]:
        return Front(Champion(self), Champion(self)) if self.has_front else Champion(self)

    def stopping_rules(self) -> Sequence[StoppingRule]:
        def when_solved(progress: Progress) -> str | None:
            return "solved" if self.is_solved(*selTruncation(progress.population, 1)) else None

        return () if self.has_front else (when_solved,)

    def identify(self) -> Facts:
        """What a checkpoint must find unchanged. A fitness function's own data is not known."""
        frozen = [np.asarray(array) for array in jax.tree.leaves(self.frozen)]
        return {
            "tasks": [(task.name, task.kind, task.nt, task.activation) for task in self.tasks],
            "shape": self.shape,
            "data": self._data and digest([self._data, frozen]),
            "objectives' measures": self.objectives.names,
            **facts_of_settings(self.settings.to_json()),
        }

    def _scoring(
        self, fitness: FitnessFunction | None, objectives: Mapping[Measure, float]
    ) -> Scoring:
        settings, patterns = self.settings, self.patterns
        if patterns and not fitness:
            return PatternScoring(self.tasks, patterns, self.loss, settings.threshold)
        assert fitness is not None
        if settings.loss and not self.trainer:
            raise InputError(
                f"the loss {settings.loss!r} is for tasks' data, not a fitness function"
            )
        rows = patterns.targets.size if patterns else len(self.tasks)
        sign = -1.0 if objectives.get("score", 1) < 0 else 1.0
        return FunctionScoring(fitness, len(self.tasks), rows, sign, settings.threshold)

    def _evaluate(self, individuals: Sequence[Any]) -> list[Scored]:
        if not self.trainer:
            return list(map(self.objectives, individuals, self._details(individuals)))
        learned = [self.trainer(individual) for individual in individuals]
        trained = list(map(with_weights, individuals, learned))
        counts = {"training_steps": self.settings.gradient_steps}
        return [
            self.objectives(individual, details | {"learned": weights}, counts)
            for individual, details, weights in zip(
                trained, self._details(trained), learned, strict=True
            )
        ]

    def _details(self, individuals: Sequence[Any]) -> list[dict[str, Any]]:
        scores, losses, hidden, cut = self.measure(individuals)
        sign, threshold = self.scoring.sign, self.scoring.threshold
        with np.errstate(invalid="ignore", over="ignore"):
            score = sign * AGGREGATIONS[self.settings.aggregation](sign * scores)
        score[~np.isfinite(scores).all(axis=1)] = np.nan
        columns = {"score": score, "loss": losses.mean(axis=1), "hidden": hidden, "cut": cut}
        if threshold is not None:
            solved = sign * scores >= sign * threshold
            urgent = urgency(losses, solved)
            columns["closeness"] = np.exp(-urgent.mean(axis=1)) + solved.all(axis=1)
            losses = urgent if "closeness" in self.objectives.measures else losses
        if self.genome.evolving and scores.shape[1] == len(self.tasks):
            columns["losses"] = losses  # by which operators tell where work is needed
        names, rows = (
            self._names(scores.shape[1]),
            zip(*(c.tolist() for c in columns.values()), strict=True),
        )
        return [
            dict(zip(columns, row, strict=True), scores=dict(zip(names, own, strict=True)))
            for row, own in zip(rows, scores.tolist(), strict=True)
        ]

    def _names(self, scores: int) -> list[str]:
        return [task.name for task in self.tasks] if scores == len(self.tasks) else ["all"]

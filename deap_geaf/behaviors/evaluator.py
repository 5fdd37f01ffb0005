"""The fitness of an individual on tasks with data, or by a function of the user's."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from deap import base

from deap_geaf.algorithms import Progress, selTruncation
from deap_geaf.algorithms.batching import Spread
from deap_geaf.algorithms.content import digest
from deap_geaf.algorithms.identity import Facts
from deap_geaf.behaviors.assembly import SIZES, Assembly, MakeSpace
from deap_geaf.behaviors.decoder import Decoder
from deap_geaf.behaviors.defaults import as_modulated, completed
from deap_geaf.behaviors.delivery import Champion
from deap_geaf.behaviors.descent import Descent
from deap_geaf.behaviors.network import Weights
from deap_geaf.behaviors.restarts import Stalled
from deap_geaf.behaviors.settings import OBJECTIVES, Settings
from deap_geaf.behaviors.sparsity import PRUNING_PATIENCE
from deap_geaf.behaviors.task_model import TaskModel
from deap_geaf.behaviors.tasks.grading import Grading
from deap_geaf.behaviors.tasks.patterns import Patterns, PatternScoring
from deap_geaf.behaviors.tasks.scoring import FitnessFunction, FunctionScoring, Scoring
from deap_geaf.behaviors.tasks.seeds import TRAINING, training_seed
from deap_geaf.behaviors.tasks.task import Task, check_together
from deap_geaf.errors import InputError
from deap_geaf.fitness import Scored
from deap_geaf.searching import Measure

_SPREAD_PART = 128


class Evaluator(Assembly):
    """A DEAP ``evaluate`` for CPPNs or vectors, with or without task genes.

    Its details are the tasks' ``scores``, their aggregate ``score``, the mean ``loss``, and the
    numbers of ``hidden`` neurons, ``links`` and ``possible_links``. Where tasks can be solved,
    ``closeness`` rises as the losses fall, and is over 1 once all are solved.

    Args:
        tasks: The behaviors.
        settings: The encoding and the objective.
        fitness: Your own function of ``Networks``, in place of the tasks' data. If it has a
            parameter ``seed`` without a default, it gets a new one in each generation.
        shape: The inputs and outputs of a network, where the tasks have no data.
        frozen: Modules whose logits are added to each network's, as ``add_task`` needs.
        objectives: A weight for each name of a detail, or function of the individual and its
            details, in place of ``settings.objective``. With several, the search finds their front.
        descriptors: Further details, which take time: the network's ``modularity``, and its
            ``behavior``, which is a list of its outputs on some of the patterns.
        space: Makes a ``Space``, in place of the encoding's.

    Example:
        >>> from deap_geaf.behaviors import boolean_tasks
        >>> evaluator = Evaluator(boolean_tasks("xor,and"))
        >>> list(evaluator.scores(evaluator.toolbox().individual()))
        ['xor', 'and']
    """

    measures = ("score", "loss", "closeness", *SIZES)

    def __init__(
        self,
        tasks: Sequence[Task],
        settings: Settings | None = None,
        *,
        fitness: FitnessFunction | None = None,
        shape: tuple[int, int] | None = None,
        frozen: Sequence[Weights] = (),
        objectives: Mapping[Measure, float] | None = None,
        descriptors: Collection[str] = (),
        space: MakeSpace | None = None,
    ) -> None:
        check_together(tasks)
        settings = completed(settings or Settings(), tasks)
        if settings.episodes or any(task.interface for task in tasks):
            raise InputError("episodes in an environment need an EpisodeEvaluator")
        tasks, has_data = as_modulated(tasks, settings), all(t.inputs is not None for t in tasks)
        if not has_data and not (fitness and shape):
            raise InputError("tasks without data need a fitness function and a shape")
        if settings.memory and not fitness:
            raise InputError("memory is for episodes, or a fitness function that steps")
        shape = shape or (tasks[0].inputs.shape[1], max(task.outputs for task in tasks))
        self.patterns = Patterns.of(tasks, shape[1]) if has_data else None
        rows = self.patterns.targets.size if self.patterns else len(tasks)

        evolving = any(task.evolves for task in tasks)
        on_data = "loss" if evolving or settings.link_cost else "accuracy_then_loss"
        usual = "accuracy" if fitness else on_data
        has_front = objectives is not None and len(objectives) > 1
        objectives = OBJECTIVES[settings.objective or usual] if objectives is None else objectives
        super().__init__(
            tasks, settings, shape, rows, frozen, objectives, descriptors, space, has_front
        )
        if "behavior" in self.descriptors and not has_data:
            raise InputError('without data, the fitness function must return its own "behavior"')
        self.loss = settings.loss or ("margin" if evolving else "balanced")
        self.trainer = self.descent(settings.gradient_steps) if settings.gradient_steps else None
        self.scoring, self.grading = self._scoring(fitness, objectives)
        self._data = None if fitness else [(task.inputs, task.targets) for task in tasks]
        self._seed = TRAINING

    def batch(self, individuals: Sequence[Any], spread: Spread | None = None) -> list[Scored]:
        """The fitness values of many individuals."""
        if self.trainer:
            work = [(individual, self._seed) for individual in individuals]
            return list((spread or map)(self._train_and_score, work))
        size = _SPREAD_PART if spread else len(individuals) or 1
        parts = [(individuals[i : i + size], self._seed) for i in range(0, len(individuals), size)]
        return list(chain.from_iterable((spread or map)(self._score_part, parts)))

    def measure(
        self, individuals: Sequence[Any], seed: int = TRAINING
    ) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """Scores and losses by task, and each further detail, with a row for each individual."""
        places, pending = [], []
        for part in self.decode(individuals):
            # JAX works on one batch in the background while the next is decoded.
            scores, losses, details = self.scoring(part.networks, seed)
            columns: dict[str, Any] = {"scores": scores, "losses": losses, **self._structure(part)}
            if "behavior" in self.descriptors and self.patterns:
                columns["behavior"] = self.patterns.behavior(part.networks)
            pending.append(columns | dict(details))
            places.append(part.members)
        order = np.argsort(np.concatenate(places))

        def joined(name: str) -> np.ndarray:
            parts = zip(pending, places, strict=True)
            return np.concatenate([np.asarray(one[name])[: len(own)] for one, own in parts])[order]

        further = {name: joined(name) for name in pending[0]}
        return further.pop("scores").astype(float), further.pop("losses").astype(float), further

    def model(self, individual: Any) -> TaskModel:
        """The network that an individual stands for, after any training."""
        return self.decode.model(self.trainer.trained(individual) if self.trainer else individual)

    def scores(self, individual: Any) -> dict[str, float]:
        """Each task's score, by the model that would be saved."""
        scores = self.scoring.of_model(self.model(individual))
        return self.grading.by_task(np.asarray(scores).tolist())

    def is_solved(self, individual: Any) -> bool:
        """Whether its evaluation solved every task, and its model does too."""
        solves, scored = self.grading.solves, self.details(individual)["scores"]
        return solves(scored) and solves(self.scores(individual).values())

    def describe(self, population: Sequence[Any]) -> dict[str, Any]:
        """The best individual's scores, and the population's sizes."""
        (best,) = selTruncation(population, 1)
        own = self.details(best)
        return {
            "accuracy": self.grading.by_task(np.nan_to_num(own["scores"]).tolist()),
            "solved": int(self.is_solved(best)),
            **self._sizes(population, best, own),
        }

    def descent(self, steps: int, **adam: float) -> Descent:
        if self.patterns is None or self.settings.encoding != "direct":
            raise InputError("gradient steps need the direct encoding, and tasks with data")
        assert isinstance(self.decode, Decoder)
        return Descent(self.decode, self.patterns, self.loss, steps, **adam)

    def register(self, toolbox: base.Toolbox) -> None:
        super().register(toolbox)
        if self.trainer:
            toolbox.register("clone", self.trainer.clone)
        if self.scoring.takes_seed:
            toolbox.register("redraw", self._redraw)

    def champion(self, toolbox: base.Toolbox) -> Champion:
        return Champion(self)

    def restart_rule(self) -> Callable[[Progress], bool]:
        return Stalled(self.settings.patience, self._standing)

    def reason_to_stop(self, progress: Progress) -> str | None:
        leaders = selTruncation(progress.population, 1)
        if self.settings.link_cost:
            patience = self.settings.patience or PRUNING_PATIENCE
            is_pruned = progress.gen >= progress.improved_at + patience
            leaders = [*(progress.halloffame or leaders)][:1] if is_pruned else []
        return "solved" if not self.has_front and any(map(self.is_solved, leaders)) else None

    def identify(self) -> Facts:
        """What a checkpoint must find unchanged. A fitness function's own data is not known."""
        data = self._data and digest([self._data, self._frozen_arrays()])
        return {**super().identify(), "data": data}

    def _redraw(self, generation: int) -> None:
        self._seed = training_seed(generation)

    def _standing(self, population: Sequence[Any]) -> float:
        """The best individual's sum of scores, or its other objective."""
        (best,) = selTruncation(population, 1)
        if self.objectives.measures[0] not in ("score", "closeness"):
            return best.fitness.wvalues[0]
        details = self.details(best)
        # Once all is solved, progress is in losing links.
        pruned = 1 / (1 + details["links"]) if self.grading.solves(details["scores"]) else 0
        return self.grading.sign * sum(details["scores"]) + pruned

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

    def _score(self, individuals: Sequence[Any], seed: int) -> list[Scored]:
        scores, losses, further = self.measure(individuals, seed)
        columns = {name: column.tolist() for name, column in further.items()}
        return self._scored(individuals, self.grading.details(scores, losses) | columns)

    # The seed travels with the work, since a cluster is sent the evaluator only once.
    def _score_part(self, work: tuple[Sequence[Any], int]) -> list[Scored]:
        return self._score(*work)

    def _train_and_score(self, work: tuple[Any, int]) -> Scored:
        assert self.trainer is not None
        individual, seed = work
        return self.trainer.evaluate(individual, partial(self._score, seed=seed))

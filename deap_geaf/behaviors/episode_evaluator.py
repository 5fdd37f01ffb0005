"""The fitness of an individual from episodes in its tasks' environments."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from deap import base

from deap_geaf.algorithms import Progress, seeded, selTruncation
from deap_geaf.algorithms.batching import Spread, thread_count
from deap_geaf.algorithms.content import digest
from deap_geaf.algorithms.identity import Facts
from deap_geaf.behaviors.assembly import SIZES, Assembly, MakeSpace
from deap_geaf.behaviors.defaults import as_modulated, completed, settings_for_episodes
from deap_geaf.behaviors.network import Weights
from deap_geaf.behaviors.restarts import Levelled
from deap_geaf.behaviors.settings import Settings
from deap_geaf.behaviors.task_model import TaskModel
from deap_geaf.behaviors.tasks import seeds
from deap_geaf.behaviors.tasks.playing import Arena
from deap_geaf.behaviors.tasks.returns import ReturnGrading, rescaled
from deap_geaf.behaviors.tasks.task import Task, check_together
from deap_geaf.behaviors.tournament import Tournament
from deap_geaf.control.environment import Played
from deap_geaf.control.interface import Interface
from deap_geaf.errors import InputError, check_range
from deap_geaf.fitness import Scored, details_of, has_failed
from deap_geaf.searching import Measure

_PROBES = 32
#: Up to 128 episodes run at a time, each with a copy of its network: 1 GB in all.
MAX_LINKS = 2**21


class _Scales(NamedTuple):
    interfaces: list[Interface]
    grading: ReturnGrading


class EpisodeEvaluator(Assembly):
    """A DEAP ``evaluate`` for tasks of episodes.

    Its details are ``scores``, each task's mean return; ``score``, the tasks' progress from a
    random network's return at 0 to the threshold at 1; and the numbers of ``hidden`` neurons,
    ``links`` and ``possible_links``. This package's algorithms draw new episodes for each
    generation, and DEAP's own keep the first ones.

    Args:
        tasks: From ``episode_tasks`` or ``Task.from_environment``.
        settings: By default ``CONTROL``, or ``DESCRIBED`` where tasks have descriptions.
        jobs: The cores to use; by default all. They change no result.
        shape: More inputs and outputs than the tasks need, as ``add_task`` may have.
        frozen: Modules whose logits are added to each network's.
        objectives: As for ``Evaluator``.
        descriptors: As for ``Evaluator``. A ``behavior`` is the mean of the last observations.
        space: Makes a ``Space``, in place of the encoding's.

    Example:
        >>> from deap_geaf.behaviors import episode_tasks, search
        >>> result = search(EpisodeEvaluator(episode_tasks(["CartPole-v1"])))
        >>> result.model.controller()([0.0, 0.0, 0.1, 1.0])  # the pole falls to the right
        1
    """

    measures = ("score", *SIZES)

    def __init__(
        self,
        tasks: Sequence[Task],
        settings: Settings | None = None,
        *,
        jobs: int | None = None,
        shape: tuple[int, int] = (1, 1),
        frozen: Sequence[Weights] = (),
        objectives: Mapping[Measure, float] | None = None,
        descriptors: Collection[str] = (),
        space: MakeSpace | None = None,
    ) -> None:
        check_together(tasks)
        settings = completed(settings or settings_for_episodes(tasks), tasks)
        tasks = as_modulated(tasks, settings)
        environments = [task.environment for task in tasks if task.environment]
        if len(environments) < len(tasks):
            raise InputError("each task needs an environment; for others, use Evaluator")
        if settings.gradient_steps or settings.loss or settings.objective not in (None, "accuracy"):
            raise InputError("episodes have returns, so they take no loss and no gradient steps")
        inputs = max(shape[0], *(one.interface.observations.neurons for one in environments))
        shape = inputs, max(shape[1], *(task.outputs for task in tasks))
        objectives = {"score": 1} if objectives is None else objectives
        has_front = len(objectives) > 1
        super().__init__(
            tasks, settings, shape, len(tasks), frozen, objectives, descriptors, space, has_front
        )
        links = self.decode.most_links or 0
        check_range("the links of a network that plays episodes", links, 0, MAX_LINKS)
        self.arena = Arena(environments, thread_count(jobs))
        #: For each task: the return that solves it, and its episodes for training and judging.
        self.thresholds = [
            next((t for t in (task.threshold, settings.threshold) if t is not None), one.threshold)
            for task, one in zip(tasks, environments, strict=True)
        ]
        self.training = [settings.episodes or one.effort.training for one in environments]
        self.judging = [one.effort.judging for one in environments]
        self.redraw(0)

    def redraw(self, generation: int) -> None:
        """Draw the episodes that all individuals play from now on."""
        self.generation = generation
        self._seeds = _ranges(seeds.training_seed(generation), self.training)

    @contextmanager
    def judging_from(self, first_seed: int) -> Iterator[None]:
        """Inside ``with``, individuals play many episodes from this seed on."""
        training, self._seeds = self._seeds, _ranges(first_seed, self.judging)
        try:
            yield
        finally:
            self._seeds = training

    def batch(self, individuals: Sequence[Any], spread: Spread | None = None) -> list[Scored]:
        """The fitness values of many individuals."""
        if not individuals:
            return []
        (interfaces, grading), results = self._scales, dict[int, Scored]()
        for part in self.decode(individuals):
            played = self.arena.play(part.networks, interfaces, self._seeds, spread)
            columns = grading.details(played)
            places, work = part.members.tolist(), sum(map(len, self._seeds))
            counts = [{"steps": steps, "work": work} for steps in columns.pop("steps")]
            columns |= {name: column.tolist() for name, column in self._structure(part).items()}
            if "behavior" in self.descriptors:
                columns["behavior"] = np.hstack([own.last.mean(axis=1) for own in played]).tolist()
            scored = self._scored([individuals[place] for place in places], columns, counts)
            results |= zip(places, scored, strict=True)
        return [results[place] for place in range(len(individuals))]

    def model(self, individual: Any) -> TaskModel:
        """The network that an individual stands for."""
        model = self.decode.model(individual)
        tasks = zip(model.tasks, self._scales.interfaces, strict=True)
        return replace(model, tasks=[replace(task, interface=own) for task, own in tasks])

    def scores(self, individual: Any) -> dict[str, float]:
        """Each task's mean return on episodes that had no part in the search."""
        with self.judging_from(seeds.UNSEEN):
            return self._by_task(self(individual).details["scores"])

    def random_returns(self) -> dict[str, float]:
        """Each task's return under a middling random network."""
        return self._by_task(self._scales.grading.floors.tolist())

    def solves(self, returns: Mapping[str, float]) -> bool:
        """Whether every task has a threshold, and reaches it."""
        return self._scales.grading.solves([*returns.values()])

    def describe(self, population: Sequence[Any]) -> dict[str, Any]:
        """The best individual's returns in this generation, and the population's sizes."""
        (best,) = selTruncation(population, 1)
        own = self.details(best)
        returns = {} if has_failed(best) else {"returns": self._by_task(own["scores"])}
        return returns | self._sizes(population, best, own)

    def register(self, toolbox: base.Toolbox) -> None:
        super().register(toolbox)
        toolbox.register("redraw", self.redraw)
        toolbox.register("dump_state", self._dump_scales)
        toolbox.register("load_state", self._load_scales)

    def champion(self, toolbox: base.Toolbox) -> Tournament:
        return Tournament(self, toolbox)

    def restart_rule(self) -> Callable[[Progress], bool]:
        return Levelled(self.settings.patience)

    def reason_to_stop(self, progress: Progress) -> str | None:
        """When the champion surely reaches every threshold.

        Where a task has none, a whole later start must also have failed to beat it.
        """
        record = details_of(progress.halloffame[0]) if progress.halloffame else {}
        if "crowned" not in record or not record["assured"]:
            return None
        if None not in self.thresholds:
            return "solved"
        later = [gen for gen in progress.restarted_at if gen > record["crowned"]]
        return "stagnation" if later[1:] else None

    def identify(self) -> Facts:
        """What a checkpoint must find unchanged. An environment's code is not known."""
        environments = [(one.name, repr(one.parameters)) for one in self.arena.environments]
        return {
            **super().identify(),
            "data": digest([environments, self._frozen_arrays()]),
            "thresholds": self.thresholds,
        }

    @cached_property
    def _scales(self) -> _Scales:
        """The same random networks play twice, since unscaled inputs may leave them idle."""
        with seeded(0):
            make = self.toolbox().individual
            networks = [part.networks for part in self.decode([make() for _ in range(_PROBES)])]
        environments = self.arena.environments
        interfaces = [one.interface for one in environments]
        episodes = _ranges(seeds.PROBE, [one.effort.training for one in environments])
        for _ in range(2):
            batches = [self.arena.play(batch, interfaces, episodes) for batch in networks]
            played = [Played.joined(parts, axis=0) for parts in zip(*batches, strict=True)]
            interfaces = rescaled(interfaces, played)
        grading = ReturnGrading.of(played, self.thresholds, self.settings.aggregation)
        return _Scales(interfaces, grading)

    def _dump_scales(self) -> dict[str, Any]:
        """The weights in a checkpoint fit these scales, which another probe might not find."""
        interfaces, grading = self._scales
        inputs = [(one.ranges.centre, one.ranges.spread) for one in interfaces]
        return {"inputs": inputs, "floors": grading.floors, "spans": grading.spans}

    def _load_scales(self, state: Mapping[str, Any]) -> None:
        pairs = zip(self.arena.environments, state["inputs"], strict=True)
        interfaces = [one.interface.scaled(*np.array(own, np.float32)) for one, own in pairs]
        floors, spans, thresholds = np.array(
            [state["floors"], state["spans"], self.thresholds], float
        )
        grading = ReturnGrading(floors, spans, thresholds, self.settings.aggregation)
        self._scales = _Scales(interfaces, grading)

    def _by_task(self, returns: Sequence[float]) -> dict[str, float]:
        return {task.name: own for task, own in zip(self.tasks, returns, strict=True)}


def _ranges(first: int, counts: Sequence[int]) -> list[np.ndarray]:
    return [np.arange(first, first + count) for count in counts]

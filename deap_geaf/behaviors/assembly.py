"""What every evaluator of behaviors shares: individuals, their networks, and objectives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from deap import base

from deap_geaf.algorithms import Progress, batched_map
from deap_geaf.algorithms.batching import Spread
from deap_geaf.algorithms.identity import Facts, facts_of_settings
from deap_geaf.behaviors.decoder import Decoder
from deap_geaf.behaviors.model import Model
from deap_geaf.behaviors.network import Weights
from deap_geaf.behaviors.settings import Settings
from deap_geaf.behaviors.spaces import DirectSpace, Space, SubstrateSpace
from deap_geaf.behaviors.spaces.task_genes import TaskGenome, body_of
from deap_geaf.behaviors.tasks.task import Task
from deap_geaf.behaviors.toolbox import make_toolbox
from deap_geaf.fitness import Details, Scored, details_of
from deap_geaf.searching import Delivery, Front, Measure, Objectives

MakeSpace = Callable[[Settings, int, int, int], Space]

_SPACES: Mapping[str, MakeSpace] = {"substrate": SubstrateSpace, "direct": DirectSpace}


class Assembly(ABC):
    """A space, the tasks' genes and objectives, put together. A subclass scores the networks."""

    seed = 0
    #: The details that an objective may name.
    measures: tuple[str, ...]

    def __init__(
        self,
        tasks: Sequence[Task],
        settings: Settings,
        shape: tuple[int, int],
        rows: int,
        frozen: Sequence[Weights],
        objectives: Mapping[Measure, float],
        space: MakeSpace | None,
        has_front: bool,
    ) -> None:
        settings.check_all_apply()
        self.tasks, self.settings, self.shape = list(tasks), settings, shape
        self.genome = TaskGenome(tasks, settings.grammar)
        self.encoding = (space or _SPACES[settings.encoding])(settings, *shape, len(tasks))
        self.decode = Decoder(self.encoding, self.genome, tuple(frozen), settings.modulation, rows)
        #: Whether the objectives are traded against each other, and not ranked in turn.
        self.has_front = has_front
        for name in ("speciation", "strategy", "parents", "plus", "patience") if has_front else ():
            settings.refuse_changed([name], "not for a front of several objectives")
        self.objectives = Objectives(objectives, self.measures)
        #: The fitness weights that individuals need.
        self.weights = self.objectives.weights

    def __call__(self, individual: Any) -> Scored:
        return self.batch([individual])[0]

    @abstractmethod
    def batch(self, individuals: Sequence[Any], spread: Spread | None = None) -> list[Scored]:
        """The fitness values of many individuals."""

    @abstractmethod
    def describe(self, population: Sequence[Any]) -> dict[str, Any]:
        """Fields for a generation's record."""

    @abstractmethod
    def champion(self, toolbox: base.Toolbox) -> Delivery[Model]:
        """How one winner is chosen and becomes a model."""

    @abstractmethod
    def restart_rule(self) -> Callable[[Progress], bool]:
        """A new rule that tells when to start again from a random population."""

    @abstractmethod
    def reason_to_stop(self, progress: Progress) -> str | None:
        """A stopping rule for when there is nothing left to gain."""

    def details(self, individual: Any) -> Details:
        """Those of its evaluation, which is repeated if its fitness has not kept them."""
        kept = details_of(individual)
        return kept if individual.fitness.valid and "scores" in kept else self(individual).details

    def register(self, toolbox: base.Toolbox) -> None:
        """Make this the toolbox's ``evaluate``, batched and described."""
        toolbox.register("evaluate", self)
        toolbox.register("map", batched_map)
        toolbox.register("describe", self.describe)

    def toolbox(self) -> base.Toolbox:
        return make_toolbox(self)

    def delivery(self, toolbox: base.Toolbox) -> Delivery[Model]:
        champion = self.champion(toolbox)
        return Front(champion, champion) if self.has_front else champion

    def identify(self) -> Facts:
        """What a checkpoint must find unchanged."""
        settings = self.settings.to_json()
        modulation = {
            f"modulation's {k}": v for k, v in settings.pop("modulation")._asdict().items()
        }
        return {
            "tasks": [(task.name, task.kind, task.nt, task.activation) for task in self.tasks],
            "descriptions": [task.description for task in self.tasks],
            "shape": self.shape,
            "objectives' measures": self.objectives.names,
            "user's code": self.objectives.has_functions,
            **facts_of_settings(settings | modulation),
        }

    def _frozen_arrays(self) -> list[np.ndarray]:
        return [np.asarray(array) for array in jax.tree.leaves(self.decode.frozen)]

    def _sizes(self, population: Sequence[Any], best: Any, own: Details) -> dict[str, Any]:
        """The record's fields on the population's networks and genomes."""
        everyone = [kept for kept in map(details_of, population) if "hidden" in kept] or [own]
        hidden = [details["hidden"] for details in everyone]
        return {
            "hidden": {"best": own["hidden"], "mean": sum(hidden) / len(hidden)},
            "substrates": {"empty": hidden.count(0), "cut": sum(d["cut"] for d in everyone)},
            **self.encoding.describe([*map(body_of, population)], body_of(best)),
        }

    def _scored(
        self,
        individuals: Sequence[Any],
        columns: Mapping[str, Sequence[Any]],
        counts: Sequence[Mapping[str, int] | None] | None = None,
    ) -> list[Scored]:
        """From a column of each detail to each individual's fitness values."""
        rows = zip(*columns.values(), strict=True)
        details = [dict(zip(columns, row)) for row in rows]  # noqa: B905 (the check is slow)
        counts = counts or [None] * len(details)
        return list(map(self.objectives, individuals, details, counts, strict=True))

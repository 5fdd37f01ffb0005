"""What every evaluator of behaviors shares: individuals, their networks, and objectives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from statistics import fmean
from typing import Any

import jax
import numpy as np
from deap import base

from deap_geaf.algorithms import Progress, batched_map
from deap_geaf.algorithms.batching import Spread
from deap_geaf.algorithms.identity import Facts, facts_of_settings
from deap_geaf.behaviors.decoder import Decoder, Part
from deap_geaf.behaviors.modularity import modularity
from deap_geaf.behaviors.network import Weights
from deap_geaf.behaviors.plain.decoder import PlainDecoder
from deap_geaf.behaviors.settings import Settings
from deap_geaf.behaviors.spaces import DirectSpace, Space, SubstrateSpace, WaveSpace
from deap_geaf.behaviors.spaces.task_genes import TaskGenome, body_of
from deap_geaf.behaviors.sparsity import WithLinkCost
from deap_geaf.behaviors.tasks.task import Task
from deap_geaf.behaviors.toolbox import make_toolbox
from deap_geaf.errors import InputError, check_choice
from deap_geaf.fitness import Details, Scored, details_of
from deap_geaf.searching import Delivery, Front, Measure, Objectives

MakeSpace = Callable[[Settings, int, int, int], Space]

#: The details of a network's structure that an objective may name.
SIZES = ("hidden", "links", "modularity")
#: The details that take time, and are left out unless they are asked for.
DESCRIPTORS = ("modularity", "behavior")

_SPACES: Mapping[str, MakeSpace] = {
    "substrate": SubstrateSpace,
    "waves": WaveSpace,
    "direct": DirectSpace,
}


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
        descriptors: Collection[str],
        space: MakeSpace | None,
        has_front: bool,
    ) -> None:
        settings.check_all_apply()
        self.tasks, self.settings, self.shape = list(tasks), settings, shape
        self.genome, self._frozen = TaskGenome(tasks, settings.grammar), tuple(frozen)
        self.decode = self._decoder(rows, space)
        self.encoding = self.decode.space
        #: Whether the objectives are traded against each other, and not ranked in turn.
        self.has_front = has_front
        unread = "speciation", "strategy", "parents", "plus", "patience", "link_cost"
        for name in unread if has_front else ():
            settings.refuse_changed([name], "not for a front of several objectives")
        self.objectives = self._objectives(objectives)
        #: The fitness weights that individuals need.
        self.weights = self.objectives.weights
        asked = [descriptors] if isinstance(descriptors, str) else descriptors
        for name in asked:
            check_choice("descriptor", name, (*DESCRIPTORS, "links", "hidden"))
        self.descriptors = {*DESCRIPTORS} & {*asked, *objectives}

    def __call__(self, individual: Any) -> Scored:
        return self.batch([individual])[0]

    @abstractmethod
    def batch(self, individuals: Sequence[Any], spread: Spread | None = None) -> list[Scored]:
        """The fitness values of many individuals."""

    @abstractmethod
    def describe(self, population: Sequence[Any]) -> dict[str, Any]:
        """Fields for a generation's record."""

    @abstractmethod
    def champion(self, toolbox: base.Toolbox) -> Delivery[Any]:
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
        return kept if individual.fitness.valid and "links" in kept else self(individual).details

    def portray(self, individual: Any) -> dict[str, Any]:
        """What MLflow's tables show of an individual. Nothing is evaluated for it."""
        kept = details_of(individual)
        row = {name: kept[name] for name in SIZES if name in kept}
        if len(scores := kept.get("scores", ())) == len(self.tasks):
            row |= {f"{task.name}: score": s for task, s in zip(self.tasks, scores, strict=True)}
        nt, expressions, choices = self.genome.read([individual])
        for t in self.genome.evolving:
            name = self.tasks[t].name
            row[f"{name}: activation"] = expressions[choices[0, t]].text
            row[f"{name}: modulators"] = " ".join(f"{level:.2f}" for level in nt[0, t])
        return row

    def datasets(self) -> list[tuple[str, Any, Any]]:
        """Each task's name, inputs and targets, for ``MLflowLogger.log_dataset``."""
        return [(task.name, task.inputs, task.targets) for task in self.tasks]

    def register(self, toolbox: base.Toolbox) -> None:
        """Make this the toolbox's ``evaluate``, batched and described."""
        toolbox.register("evaluate", self)
        toolbox.register("map", batched_map)
        toolbox.register("describe", self.describe)

    def toolbox(self) -> base.Toolbox:
        """The one that ``search`` uses unless given another."""
        return make_toolbox(self)

    def delivery(self, toolbox: base.Toolbox) -> Delivery[Any]:
        """The champion, and with several objectives the front."""
        champion = self.champion(toolbox)
        return Front(champion, champion) if self.has_front else champion

    def identify(self) -> Facts:
        """What a checkpoint must find unchanged."""
        settings = self.settings.to_json()
        settings.pop("modulation", None)
        modulation = {f"modulation's {k}": v for k, v in self.settings.modulation._asdict().items()}
        return {
            "tasks": [(task.name, task.kind, task.nt, task.activation) for task in self.tasks],
            "descriptions": [task.description for task in self.tasks],
            "shape": self.shape,
            "objectives' measures": self.objectives.names,
            "descriptors": sorted(self.descriptors),
            "user's code": self.objectives.has_functions,
            **facts_of_settings(settings | modulation),
        }

    def _frozen_arrays(self) -> list[np.ndarray]:
        return [np.asarray(array) for array in jax.tree.leaves(self._frozen)]

    def _decoder(self, rows: int, space: MakeSpace | None) -> Decoder | PlainDecoder:
        settings = self.settings
        if settings.encoding == "neat":
            if space or self._frozen:
                raise InputError("plain NEAT takes no other space, and no frozen modules")
            return PlainDecoder(settings, self.tasks, self.shape, rows)
        made = (space or _SPACES[settings.genome])(settings, *self.shape, len(self.tasks))
        return Decoder(made, self.genome, self._frozen, settings.modulation, rows)

    def _objectives(self, weights: Mapping[Measure, float]) -> Objectives:
        if not self.settings.link_cost:
            return Objectives(weights, self.measures)
        if not self.decode.most_links:
            raise InputError("a cost for links needs a substrate or plain NEAT")
        cost = self.settings.link_cost / self.decode.most_links
        return WithLinkCost(weights, self.measures, cost)

    def _structure(self, part: Part[Any]) -> dict[str, np.ndarray]:
        """The details that need no task."""
        if "modularity" not in self.descriptors:
            return dict(part.sizes)
        return {**part.sizes, "modularity": np.array([*map(modularity, part.networks.link_ends())])}

    def _sizes(self, population: Sequence[Any], best: Any, own: Details) -> dict[str, Any]:
        """The record's fields on the population's networks and genomes."""
        everyone = [kept for kept in map(details_of, population) if "links" in kept] or [own]
        columns = {name: [kept[name] for kept in everyone] for name in SIZES if name in own}
        empty, cut = columns["hidden"].count(0), sum([kept["cut"] for kept in everyone])
        return {
            **{name: {"best": own[name], "mean": fmean(all_)} for name, all_ in columns.items()},
            "substrates": {"empty": empty, "cut": cut},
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

"""From genomes to batches of plain networks, and from one genome to its model."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from deap_geaf import cppn
from deap_geaf.behaviors.decoder import Part, batch_size
from deap_geaf.behaviors.plain.model import PlainModel
from deap_geaf.behaviors.plain.networks import PlainNetworks, cues
from deap_geaf.behaviors.settings import Settings
from deap_geaf.behaviors.spaces.genomes import GenomeSpace
from deap_geaf.behaviors.tasks import Task
from deap_geaf.errors import InputError

#: For what ``Settings.neat`` leaves out, before ``cppn.Config``'s own defaults.
_USUAL = {
    "output_activation": "identity",
    "activation_default": "tanh",
    "activation_options": "tanh",
    "activation_mutate_rate": 0.0,
}
#: Population × the links of a new genome, each of which neat-python makes in Python.
MAX_LINKS = 2**22


class PlainDecoder:
    """The space of genomes that are networks, for some tasks."""

    def __init__(
        self, settings: Settings, tasks: Sequence[Task], shape: tuple[int, int], rows: int
    ) -> None:
        self._tasks, self._shape, self._cues = tasks, shape, cues(len(tasks))
        self._batch_size = batch_size(rows, shape[1])
        self._inputs = shape[0] + self._cues.shape[1]
        self._config = self._configured(settings)
        self.space = GenomeSpace(self._config, settings.nudges)
        #: Those of a new, fully connected genome.
        self.most_links = self._inputs * (self._config.num_outputs + self._config.num_hidden)
        if self.most_links * settings.population > MAX_LINKS:
            raise InputError(
                f"a population of {settings.population:,} × {self.most_links:,} links is more than "
                f"plain NEAT's limit of {MAX_LINKS:,}"
            )

    def __call__(self, individuals: Sequence[Any]) -> Iterator[Part[PlainNetworks]]:
        config, size = self._config, self._batch_size
        for start in range(0, len(individuals), size):
            genomes = individuals[start : start + size]
            programs = cppn.Programs.of(
                genomes, self._inputs, config.num_outputs, not config.feed_forward
            )
            networks = PlainNetworks(programs, self._cues, self._shape[1], size)
            sizes = networks.sizes | {"cut": np.zeros(len(genomes), bool)}
            yield Part(start + np.arange(len(genomes)), networks, sizes)

    def model(self, individual: cppn.CPPN) -> PlainModel:
        config, tasks = self._config, [task.on_outputs(self._shape[1]) for task in self._tasks]
        recurrent = not config.feed_forward
        return PlainModel(tasks, deepcopy(individual), self._shape, config.num_outputs, recurrent)

    def _configured(self, settings: Settings) -> cppn.Config:
        if settings.memory == "plastic":
            raise InputError("plain NEAT has no learning rule; its memory can be recurrent")
        needed = {"num_inputs": self._inputs, "num_outputs": self._shape[1]}
        memory = {"feed_forward": False} if settings.memory else {}
        config = cppn.Config(**{**_USUAL, **needed, **settings.neat, **memory})
        choices = [task.interface and task.interface.actions.choices for task in self._tasks]
        outputs = (1, 2) if {*choices} == {2} else (self._shape[1],)
        if config.num_inputs != self._inputs or config.num_outputs not in outputs:
            cued = ", one for each task among them," if self._cues.size else ""
            raise InputError(
                f"the config has {config.num_inputs} inputs and {config.num_outputs} outputs, but "
                f"the tasks need {self._inputs} inputs{cued} and {self._shape[1]} outputs"
            )
        return config

"""One genome that predicts, or acts, by task."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from deap_geaf.behaviors.archive import check_fit, task_from_json, task_to_json
from deap_geaf.behaviors.plain.networks import PlainNetworks, cues
from deap_geaf.behaviors.task_model import TaskModel
from deap_geaf.behaviors.tasks import Task
from deap_geaf.control.controller import Agent
from deap_geaf.control.interface import Interface
from deap_geaf.cppn import CPPN, Programs
from deap_geaf.data import Schema
from deap_geaf.errors import InputError
from deap_geaf.storage import Archive, StrPath, write_archive


@dataclass(repr=False, eq=False)
class PlainModel(TaskModel):
    """The winner of plain NEAT. ``genome.to_neat()`` hands it to neat-python."""

    tasks: Sequence[Task]
    genome: CPPN
    #: The inputs and outputs that the tasks need.
    shape: tuple[int, int]
    #: The genome's output nodes: as many, or one that chooses between two.
    output_nodes: int
    recurrent: bool
    #: The layout of the file that it was trained on, if any.
    schema: Schema | None = None

    @property
    def n_inputs(self) -> int:
        return self.shape[0]

    @property
    def hidden(self) -> int:
        return int(self.networks().sizes["hidden"][0])

    @property
    def links(self) -> int:
        return len(self._programs.links)

    @property
    def possible_links(self) -> int:
        return int(self.networks().sizes["possible_links"][0])

    @property
    def parameters(self) -> int:
        """The weights and biases that an output needs."""
        return self.links + len(self._programs.nodes)

    def link_ends(self) -> np.ndarray:
        return next(self.networks().link_ends())

    def networks(self, task: str | None = None) -> PlainNetworks:
        chosen = slice(None) if task is None else [self.tasks.index(self.task(task))]
        return PlainNetworks(self._programs, cues(len(self.tasks))[chosen], self.shape[1])

    def controller(self, task: str | None = None) -> Agent:
        return _Controller(self.networks(self.task(task).name), self._interface(task))

    def export(self, format: str, path: StrPath) -> None:
        """Refused: neat-python exports ``genome.to_neat()``."""
        raise InputError("plain NEAT has no export; model.genome.to_neat() is neat-python's genome")

    def save(self, path: StrPath) -> None:
        document = {
            "tasks": [*map(task_to_json, self.tasks)],
            "genome": self.genome.to_json(),
            "shape": self.shape,
            "output_nodes": self.output_nodes,
            "recurrent": self.recurrent,
            "schema": self.schema and asdict(self.schema),
        }
        write_archive(path, Archive("neat model", document, {}))

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        saved = archive.document
        tasks, genome = [*map(task_from_json, saved["tasks"])], CPPN.from_json(saved["genome"])
        (inputs, outputs), schema = saved["shape"], saved["schema"] and Schema(**saved["schema"])
        model = cls(
            tasks, genome, (inputs, outputs), saved["output_nodes"], saved["recurrent"], schema
        )
        check_fit(tasks, model.networks().inputs, outputs)  # which also compiles the genome
        return model

    @cached_property
    def _programs(self) -> Programs:
        inputs = self.n_inputs + cues(len(self.tasks)).shape[1]
        return Programs.of([self.genome], inputs, self.output_nodes, self.recurrent)


class _Controller(Agent):
    def __init__(self, networks: PlainNetworks, interface: Interface) -> None:
        self._networks, self.interface = networks, interface
        self.reset()

    def reset(self) -> None:
        self._memory = self._networks.programs.blank_memory(1)

    def _advance(self, inputs: np.ndarray) -> tuple[np.ndarray, Any]:
        memory = self._memory.copy()
        logits = self._networks.act(inputs[None, None], memory)
        return logits[0, 0, : self.interface.actions.neurons], memory

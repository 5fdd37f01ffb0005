"""An individual that carries, beside its network, each task's NT vector and activation."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from deap_geaf import ge
from deap_geaf.behaviors.network.interpreter import primitives_of
from deap_geaf.behaviors.tasks import Task
from deap_geaf.behaviors.tasks.families import check_evolvable, families_of
from deap_geaf.errors import InputError
from deap_geaf.expressions import Expression, parse
from deap_geaf.expressions.definitions import DEFINED
from deap_geaf.expressions.screening import as_activation, parse_examples
from deap_geaf.fitness import Fitness, clone, copy_attributes

_CODONS, _MAX_CODON, _ATTEMPTS = 12, 255, 200


class TaskGenes(NamedTuple):
    """One task's genes. Where the user has fixed a part, it is carried but not read."""

    nt: tuple[float, ...]
    codons: tuple[int, ...]


@dataclass
class Individual:
    """A ``body`` (a CPPN or a ``Vector``), and genes for each task."""

    body: Any
    genes: list[TaskGenes]
    fitness: Fitness

    @property
    def losses(self) -> Sequence[float]:
        """Each task's loss at the last evaluation, by which operators tell where work is needed."""
        losses = self.fitness.details.get("losses", ())
        return losses if math.isfinite(sum(losses)) else ()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Individual) and self.genes == other.genes and self.body == other.body
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        twin.body, twin.genes = clone(self.body, memo), self.genes[:]
        copy_attributes(self, twin, memo)
        return twin

    # DEAP's operators for sequences reach a body that is one.
    def __len__(self) -> int:
        return len(self.body)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int | slice) -> Any:
        return self.body[index]

    def __setitem__(self, index: int | slice, value: object) -> None:
        self.body[index] = value


def body_of(individual: Any) -> Any:
    """The network's genome. Where no task evolves, that is the individual itself."""
    return getattr(individual, "body", individual)


class TaskGenome:
    """Makes, changes and reads the genes of some tasks."""

    def __init__(self, tasks: Sequence[Task], grammar: str) -> None:
        self.tasks, self.grammar = tasks, ge.Grammar(grammar)
        #: The tasks of which something evolves.
        self.evolving = [t for t, task in enumerate(tasks) if task.evolves]
        self._families = families_of(tasks)
        for family in self._families:
            check_evolvable(family, tasks)
        self._definitions = DEFINED  # so that they go along to a worker
        known = [parse(task.activation) for task in tasks if task.activation]
        if len(known) < len(tasks):
            known += parse_examples(self.grammar.examples())
        self.primitives = primitives_of(known)

    def initial(self) -> TaskGenes:
        for _ in range(_ATTEMPTS):
            codons = tuple(ge.initRandom(list, _CODONS, _MAX_CODON))
            if self._express(codons):
                return TaskGenes((*_levels(), random.getrandbits(1)), codons)
        raise InputError(f"the grammar wrote no finite activation in {_ATTEMPTS} attempts")

    def plain(self) -> TaskGenes:
        """The grammar's first activation, and levels of either sign, which part tasks sooner."""
        first, levels = (0,) * _CODONS, [random.gauss() for _ in range(3)]
        return TaskGenes((*levels, 1), first if self._express(first) else self.initial().codons)

    def mutated(self, genes: TaskGenes, task: int) -> TaskGenes:
        """Change the activation, flip the polarity, redraw the levels, or nudge them."""
        draw, (*levels, polarity) = random.random(), genes.nt
        if not self.tasks[task].activation and (draw < 0.15 or self.tasks[task].nt is not None):
            codons = tuple(ge.mutOneCodon([*genes.codons], _MAX_CODON, self.grammar)[0])
            return genes._replace(codons=codons) if self._express(codons) else genes
        if draw > 0.75:
            return TaskGenes((*_levels(), random.getrandbits(1)), genes.codons)
        if draw > 0.7:
            return TaskGenes((*levels, 1 - polarity), genes.codons)
        step = 10 ** random.uniform(-2.5, -0.5)
        nudged = [min(max(random.gauss(level, step), 0.0), 1.0) for level in levels]
        return TaskGenes((*nudged, polarity), genes.codons)

    def writer_of(self, task: int) -> int:
        """The task whose codons write this one's activation: the first of its family, or itself."""
        return next((one.members[0] for one in self._families if task in one.members), task)

    def read(self, individuals: Sequence[Any]) -> tuple[np.ndarray, list[Expression], np.ndarray]:
        """NT vectors (P, T, 4), the distinct activations, and which of them each (P, T) has."""
        shape = len(individuals), len(self.tasks)
        if self.evolving and not all(isinstance(one, Individual) for one in individuals):
            name = self.tasks[self.evolving[0]].name
            raise InputError(
                f"task {name!r} evolves, so individuals need genes for it; see make_toolbox"
            )
        nt, choices = np.empty((*shape, 4), np.float32), np.empty(shape, np.int32)
        places: dict[Any, int] = {}
        for t, task in enumerate(self.tasks):
            nt[:, t] = [one.genes[t].nt for one in individuals] if task.nt is None else task.nt
            if task.activation:
                fixed = parse(task.activation, definitions=self._definitions)
                choices[:, t] = places.setdefault(fixed, len(places))
            else:
                codons = [one.genes[t].codons for one in individuals]
                found = {
                    c: places.setdefault(self._express(c), len(places))
                    for c in dict.fromkeys(codons)
                }
                choices[:, t] = [found[c] for c in codons]
        for family in self._families:
            choices[:, family.members] = choices[:, family.members[:1]]
            if self.tasks[family.members[0]].nt is None:
                nt[:, family.members] = family.fitted(nt, family.descriptions)
        return nt, [expression or _UNDEFINED for expression in places], choices

    def _express(self, codons: tuple[int, ...]) -> Expression | None:
        return as_activation(_phenotype(self.grammar, codons), definitions=self._definitions)


_UNDEFINED = parse("0 / 0")


def _levels() -> list[float]:
    return [random.random() for _ in range(3)]


@lru_cache(maxsize=2**16)
def _phenotype(grammar: ge.Grammar, codons: tuple[int, ...]) -> str | None:
    return grammar.phenotype(codons, max_wraps=2)

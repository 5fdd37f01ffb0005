"""Individuals in a checkpoint, and an earlier run's individuals in a new one."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from deap import base

from deap_geaf.algorithms.catalogue import Catalogue, Unsavable
from deap_geaf.algorithms.decoding import Decoder
from deap_geaf.algorithms.encoding import Encoder, attributes_of
from deap_geaf.errors import InputError
from deap_geaf.storage import to_plain


class IndividualStore:
    """Turns individuals into JSON data and back, with their attributes and their fitness's.

    Args:
        toolbox: Its ``dump_individual`` and ``load_individual`` are used if it has them.
        examples: New individuals, whose classes are those that saved ones may have.
    """

    def __init__(self, toolbox: base.Toolbox, examples: Sequence[Any]) -> None:
        self._toolbox, self.catalogue = toolbox, Catalogue(toolbox)
        self._has_hooks = hasattr(toolbox, "dump_individual")
        #: The attributes that the hooks bring back. An operator may have added others.
        self._restored: set[str] | None = None
        if self._has_hooks and not hasattr(toolbox, "load_individual"):
            raise InputError("the toolbox has dump_individual, so it needs load_individual too")
        with self.catalogue.learning():
            saved = self.dump(examples)
        with _refusing():  # now, and not when there is work to lose
            self.load(json.loads(json.dumps(saved[:1], default=to_plain)))

    def dump(self, individuals: Iterable[Any]) -> list[Any]:
        """An entry for each individual, or the place of its first entry if it has one already.

        Selection repeats individuals, and what it then writes on one, it writes on its repeats.
        """
        encoder, entries = Encoder(self.catalogue), list[Any]()
        places: dict[int, int] = {}
        with _refusing():
            for place, individual in enumerate(individuals):
                first = places.setdefault(id(individual), place)
                entries.append(self._entry(individual, encoder) if first == place else first)
        return entries

    def load(self, entries: Iterable[Any]) -> list[Any]:
        """The individuals that ``dump`` was given."""
        decoder, individuals = Decoder(self.catalogue), list[Any]()
        for entry in entries:
            if isinstance(entry, int):
                individual = individuals[entry]
            elif "whole" in entry:
                individual = decoder.decode(entry["whole"])
            elif self._has_hooks:
                individual = self._toolbox.load_individual(entry["dumped"])
                vars(individual.fitness).update(decoder.decode(entry["fitness"]))
                for name, value in entry["attributes"].items():
                    setattr(individual, name, Decoder(self.catalogue).decode(value))
            else:
                raise InputError("the checkpoint needs the toolbox's load_individual")
            individuals.append(individual)
        return individuals

    def _entry(self, individual: Any, encoder: Encoder) -> dict[str, Any]:
        if not self._has_hooks:
            return {"whole": encoder.encode(individual)}
        dumped, attributes = self._toolbox.dump_individual(individual), {}
        if self._restored is None:
            loaded = self._toolbox.load_individual(json.loads(json.dumps(dumped, default=to_plain)))
            self._restored = {*attributes_of(loaded)}
        for name in getattr(individual, "__dict__", {}).keys() - self._restored:
            with suppress(Unsavable):  # which is what the hooks are there to leave out
                attributes[name] = Encoder(self.catalogue).encode(getattr(individual, name))
        fitness = encoder.encode(vars(individual.fitness))
        return {"dumped": dumped, "fitness": fitness, "attributes": attributes}


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (TypeError, RecursionError) as error:
        raise InputError(
            f"these individuals cannot be saved: {error}; register a dump_individual that "
            "returns JSON data, and a load_individual that takes it"
        ) from error


def new_population(toolbox: base.Toolbox, n: int) -> list[Any]:
    """``n`` of whichever ``individual`` the toolbox has by now."""
    return [toolbox.individual() for _ in range(n)]


def start_from(toolbox: base.Toolbox, individuals: Iterable[Any]) -> None:
    """Make ``toolbox.population()`` begin with copies of these, which are then evaluated anew."""
    usual, earlier = toolbox.population, list(individuals)

    def population(*arguments: Any, **options: Any) -> list[Any]:
        fresh = usual(*arguments, **options)
        for place, individual in enumerate(earlier[: len(fresh)]):
            copy = toolbox.clone(individual)
            copy.fitness = fresh[place].fitness  # empty, and with the new objectives
            fresh[place] = copy
        return fresh

    toolbox.register("population", population)

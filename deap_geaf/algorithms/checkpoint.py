"""Saving a run between generations, and going on exactly where it was."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from deap import base, tools

from deap_geaf.algorithms.catalogue import Unsavable
from deap_geaf.algorithms.decoding import Decoder
from deap_geaf.algorithms.encoding import Encoder
from deap_geaf.algorithms.identity import (
    Facts,
    check_facts,
    check_unchanged,
    check_witnesses,
    facts_of,
)
from deap_geaf.algorithms.individuals import IndividualStore
from deap_geaf.algorithms.migration import upgrade_checkpoint
from deap_geaf.algorithms.progress import Progress, logbook_of
from deap_geaf.errors import InputError
from deap_geaf.fitness import has_failed
from deap_geaf.seeding import preserving_random, random_states, set_random_states
from deap_geaf.storage import Archive, StrPath, read_archive, write_archive

_KIND = "checkpoint"
_WITNESSES = 4


class SavedRun(NamedTuple):
    """What a checkpoint holds of its last generation. The hall of fame has the best first."""

    population: list[Any]
    halloffame: list[Any]
    logbook: tools.Logbook


class Checkpoint:
    """A file that an algorithm saves to, and resumes from if it exists.

    It holds the population, the hall of fame, the logbook, and the states of ``random`` and of
    NumPy's global generator. DEAP's kinds of individual are saved as they are. For others the
    toolbox registers ``dump_individual(individual)``, which returns JSON data, and
    ``load_individual(data)``. Caches and counters join in through ``dump_state()`` and
    ``load_state(data)``. A run with other data, seeds, settings, objectives or algorithm is
    refused.

    Args:
        path: The file.
        every: Seconds between saves. The first and the last generation are always saved.
        identity: More JSON data that must be the same on resuming. With ``data`` in it, such as a
            table's fingerprint, no individual is evaluated again to see if the data changed.
    """

    def __init__(
        self, path: StrPath, every: float = 3.0, identity: Mapping[str, Any] | None = None
    ) -> None:
        self.path, self.every = Path(path), every
        self.identity = identity or {}

    def read(self, toolbox: base.Toolbox, example: Any = None) -> SavedRun:
        """Open the file without resuming it.

        Args:
            toolbox: A toolbox for the same kind of individual; its data may be other.
            example: Any individual of that kind; by default ``toolbox.individual()``.
        """
        if example is None and hasattr(toolbox, "individual"):
            with preserving_random():
                example = toolbox.individual()
        examples = [] if example is None else [example]
        store = IndividualStore(toolbox, examples)
        document = upgrade_checkpoint(read_archive(self.path, _KIND), toolbox, store, examples)
        logbook = logbook_of(Decoder(store.catalogue).decode(document["history"]))
        population, best = store.load(document["population"]), store.load(document["halloffame"])
        return SavedRun(population, best, logbook)


class Saver:
    """One run's use of a ``Checkpoint``. Make it before the run draws or evaluates anything."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        progress: Progress,
        toolbox: base.Toolbox,
        stateful: Mapping[str, object],
        algorithm: Facts,
    ) -> None:
        self._checkpoint, self._progress, self._toolbox = checkpoint, progress, toolbox
        self._owners = {"toolbox": toolbox, **stateful}
        self._facts = {**facts_of(progress.population, toolbox), **algorithm}
        self._store = IndividualStore(toolbox, progress.population)
        # Each with a copy, since evaluation may repair or improve an individual.
        new = [individual for individual in progress.population if not individual.fitness.valid]
        self._first = [(individual, toolbox.clone(individual)) for individual in new]
        #: A few of those copies with the fitness that they got, by which other data shows.
        self._witnesses: list[Any] | None = None
        self._next_save = 0.0

    @property
    def due(self) -> bool:
        """Whether it is time to save again."""
        return time.monotonic() >= self._next_save

    def save(self) -> None:
        """Write the run as it stands."""
        started, progress, store = time.monotonic(), self._progress, self._store
        if self._witnesses is None:
            for individual, copy in self._first:
                copy.fitness.wvalues = individual.fitness.wvalues
            self._witnesses = store.dump(_spread_out([copy for _, copy in self._first]))
        try:
            history = Encoder(store.catalogue).encode(progress.history)
        except Unsavable as error:
            raise InputError(f"the logbook cannot be saved: {error}") from error
        document = {
            "identity": self._checkpoint.identity,
            "facts": self._facts,
            "witnesses": self._witnesses,
            "population": store.dump(progress.population),
            "halloffame": store.dump(progress.halloffame or ()),
            "history": history,
            "counts": progress.counts,
            "best": progress.best,
            "improved_at": progress.improved_at,
            "random": random_states(),
            "selection": Encoder(store.catalogue).encode(self._selection_memory()),
            "states": {name: getattr(o, "dump_state", dict)() for name, o in self._owners.items()},
        }
        path, every = self._checkpoint.path, self._checkpoint.every
        path.parent.mkdir(parents=True, exist_ok=True)
        write_archive(path, Archive(_KIND, document, {}))
        # However large the state grows, saving takes at most a twentieth of the run.
        cost = time.monotonic() - started
        self._next_save = time.monotonic() + (every and max(every, 20 * cost))

    def restore(self) -> None:
        """Put the saved run, if there is one, in the place of a new one."""
        path, progress, store = self._checkpoint.path, self._progress, self._store
        if not path.exists():
            return
        archive = read_archive(path, _KIND)
        document = upgrade_checkpoint(archive, self._toolbox, store, progress.population)
        self._check_same_run(document)
        # A run is known by how it began, whatever is known of the call that continues it.
        self._facts, self._witnesses = self._facts | document["facts"], document["witnesses"]

        progress.population[:] = store.load(document["population"])
        if progress.halloffame is not None:
            progress.halloffame.clear()
            for individual in reversed(store.load(document["halloffame"])):
                progress.halloffame.insert(individual)  # it goes before its equals
        for record in Decoder(store.catalogue).decode(document["history"]):
            progress.add(record)
        progress.counts.update(document["counts"])
        progress.best, progress.improved_at = tuple(document["best"]), document["improved_at"]
        self._selection_memory().update(Decoder(store.catalogue).decode(document["selection"]))
        for name, owner in self._owners.items():
            if hasattr(owner, "load_state"):
                owner.load_state(document["states"][name])
        set_random_states(document["random"])

    def _check_same_run(self, document: Mapping[str, Any]) -> None:
        path, identity = self._checkpoint.path, self._checkpoint.identity
        check_unchanged(path, document["identity"], identity)
        check_facts(path, document["facts"], self._facts)
        known = self._facts.keys() & document["facts"].keys()
        # Facts cannot show what a function of the user's computes.
        if "data" not in identity and ("data" not in known or self._facts.get("user's code")):
            check_witnesses(path, partial(self._store.load, document["witnesses"]), self._toolbox)

    def _selection_memory(self) -> dict[str, Any]:
        """The attributes of DEAP's one selection that remembers earlier generations."""
        select = getattr(self._toolbox, "select", None)
        select = getattr(select, "func", select)
        return vars(select) if isinstance(select, tools.selNSGA3WithMemory) else {}


def _spread_out(individuals: Sequence[Any]) -> list[Any]:
    """A few individuals, from the best to the worst that has not failed."""
    sound = [one for one in individuals if one.fitness.valid and not has_failed(one)]
    ranked = tools.selBest(sound, len(sound))
    return ranked[:: max(len(ranked) // _WITNESSES, 1)][:_WITNESSES]

"""Saving a run between generations, and going on exactly where it was."""

import json
import random
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from deap_geaf.algorithms.progress import Progress
from deap_geaf.errors import InputError
from deap_geaf.storage import Archive, StrPath, read_archive, to_plain, write_archive

_KIND = "checkpoint"


class Checkpoint:
    """A file that an algorithm saves to, and resumes from if it exists.

    It holds the population, the hall of fame, the logbook and the state of ``random``. Sequences
    of numbers or strings are saved as they are. For other individuals the toolbox registers
    ``dump_individual(individual)``, which returns JSON data, and ``load_individual(data)``.
    Caches and counters join in through ``dump_state()`` and ``load_state(data)``.

    Args:
        path: The file.
        every: Seconds between saves. The first and the last generation are always saved.
        identity: JSON data that must be the same on resuming, such as the data's fingerprint.
    """

    def __init__(
        self, path: StrPath, every: float = 3.0, identity: Mapping[str, Any] | None = None
    ) -> None:
        self.path, self.every = Path(path), every
        self.identity = identity or {}
        self._next_save = 0.0

    @property
    def due(self) -> bool:
        """Whether it is time to save again."""
        return time.monotonic() >= self._next_save

    def save(self, progress: Progress, toolbox: Any, step: Any) -> None:
        """Write the run as it stands."""
        started = time.monotonic()
        dump = getattr(toolbox, "dump_individual", list)
        groups = {"population": progress.population, "halloffame": progress.halloffame or ()}
        document: dict[str, Any] = {
            name: [(dump(individual), individual.fitness.wvalues) for individual in group]
            for name, group in groups.items()
        }
        document |= {
            "identity": self.identity,
            "history": progress.history,
            "best": progress.best,
            "improved_at": progress.improved_at,
            "random": random.getstate(),
            "states": [getattr(owner, "dump_state", dict)() for owner in (toolbox, step)],
        }
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_archive(self.path, Archive(_KIND, document, {}))
        # However large the state grows, saving takes at most a twentieth of the run.
        cost = time.monotonic() - started
        self._next_save = time.monotonic() + (self.every and max(self.every, 20 * cost))

    def restore(self, progress: Progress, toolbox: Any, step: Any) -> None:
        """Put the saved run, if there is one, in the place of a new one."""
        if not self.path.exists():
            return
        document = read_archive(self.path, _KIND).document
        check_unchanged(self.path, document["identity"], self.identity)
        refill = partial(_refill, toolbox, progress.population[0])

        def load(data: Any, wvalues: list[float]) -> Any:
            individual = getattr(toolbox, "load_individual", refill)(data)
            individual.fitness.wvalues = tuple(wvalues)
            return individual

        progress.population[:] = [load(*entry) for entry in document["population"]]
        if progress.halloffame is not None:
            progress.halloffame.clear()
            for entry in reversed(document["halloffame"]):  # an insert goes before its equals
                progress.halloffame.insert(load(*entry))
        for record in document["history"]:
            progress.add(record)
        progress.best, progress.improved_at = tuple(document["best"]), document["improved_at"]
        for owner, state in zip((toolbox, step), document["states"], strict=True):
            if hasattr(owner, "load_state"):
                owner.load_state(state)
        version, words, gauss = document["random"]
        random.setstate((version, tuple(words), gauss))


def check_unchanged(run: Path, saved: Mapping[str, Any], present: Mapping[str, Any]) -> None:
    """Refuse to resume a run whose identity, once read back from JSON, is another now."""
    present = json.loads(json.dumps(present, default=to_plain))
    if changed := [name for name in {**saved, **present} if saved.get(name) != present.get(name)]:
        raise InputError(f"cannot resume {run}: the {' and '.join(changed)} changed")


def _refill(toolbox: Any, template: Any, values: list[Any]) -> Any:
    individual = toolbox.clone(template)
    if hasattr(individual, "extend"):  # a list or an array.array, whose length may change
        del individual[:]
        individual.extend(values)
    else:
        individual[:] = values
    return individual

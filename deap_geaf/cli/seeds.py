"""One seed of the behaviors command, which may run in another process or on another machine."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any

from deap import tools

from deap_geaf import behaviors
from deap_geaf.algorithms import Checkpoint, DaskMap, Interruption, records_of
from deap_geaf.algorithms.loop import Callback
from deap_geaf.algorithms.progress import append_record
from deap_geaf.loading import MODEL_FILE, load
from deap_geaf.storage import Archive, read_archive, write_archive

_OUTCOME = "outcome.npz"


@dataclass(frozen=True)
class SeedOutcome:
    model: behaviors.Model
    history: list[dict[str, Any]]
    scores: dict[str, float]
    stopped_by: str

    @property
    def solved(self) -> bool:
        return self.stopped_by == "solved"

    @property
    def merit(self) -> tuple[float, ...]:
        """Solved, then accurate, then early."""
        return self.solved, sum(self.scores.values()), -len(self.history)

    @property
    def logbook(self) -> tools.Logbook:
        logbook = tools.Logbook()
        for record in self.history:
            append_record(logbook, record)
        return logbook


@dataclass(frozen=True)
class Seed:
    tasks: list[behaviors.Task]
    settings: behaviors.Settings
    seed: int
    time_limit: float | None
    folder: Path | None

    def run(
        self,
        callbacks: Iterable[Callback],
        interruption: Interruption,
        cluster: DaskMap | None = None,
    ) -> SeedOutcome:
        evaluator = behaviors.Evaluator(self.tasks, self.settings)
        toolbox = behaviors.make_toolbox(evaluator)
        if cluster:
            toolbox.register("map", cluster)
        result = behaviors.search(
            evaluator,
            toolbox,
            seed=self.seed,
            time_limit=self.time_limit,
            callbacks=callbacks,
            stop=[interruption],
            checkpoint=Checkpoint(self.folder / "checkpoint.npz") if self.folder else None,
        )
        logbook = result.logbook
        return SeedOutcome(result.model, records_of(logbook), result.scores, logbook.stopped_by)

    def keep(self, outcome: SeedOutcome) -> None:
        """Save the model, then the record that lets a resumed command skip this seed."""
        assert self.folder is not None
        self.folder.mkdir(exist_ok=True)
        outcome.model.save(self.folder / MODEL_FILE)
        parts = [outcome.history, outcome.scores, outcome.stopped_by]
        write_archive(
            self.folder / _OUTCOME, Archive("outcome", {"parts": parts, "budget": self._budget}, {})
        )

    def finished(self) -> SeedOutcome | None:
        """The kept outcome, unless the seed was interrupted or now has more to spend."""
        if self.folder is None or not (self.folder / _OUTCOME).exists():
            return None
        saved = read_archive(self.folder / _OUTCOME, "outcome").document
        outcome = SeedOutcome(load(self.folder), *saved["parts"])
        spent = saved["budget"] == self._budget and outcome.stopped_by != "signal"
        return outcome if outcome.solved or spent else None

    @property
    def _budget(self) -> list[Any]:
        return [self.settings.generations, self.time_limit]


def run_seed(seed: Seed) -> tuple[int, SeedOutcome]:
    """Run a seed without a display. A signal ends it after its present generation."""
    interruption = Interruption(forward=True)
    with interruption if current_thread() is main_thread() else nullcontext():
        return seed.seed, seed.run((), interruption)

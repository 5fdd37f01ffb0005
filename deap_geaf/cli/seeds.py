"""The behaviors command's trial: one seed, which may run in any process or on any machine."""

import base64
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from threading import current_thread, main_thread

from deap_geaf import behaviors
from deap_geaf.algorithms import Checkpoint, DaskMap, Interruption, Stop, records_of
from deap_geaf.algorithms.loop import Callback
from deap_geaf.behaviors.assembly import Assembly
from deap_geaf.loading import MODEL_FILE, load
from deap_geaf.studies import Outcome
from deap_geaf.studies.trials import Evolve, outcome_of


@dataclass(frozen=True)
class SeedTrial(Evolve):
    """Its outcome has the whole history, and the model's file, since workers share no folder."""

    time_limit: float | None
    target: float | None
    #: Where each seed has its checkpoint, if the folder can be reached.
    directory: Path | None

    def __call__(self, seed: int) -> Outcome:
        """Run without a display. A signal ends the seed after its present generation."""
        folder = folder_of(self.directory, seed) if self.directory else None
        interruption = Interruption(forward=True)
        with interruption if current_thread() is main_thread() else nullcontext():
            return self.run(seed, folder, interruption)

    def run(
        self,
        seed: int,
        folder: Path | None,
        interruption: Interruption,
        callbacks: Iterable[Callback] = (),
        cluster: DaskMap | None = None,
        evaluator: Assembly | None = None,
    ) -> Outcome:
        evaluator = evaluator or self.evaluator(seed)
        toolbox = evaluator.toolbox()
        if cluster:
            toolbox.register("map", cluster)
        result = behaviors.search(
            evaluator,
            toolbox,
            seed=seed,
            time_limit=self.time_limit,
            callbacks=callbacks,
            stop=[Stop(target=self.target), interruption],
            checkpoint=Checkpoint(folder / "checkpoint.npz") if folder else None,
        )
        with tempfile.TemporaryDirectory() as scratch:
            result.model.save(path := Path(scratch, MODEL_FILE))
            model = base64.b64encode(path.read_bytes()).decode()
        return outcome_of(result) | {"history": records_of(result.logbook), "model": model}


def folder_of(directory: Path, seed: int) -> Path:
    return directory / f"seed-{seed}"


def model_of(outcome: Outcome) -> behaviors.Model:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, MODEL_FILE).write_bytes(base64.b64decode(outcome["model"]))
        return load(scratch)

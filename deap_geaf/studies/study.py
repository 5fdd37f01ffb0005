"""A study: named conditions, each tried with the same seeds."""

import json
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib

from deap_geaf.algorithms import DaskMap, map_in_processes
from deap_geaf.errors import InputError
from deap_geaf.expressions import with_definitions
from deap_geaf.storage import StrPath, replacing, to_plain
from deap_geaf.tracking import MLflowLogger

#: JSON data. A ``history`` item, if any, is a list of records that are logged as generations.
#: An outcome whose ``stopped_by`` is ``signal`` is unfinished, and is not kept.
Outcome = dict[str, Any]
#: From a seed to its outcome. It must pickle, as a module's function or a ``partial`` of one does.
Trial = Callable[[int], Outcome]
#: Each condition's outcomes, in the order of the seeds.
Results = dict[str, list[Outcome]]


@dataclass(frozen=True)
class Study:
    """Conditions × seeds.

    Attributes:
        name: Names the MLflow run.
        conditions: A trial for each name.
        seeds: The seeds of every condition, so that comparisons are paired.

    Example:
        >>> from deap_geaf import behaviors
        >>> from deap_geaf.studies.trials import Evolve
        >>> trial = Evolve(behaviors.boolean_tasks("xor,and"), behaviors.Settings())
        >>> results = Study("gates", {"default": trial}, seeds=range(2)).run("study", jobs=1)
        >>> [outcome["solved"] for outcome in results["default"]]
        [True, True]
    """

    name: str
    conditions: Mapping[str, Trial]
    seeds: Sequence[int] = range(30)

    def run(
        self,
        directory: StrPath,
        *,
        jobs: int | None = None,
        cluster: DaskMap | None = None,
        logger: MLflowLogger | None = None,
        progress: Callable[[int, str], object] = lambda done, condition: None,
    ) -> Results:
        """Run the trials that ``directory`` does not hold yet.

        An outcome is filed under its trial's content and its seed. So a changed condition runs
        anew, and equal ones run once, also across studies. The code of a function is not content.

        Args:
            directory: Where each outcome is saved as it arrives.
            jobs: Processes; None for all cores.
            cluster: Run on Dask instead.
            logger: An open logger. The study, its conditions and their seeds nest in its run.
            progress: Called with the number of outcomes at hand, and the last one's condition.
        """
        arrived: dict[str, dict[int, Outcome]] = {name: {} for name in self.conditions}
        results: Results = {name: [] for name in self.conditions}
        outcomes = self.outcomes(directory, jobs, cluster)
        with closing(outcomes), logger.child(self.name) if logger else nullcontext() as own_logger:
            for done, (name, seed, outcome) in enumerate(outcomes, 1):
                arrived[name][seed] = outcome
                progress(done, name)
                if len(arrived[name]) == len(set(self.seeds)):
                    results[name] = [arrived[name][seed] for seed in self.seeds]
                    if own_logger:
                        self._log(own_logger, name, results[name])
        return results

    def outcomes(
        self, directory: StrPath, jobs: int | None = None, cluster: DaskMap | None = None
    ) -> Generator[tuple[str, int, Outcome]]:
        """Each condition, seed and outcome of ``run``: those kept, then the rest as they arrive."""
        folder = Path(directory)
        folder.mkdir(parents=True, exist_ok=True)
        owners: dict[str, list[tuple[str, int]]] = {}
        work = {}
        for name, trial in self.conditions.items():
            trial = with_definitions(trial)  # for the workers, and as part of the content
            content = joblib.hash(trial)
            for seed in dict.fromkeys(self.seeds):
                filename = f"{content}-{seed}.json"
                if (folder / filename).exists():
                    yield name, seed, _read(folder / filename)
                else:
                    owners.setdefault(filename, []).append((name, seed))
                    work[filename] = filename, trial, seed
        items = list(work.values())
        arrivals = cluster.each(_try, items) if cluster else map_in_processes(_try, items, jobs)
        with closing(arrivals):
            for filename, text in arrivals:
                if json.loads(text).get("stopped_by") != "signal":
                    with replacing(folder / filename) as file:
                        file.write(text.encode())
                for name, seed in owners[filename]:
                    yield name, seed, json.loads(text)

    def _log(self, logger: MLflowLogger, name: str, outcomes: list[Outcome]) -> None:
        with logger.child(name) as condition:
            for seed, outcome in zip(self.seeds, outcomes, strict=True):
                with condition.child(f"seed {seed}", {"condition": name, "seed": seed}) as run:
                    for gen, record in enumerate(outcome.get("history", ())):
                        run.log_record({"gen": gen, **record})
                    run.log_metrics({"final": {k: v for k, v in outcome.items() if k != "history"}})
            numeric = [
                key
                for key in outcomes[0]
                if all(isinstance(o.get(key), int | float) for o in outcomes)
            ]
            means = {
                key: sum(outcome[key] for outcome in outcomes) / len(outcomes) for key in numeric
            }
            condition.log_metrics({"mean": means})


def _try(work: tuple[str, Trial, int]) -> tuple[str, str]:
    filename, trial, seed = work
    return filename, json.dumps(trial(seed), default=to_plain)


def _read(path: Path) -> Outcome:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise InputError(f"{path} is damaged; delete it to run that seed again") from None

"""``deap-geaf behaviors``: evolve one network for several tasks, with one seed or many."""

import signal
import statistics
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from deap_geaf import cppn
from deap_geaf.algorithms import Progress
from deap_geaf.algorithms.progress import logbook_of
from deap_geaf.behaviors import PRESETS, TABLES, EpisodeEvaluator, Evaluator, Task
from deap_geaf.behaviors.assembly import Assembly
from deap_geaf.behaviors.defaults import settings_for_episodes
from deap_geaf.cli.behavior_findings import Findings, OfEpisodes, OfPatterns, summary
from deap_geaf.cli.behavior_options import Environments, patterns_of, settings_of
from deap_geaf.cli.rows import Rows
from deap_geaf.cli.seeds import SeedTrial, folder_of, model_of
from deap_geaf.cli.session import Session
from deap_geaf.cli.terminal import console
from deap_geaf.cli.workspace import Workspace
from deap_geaf.loading import MODEL_FILE, load
from deap_geaf.studies import Outcome, Study
from deap_geaf.studies.trials import Tasks
from deap_geaf.tracking import MLflowLogger

_SIZES = ("parameters", "links", "possible_links", "modularity")
_METRICS = ("success_rate", "median_generation", "seconds_per_generation", "test", *_SIZES)

#: The evaluator, the tasks as another process takes them, their table if any, and how to report.
Problem = tuple[Assembly, Tasks, Rows | None, Findings]
#: Each seed as it ends, with its folder, its outcome and its logger.
Finished = Iterator[tuple[int, Path, Outcome, MLflowLogger | None]]


def run(workspace: Workspace, as_json: bool) -> None:
    options = workspace.options
    config = cppn.Config.from_file(options.config) if options.config else None
    if options.seed is None:
        options.seed = config.seed if config and config.seed else 0
    # The evaluator refuses what does not fit, before anything starts.
    evaluator, source, rows, findings = (_episodes if options.env else _patterns)(workspace, config)
    tasks, settings = evaluator.tasks, evaluator.settings
    workspace.begin(
        settings.to_json(),
        data=rows and rows.fingerprint,
        split=rows and rows.split.description,
        config=config and [settings.cppn, settings.speciation],
    )
    first = options.seed
    seeds, names = range(first, first + options.seeds), ",".join(task.name for task in tasks)
    params = settings.to_json()
    if "modulation" in params:
        params["modulation"] = settings.modulation._asdict()
    params |= {"tasks": names, "inputs": evaluator.shape[0], "preset": options.preset}
    params |= {"seed": first, "seeds": len(seeds)}
    account = ""
    if rows:
        data = rows.table
        params["data"] = {"name": data.name, "fingerprint": data.fingerprint}
        read = f"Read {data.name}: {data.n_rows} rows, {data.X.shape[1]} inputs; targets "
        read += ", ".join(f"{task.name!r} ({task.kind})" for task in tasks)
        console(stderr=as_json).print(account := rows.account(f"{read}."))
    if config and config.unused:
        unused = ", ".join(config.unused)
        console(stderr=as_json).print(f"No counterpart here, in --config: {unused}.")

    target = config.target if config and workspace.first_format > 1 else None  # 1 ran without it
    trial = SeedTrial(source, settings, options.time_limit, target, workspace.directory.absolute())
    run_name = f"{names[:60]} {options.preset} seed {first}"
    if len(seeds) > 1:
        run_name += f" to {seeds[-1]}"
    with Session(workspace, run_name, params) as session:
        if rows:
            session.log_rows(rows)
        elif session.logger:
            for dataset in evaluator.datasets():
                session.logger.log_dataset(*dataset)
        if seeds[1:]:
            finished = _many(trial, seeds, session, options.jobs)
        else:
            finished = _one(trial, first, session, evaluator, findings)
        saved = {
            seed: (
                _save(seed, folder, outcome, rows) | findings.scores(outcome),
                outcome["history"],
                logger,
            )
            for seed, folder, outcome, logger in finished
        }
        runs, histories, loggers = zip(*(saved[seed] for seed in sorted(saved)), strict=True)
        best = max(runs, key=lambda run: (run["solved"], findings.merit(run), -run["generation"]))
        report = _totals(runs, histories) | {"gradient_steps": settings.gradient_steps}
        report |= {"encoding": settings.encoding}
        story = [*summary(report | {"runs": runs}, best, findings)]
        stopped_by = None if seeds[1:] else best["stopped_by"]
        if session.logger:
            told = [*story, findings.baseline(tasks), account]
            session.describe(told, stopped_by, best["generation"])
            if seeds[1:]:
                _log_seeds(session.logger, runs, histories)
            results = report if seeds[1:] else best
            session.logger.log_metrics({name: results.get(name) for name in _METRICS})
            findings.log_model(session.logger, best, tasks)
            _log_winner(session.logger, best, saved[best["seed"]][1], tasks)
    for own, logger in zip(runs, loggers, strict=True):
        own["run_id"] = logger and logger.run_id
    report |= {"run_id": session.logger and session.logger.run_id, "runs": runs}
    session.report(as_json, report, [*story, f"\nThe model is in {best['model']}."])


def _patterns(workspace: Workspace, config: cppn.Config | None) -> Problem:
    tasks, rows = patterns_of(workspace)
    options = workspace.options
    wants_substrate = options.encoding == "substrate" or options.sparse
    usual = TABLES if rows and not wants_substrate else PRESETS["default"]
    return Evaluator(tasks, settings_of(workspace, config, usual)), tasks, rows, OfPatterns()


def _episodes(workspace: Workspace, config: cppn.Config | None) -> Problem:
    options = workspace.options
    source = Environments(options.env, options.threshold or [], options.activation)
    tasks = source(options.seed)
    settings = settings_of(workspace, config, settings_for_episodes(tasks))
    evaluator = EpisodeEvaluator(tasks, settings, jobs=options.jobs)
    names = [task.name for task in evaluator.tasks]
    thresholds = dict(zip(names, evaluator.thresholds, strict=True))
    return evaluator, source, None, OfEpisodes(thresholds, evaluator.random_returns)


def _one(
    trial: SeedTrial, seed: int, session: Session, evaluator: Assembly, findings: Findings
) -> Finished:
    move_bar = session.bar("generation", trial.settings.generations)

    def show(progress: Progress) -> None:
        move_bar(progress.gen, findings.note(progress.record))

    callbacks: list[Any] = [show, session.logger] if session.logger else [show]
    folder, cluster = session.directory, session.cluster
    outcome = trial.run(seed, folder, session.interruption, callbacks, cluster, evaluator)
    yield seed, folder, outcome, session.logger


def _many(trial: SeedTrial, seeds: range, session: Session, jobs: int | None) -> Finished:
    move_bar, solved = session.bar("seed", len(seeds)), 0
    if session.cluster:  # its workers may not see this folder
        trial = replace(trial, directory=None)
    study = Study("seeds", {"seeds": trial}, seeds)
    with closing(study.outcomes(session.directory / "outcomes", jobs, session.cluster)) as outcomes:
        for done, (_, seed, outcome) in enumerate(outcomes, 1):
            child = session.logger.child(f"seed {seed}", {"seed": seed}) if session.logger else None
            if child:
                with child:
                    for record in outcome["history"]:
                        child.log_record(record)
            yield seed, folder_of(session.directory, seed), outcome, child
            solved += outcome["solved"]
            move_bar(done, f"{solved} solved")
            if outcome["stopped_by"] == "signal":  # a seed in this process took the signal itself
                session.interruption.signal = session.interruption.signal or signal.SIGINT
            if session.interruption.signal:
                break


def _save(seed: int, folder: Path, outcome: Outcome, rows: Rows | None) -> dict[str, Any]:
    model = replace(model_of(outcome), schema=rows.table.schema if rows else None)
    folder.mkdir(exist_ok=True)
    model.save(folder / MODEL_FILE)
    report = {
        "seed": seed,
        "model": str(folder / MODEL_FILE),
        **{key: outcome[key] for key in ("solved", "generation", "stopped_by", "hidden")},
        **{name: getattr(model, name) for name in _SIZES},
        "tasks": {
            task.name: {"nt": task.nt, "activation": task.activation} for task in model.tasks
        },
    }
    if rows:
        report["test"] = {n: model.assess(rows.X_test, y, n) for n, y in rows.y_test.items()}
        report["held_out"] = rows.held_out
    return report


def _totals(runs: Sequence[dict[str, Any]], histories: Sequence[list[Any]]) -> dict[str, Any]:
    solved = [run["generation"] for run in runs if run["solved"]]
    seconds = [record["seconds"] for history in histories for record in history]
    return {
        "success_rate": len(solved) / len(runs),
        "median_generation": statistics.median(solved) if solved else None,
        "seconds_per_generation": statistics.median(seconds),
    }


def _log_seeds(
    logger: MLflowLogger, runs: Sequence[dict[str, Any]], histories: Sequence[list[Any]]
) -> None:
    """A row for each seed, and for each generation, the share of them that is solved by then."""
    columns = ("seed", "solved", "generation", "hidden", *_SIZES)
    logger.log_table([{name: run[name] for name in columns} for run in runs], "seeds.json")
    for gen in range(max(map(len, histories))):
        solved = statistics.fmean(run["solved"] and run["generation"] <= gen for run in runs)
        latest = (history[min(gen, len(history) - 1)] for history in histories)
        best = [record["fitness_best"] for record in latest if "fitness_best" in record]
        across = {"solved": solved, "median_best_fitness": best and statistics.median(best)}
        logger.log_record({"gen": gen, "across_seeds": across})


def _log_winner(
    logger: MLflowLogger, run: dict[str, Any], history: list[Any], tasks: list[Task]
) -> None:
    from deap_geaf.plots.behaviors import explain

    logger.set_tags({"winner": {"seed": run["seed"]}})
    logger.set_tags({"winner": run["tasks"]})  # apart, since a task may be named "seed"
    for name, figure in explain(load(run["model"]), tasks, logbook_of(history)).items():
        logger.log_figure(figure, name)

"""``deap-geaf behaviors``: evolve one network for several tasks, with one seed or many."""

import signal
import statistics
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from deap_geaf import behaviors, cppn, serving
from deap_geaf.algorithms import Progress
from deap_geaf.algorithms.progress import logbook_of
from deap_geaf.behaviors import Evaluator, Settings, Task
from deap_geaf.cli.rows import Rows, read_rows
from deap_geaf.cli.seeds import SeedTrial, folder_of, model_of
from deap_geaf.cli.session import Session, as_score, console, table
from deap_geaf.cli.workspace import Workspace
from deap_geaf.errors import InputError
from deap_geaf.loading import MODEL_FILE, load
from deap_geaf.studies import Outcome, Study
from deap_geaf.tracking import MLflowLogger

_METRICS = ("success_rate", "median_generation", "seconds_per_generation", "test", "parameters")

#: Each seed as it ends, with its folder, its outcome and its logger.
Finished = Iterator[tuple[int, Path, Outcome, MLflowLogger | None]]


def run(workspace: Workspace, as_json: bool) -> None:
    options = workspace.options
    config = cppn.Config.from_file(options.config) if options.config else None
    if options.seed is None:
        options.seed = config.seed if config and config.seed else 0
    settings, (tasks, rows) = _settings(workspace, config), _tasks(workspace)
    evaluator = Evaluator(tasks, settings)  # refuses what does not fit, before anything starts
    workspace.begin(
        settings.to_json(),
        data=rows and rows.fingerprint,
        split=rows and rows.split.description,
        config=config and [settings.cppn, settings.speciation],
    )
    first = options.seed
    seeds, names = range(first, first + options.seeds), ",".join(task.name for task in tasks)
    params = settings.to_json() | {"modulation": settings.modulation._asdict()}
    params |= {"tasks": names, "inputs": evaluator.shape[0], "preset": options.preset}
    params |= {"seed": first, "seeds": len(seeds)}
    if rows:
        data = rows.table
        params["data"] = {"name": data.name, "fingerprint": data.fingerprint}
        read = f"Read {data.name}: {data.n_rows} rows, {data.X.shape[1]} inputs; targets "
        read += ", ".join(f"{task.name!r} ({task.kind})" for task in tasks)
        console(stderr=as_json).print(rows.account(f"{read}."))
    if config and config.unused:
        unused = ", ".join(config.unused)
        console(stderr=as_json).print(f"No counterpart here, in --config: {unused}.")

    target = config.target if config and workspace.first_format > 1 else None  # 1 ran without it
    trial = SeedTrial(tasks, settings, options.time_limit, target, workspace.directory.absolute())
    run_name = f"{names[:60]} {options.preset} seed {first}"
    if len(seeds) > 1:
        run_name += f" to {seeds[-1]}"
    with Session(workspace, run_name, params) as session:
        finished = (
            _many(trial, seeds, session, options.jobs) if seeds[1:] else _one(trial, first, session)
        )
        saved = {
            seed: (_save(seed, folder, outcome, rows), outcome["history"], logger)
            for seed, folder, outcome, logger in finished
        }
        runs, histories, loggers = zip(*(saved[seed] for seed in sorted(saved)), strict=True)
        best = max(runs, key=_merit)
        report = _totals(runs, histories) | {"gradient_steps": settings.gradient_steps}
        if session.logger:
            results = report if seeds[1:] else best
            session.logger.log_metrics({name: results.get(name) for name in _METRICS})
            _log_winner(session.logger, best, saved[best["seed"]][1], tasks)
    for own, logger in zip(runs, loggers, strict=True):
        own["run_id"] = logger and logger.run_id
    report |= {"run_id": session.logger and session.logger.run_id, "runs": runs}
    session.report(as_json, report, _summary(report, best))


def _settings(workspace: Workspace, config: cppn.Config | None) -> Settings:
    options = workspace.options
    settings = behaviors.PRESETS[options.preset]
    if workspace.settings:
        settings = Settings.from_json(workspace.settings)
    elif options.data and options.preset == "default" and options.encoding != "substrate":
        settings = behaviors.TABLES
    if config:
        settings = settings.changed(cppn=config.settings, nudges=0.0, speciation=config.speciation)
        settings = settings.changed(population=config.population or settings.population)
    same_names = (
        "encoding",
        "population",
        "generations",
        "aggregation",
        "gradient_steps",
        "hidden",
    )
    settings = settings.changed(**workspace.given(*same_names))
    substrate = workspace.given("depth", "discovery", "topology", "max_hidden")
    if settings.encoding == "substrate":
        if options.hidden:
            raise InputError("--hidden is for --encoding direct; a substrate finds its own neurons")
        return settings.changed(substrate=substrate)
    topology = substrate.pop("topology", "feedforward")
    if topology not in ("feedforward", "full_recurrent"):
        raise InputError("the direct encoding's topologies are feedforward and full_recurrent")
    if config or substrate:
        raise InputError("--depth, --discovery, --max-hidden and --config are for a substrate")
    return settings.changed(recurrent=topology == "full_recurrent")


def _tasks(workspace: Workspace) -> tuple[list[Task], Rows | None]:
    """The tasks, and their table if they come from one."""
    options = workspace.options
    if bool(options.data) != bool(options.targets):
        raise InputError("--data and --targets go together")
    if not options.data:
        if options.test or options.groups or options.order or options.shuffle:
            raise InputError("--test, --groups, --order and --shuffle are for --data")
        fixed = {"activation": options.activation, "evolve": options.evolve_tasks}
        return behaviors.boolean_tasks(options.tasks, options.inputs, **fixed), None
    rows = read_rows(workspace, [name.strip() for name in options.targets.split(",")])
    tasks = behaviors.table_tasks(rows.X, rows.y, rows.table.types)
    return [replace(task, activation=options.activation) for task in tasks], rows


def _one(trial: SeedTrial, seed: int, session: Session) -> Finished:
    move_bar = session.bar("generation", trial.settings.generations)

    def show(progress: Progress) -> None:
        move_bar(progress.gen, f"worst task {min(progress.record['accuracy'].values()):.0%}")

    callbacks: list[Any] = [show, session.logger] if session.logger else [show]
    outcome = trial.run(seed, session.directory, session.interruption, callbacks, session.cluster)
    yield seed, session.directory, outcome, session.logger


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
                    child.log_logbook(logbook_of(outcome["history"]))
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
        **{
            key: outcome[key]
            for key in ("solved", "generation", "stopped_by", "accuracy", "hidden")
        },
        "parameters": model.parameters,
        "tasks": {
            task.name: {"nt": task.nt, "activation": task.activation} for task in model.tasks
        },
    }
    if rows:
        report["test"] = {n: model.assess(rows.X_test, y, n) for n, y in rows.y_test.items()}
        report["held_out"] = rows.held_out
    return report


def _merit(run: dict[str, Any]) -> tuple[bool, float, int]:
    """Solved, then accurate, then early."""
    return run["solved"], sum(run["accuracy"].values()), -run["generation"]


def _totals(runs: Sequence[dict[str, Any]], histories: Sequence[list[Any]]) -> dict[str, Any]:
    solved = [run["generation"] for run in runs if run["solved"]]
    seconds = [record["seconds"] for history in histories for record in history]
    return {
        "success_rate": len(solved) / len(runs),
        "median_generation": statistics.median(solved) if solved else None,
        "seconds_per_generation": statistics.median(seconds),
    }


def _log_winner(
    logger: MLflowLogger, run: dict[str, Any], history: list[Any], tasks: list[Task]
) -> None:
    from deap_geaf.plots.behaviors import explain

    logger.set_tags({"winner": {"seed": run["seed"]}})
    logger.set_tags({"winner": run["tasks"]})  # apart, since a task may be named "seed"
    serving.log_model(logger, run["model"])
    for name, figure in explain(load(run["model"]), tasks, logbook_of(history)).items():
        logger.log_figure(figure, name)


def _summary(report: dict[str, Any], best: dict[str, Any]) -> Iterator[Any]:
    runs, pace = report["runs"], f"{1000 * report['seconds_per_generation']:.0f} ms a generation"
    if runs[1:]:
        median = report["median_generation"]
        solved = f"Solved {sum(run['solved'] for run in runs)} of {len(runs)} seeds"
        yield solved + ("" if median is None else f", at a median of generation {median:g}") + "."
    state = "solved" if best["solved"] else "ended" if "test" in best else "was not solved"
    yield (
        f"Seed {best['seed']}{', the best,' if runs[1:] else ''} {state} at generation "
        f"{best['generation']}: {best['hidden']} hidden neurons, {best['parameters']:,} "
        f"parameters ({pace}).\n"
    )
    rows = []
    for name, task in best["tasks"].items():
        scores = best.get("test", {}).get(name, {})
        held_out = ", ".join(f"{metric} {as_score(value)}" for metric, value in scores.items())
        nt = " ".join(f"{level:5.2f}" for level in task["nt"])
        rows.append((name, f"{best['accuracy'][name]:.1%}", nt, task["activation"], held_out))
    header = (
        "Task",
        "Score",
        "   DA   5HT    NE   ACh",
        "Activation",
        "Held out" if "test" in best else "",
    )
    yield table(header, rows)
    if steps := report["gradient_steps"]:
        yield f"Each network was trained for {steps} gradient steps when it was evaluated."
    yield f"\nThe model is in {best['model']}."

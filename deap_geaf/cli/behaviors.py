"""``deap-geaf behaviors``: evolve one network for several tasks, with one seed or many."""

import signal
import statistics
from collections.abc import Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import Any

from deap_geaf import behaviors, cppn, serving
from deap_geaf.algorithms import Progress, map_in_processes
from deap_geaf.behaviors import Evaluator, Settings, Task
from deap_geaf.cli.rows import Rows, read_rows
from deap_geaf.cli.seeds import Seed, SeedOutcome, run_seed
from deap_geaf.cli.session import Session, as_score, console, table
from deap_geaf.cli.workspace import Workspace
from deap_geaf.errors import InputError
from deap_geaf.loading import MODEL_FILE
from deap_geaf.tracking import MLflowLogger


def run(workspace: Workspace, as_json: bool) -> None:
    options, settings = workspace.options, _settings(workspace)
    tasks, rows = _tasks(workspace)
    data = rows.table if rows else None
    evaluator = Evaluator(tasks, settings)  # refuses what does not fit, before anything starts
    workspace.begin(
        asdict(settings),
        data=rows and rows.fingerprint,
        split=rows and rows.split.description,
        config=[settings.cppn, settings.speciation],
    )
    names = [task.name for task in tasks]
    if rows and data:
        read = f"Read {data.name}: {data.n_rows} rows, {data.X.shape[1]} inputs; targets "
        read += ", ".join(f"{task.name!r} ({task.kind})" for task in tasks)
        console(stderr=as_json).print(rows.account(f"{read}."))

    params = asdict(settings) | {"modulation": settings.modulation._asdict()}
    params |= {"tasks": ",".join(names), "inputs": evaluator.shape[0], "preset": options.preset}
    params |= {"seed": options.seed, "seeds": options.seeds}
    params["data"] = {"name": data.name, "fingerprint": data.fingerprint} if data else {}
    seeds = [
        Seed(tasks, settings, seed, options.time_limit, _folder(workspace, seed))
        for seed in range(options.seed, options.seed + options.seeds)
    ]
    run_name = f"{','.join(names)[:60]} {options.preset} seed {options.seed}"
    with Session(
        workspace, run_name + (f" to {seeds[-1].seed}" if seeds[1:] else ""), params
    ) as session:
        finished = (
            _one(seeds[0], session) if len(seeds) == 1 else _many(seeds, session, options.jobs)
        )
        saved = {
            seed.seed: (_save(seed, outcome, rows), outcome, logger)
            for seed, outcome, logger in finished
        }
        runs, outcomes, loggers = zip(*(saved[number] for number in sorted(saved)), strict=True)
        best = max(range(len(runs)), key=lambda i: outcomes[i].merit)
        report = _totals(runs, outcomes) | {"gradient_steps": settings.gradient_steps}
        if session.logger:
            results = report if seeds[1:] else runs[0]
            names = [
                "success_rate",
                "median_generation",
                "seconds_per_generation",
                "test",
                "parameters",
            ]
            session.logger.log_metrics({name: results.get(name) for name in names})
            _log_winner(session.logger, runs[best], outcomes[best], tasks)
    for own, logger in zip(runs, loggers, strict=True):
        own["run_id"] = logger and logger.run_id
    report |= {"run_id": session.logger and session.logger.run_id, "runs": runs}
    session.report(as_json, report, _summary(report, runs[best]))


def _settings(workspace: Workspace) -> Settings:
    options = workspace.options
    settings = behaviors.PRESETS[options.preset]
    if workspace.settings:
        settings = Settings.from_json(workspace.settings)
    elif options.data and options.preset == "default" and options.encoding != "substrate":
        settings = behaviors.TABLES
    substrate = {
        name: getattr(options, name) for name in ("depth", "discovery", "topology", "max_hidden")
    }
    if options.config:
        config = cppn.Config.from_file(options.config)
        settings = replace(settings, cppn=config.settings, nudges=0.0)
        settings = settings.changed(population=config.population, speciation=config.speciation)
    same_names = ("encoding", "population", "generations", "aggregation", "gradient_steps")
    settings = settings.changed(
        substrate=substrate,
        hidden=options.hidden and tuple(options.hidden),
        **{name: getattr(options, name) for name in same_names},
    )
    if settings.encoding == "substrate" and options.hidden:
        raise InputError("--hidden is for --encoding direct; a substrate finds its own neurons")
    if settings.encoding == "direct":
        recurrent = {None: False, "feedforward": False, "full_recurrent": True}
        if options.topology not in recurrent:
            raise InputError("the direct encoding's topologies are feedforward and full_recurrent")
        del substrate["topology"]
        if options.config or any(value is not None for value in substrate.values()):
            raise InputError("--depth, --discovery, --max-hidden and --config are for a substrate")
        settings = replace(settings, recurrent=recurrent[options.topology])
    return settings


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


def _folder(workspace: Workspace, seed: int) -> Path:
    folder = workspace.directory.absolute()
    return folder if workspace.options.seeds == 1 else folder / f"seed-{seed}"


Finished = Iterator[tuple[Seed, SeedOutcome, MLflowLogger | None]]


def _one(seed: Seed, session: Session) -> Finished:
    move_bar = session.bar("generation", seed.settings.generations)

    def show(progress: Progress) -> None:
        move_bar(progress.gen, f"worst task {min(progress.record['accuracy'].values()):.0%}")

    callbacks: list[Any] = [show, session.logger] if session.logger else [show]
    yield seed, seed.run(callbacks, session.interruption, session.cluster), session.logger


def _many(seeds: list[Seed], session: Session, jobs: int | None) -> Finished:
    move_bar, solved = session.bar("seed", len(seeds)), 0
    by_number = {seed.seed: seed for seed in seeds}
    kept = {seed.seed: outcome for seed in seeds if (outcome := seed.finished())}
    pending = [seed for seed in seeds if seed.seed not in kept]
    if session.cluster:  # its workers may not see this folder
        arrivals = session.cluster.each(run_seed, [replace(seed, folder=None) for seed in pending])
    else:
        arrivals = map_in_processes(run_seed, pending, jobs)
    with closing(arrivals):
        for done, (number, outcome) in enumerate(chain(kept.items(), arrivals), 1):
            seed = by_number[number]
            child = session.logger and session.logger.child(
                f"seed {seed.seed}", {"seed": seed.seed}
            )
            with child or nullcontext():
                if child:
                    child.log_logbook(outcome.logbook)
            yield seed, outcome, child
            solved += outcome.solved
            move_bar(done, f"{solved} solved")
            if outcome.stopped_by == "signal":  # a seed in this process took the signal itself
                session.interruption.signal = session.interruption.signal or signal.SIGINT
            if session.interruption.signal:
                break


def _save(seed: Seed, outcome: SeedOutcome, rows: Rows | None) -> dict[str, Any]:
    model = replace(outcome.model, schema=rows.table.schema if rows else None)
    seed.keep(replace(outcome, model=model))
    assert seed.folder is not None
    report = {
        "seed": seed.seed,
        "model": str(seed.folder / MODEL_FILE),
        "solved": outcome.solved,
        "generation": len(outcome.history) - 1,
        "stopped_by": outcome.stopped_by,
        "accuracy": outcome.scores,
        "hidden": model.hidden,
        "parameters": model.parameters,
        "tasks": {
            task.name: {"nt": task.nt, "activation": task.activation} for task in model.tasks
        },
    }
    if rows:
        report["test"] = {n: model.assess(rows.X_test, y, n) for n, y in rows.y_test.items()}
        report["held_out"] = rows.held_out
    return report


def _totals(runs: Sequence[dict[str, Any]], outcomes: Sequence[SeedOutcome]) -> dict[str, Any]:
    solved = [run["generation"] for run in runs if run["solved"]]
    seconds = [record["seconds"] for outcome in outcomes for record in outcome.history]
    return {
        "success_rate": len(solved) / len(runs),
        "median_generation": statistics.median(solved) if solved else None,
        "seconds_per_generation": statistics.median(seconds),
    }


def _log_winner(
    logger: MLflowLogger, run: dict[str, Any], outcome: SeedOutcome, tasks: list[Task]
) -> None:
    from deap_geaf.plots.behaviors import explain

    logger.set_tags({"winner": {"seed": run["seed"]}})
    logger.set_tags({"winner": run["tasks"]})  # apart, since a task may be named "seed"
    serving.log_model(logger, run["model"])
    for name, figure in explain(outcome.model, tasks, outcome.logbook).items():
        logger.log_figure(figure, name)


def _summary(report: dict[str, Any], best: dict[str, Any]) -> Iterator[Any]:
    runs, pace = report["runs"], f"{1000 * report['seconds_per_generation']:.0f} ms a generation"
    if runs[1:]:
        median = report["median_generation"]
        solved = f"Solved {sum(run['solved'] for run in runs)} of {len(runs)} seeds"
        yield solved + ("" if median is None else f", at a median of generation {median:g}") + "."
    state = "solved" if best["solved"] else "ended" if "test" in best else "was not solved"
    yield (
        f"Seed {best['seed']}{', the best,' * bool(runs[1:])} {state} at generation "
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
        "Held out" * ("test" in best),
    )
    yield table(header, rows)
    if steps := report["gradient_steps"]:
        yield f"Each mutation was followed by {steps} gradient steps."
    yield f"\nThe model is in {best['model']}."

"""``deap-geaf activations``: read the data, search, and report."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from deap_geaf import activations, serving
from deap_geaf.activations import Dataset, Evaluator, Model, Result, Settings
from deap_geaf.algorithms import Checkpoint, Progress
from deap_geaf.cli.findings import Examiner, describe_blend, model_summary
from deap_geaf.cli.fit_findings import FitExaminer
from deap_geaf.cli.rows import Rows, read_all_rows, read_rows
from deap_geaf.cli.session import Session
from deap_geaf.cli.terminal import console
from deap_geaf.cli.workspace import Workspace
from deap_geaf.data import Table
from deap_geaf.data.columns.categories import Category
from deap_geaf.data.columns.dates import Date
from deap_geaf.data.columns.numbers import is_number
from deap_geaf.data.targets import Target, guess_task
from deap_geaf.errors import InputError
from deap_geaf.expressions import to_latex
from deap_geaf.ge import Grammar
from deap_geaf.loading import MODEL_FILE
from deap_geaf.tracking import MLflowLogger

_ON_THE_FIT = read_all_rows, FitExaminer
_TYPE_WORDS = {Category: "of text", Date: "of dates"}


def run(workspace: Workspace, as_json: bool) -> None:
    options, settings = workspace.options, _settings(workspace)
    roles = {"drop": options.drop or (), "keep": options.keep or (), "task": options.task}
    read, examine = _ON_THE_FIT if settings.protocol == "fit" else (read_rows, Examiner)
    rows = read(workspace, options.target, **roles)
    data, task = rows.table, options.task or guess_task(rows.table.y)
    learned = workspace.given("positive", "loss", "log_target")
    learned["class_weight"] = _class_weight(options.class_weight, Target.fit(rows.y, task))
    dataset = Dataset(
        rows.X, rows.y, settings, task=task, types=data.types, split=rows.split, **learned
    )
    evaluator = Evaluator(dataset, settings, options.seed, options.jobs, scoring=options.metric)
    examiner = examine(rows, evaluator, workspace)
    split = rows.split.description
    grammars = {"grammar": settings.grammar, "input grammar": settings.input_grammar or None}
    workspace.begin(asdict(settings), data=rows.fingerprint, split=split, **grammars)
    account = f"{_what_was_read(rows, dataset)} {examiner.selection}"
    console(stderr=as_json).print(account)

    settings, targets = evaluator.settings, ", ".join(data.schema.targets)
    params = asdict(settings) | {"seed": options.seed, "preset": options.preset}
    params |= workspace.given("metric", "class_weight", "loss", "log_target")
    params["data"] = {"name": data.name, "fingerprint": data.fingerprint, "rows": data.n_rows}
    params["data"] |= {"inputs": data.X.shape[1], "target": targets, "task": task}
    params["data"] |= {"held_out": rows.held_out}
    with Session(workspace, f"{data.name} {options.preset} seed {options.seed}", params) as session:
        session.log_rows(rows)
        result = _search(evaluator, workspace, session)
        model = replace(result.model, schema=data.schema)
        path = (workspace.directory / MODEL_FILE).absolute()
        model.save(path)
        blend = describe_blend(model)
        report = {
            "model": str(path),
            "n_rows": data.n_rows,
            "n_test_rows": len(rows.y_test),
            "held_out": rows.held_out,
            "target": targets,
            "task": task,
            "positive": _positive(dataset),
            "notes": rows.notes,
            "activations": model.activations,
            "input_neurons": model.input_neurons,
            "network": blend[0]["network"],
            "blend": blend,
            "ensemble": len(model.members),
            "parameters": model.parameters,
            **examiner.findings(result),
            "generations": result.generation,
            "stopped_by": result.logbook.stopped_by,
            "best_fitness": result.best_fitness,
            "training_steps": result.training_steps,
            "search_seconds": result.seconds,
            "front": _save_front(result, data, path, examiner.assess),
        }
        if len(selected := evaluator.protocol.test_rows):
            seen = replace(examiner.held, y=rows.y.iloc[selected])
            report["selected_on"] = seen.scores(model.outputs(rows.X.iloc[selected]))
        found, scores = [*model_summary(report)], [*examiner.summary(report)]
        story = [report["verdict"], *scores, *found, account]
        session.describe(story, report["stopped_by"], result.generation)
        if session.logger:
            _log(session.logger, result, report, evaluator)
            _log_pictures(session.logger, result, report, rows)
            examiner.log(session.logger, model, report)
    report["run_id"] = session.logger and session.logger.run_id
    places = [f"\nThe model is in {workspace.directory / MODEL_FILE}."]
    if "result" in report:
        places.append(f"What it makes of the file is in {report['result']}.")
    session.report(as_json, report, [*found, *scores, f"\n{report['verdict']}", *places])


def _settings(workspace: Workspace) -> Settings:
    options, saved = workspace.options, workspace.settings
    settings = Settings(**saved) if saved else activations.PRESETS[options.preset]
    if options.hidden_layers is not None:
        settings = settings.with_hidden_layers(options.hidden_layers)
    if options.grammar:
        settings = settings.changed(grammar=Grammar.from_file(options.grammar).text)
    if options.input_grammar:
        settings = settings.changed(input_grammar=Grammar.from_file(options.input_grammar).text)
    same_names = ("population", "generations", "max_parameters", "against", "evolve_output")
    return settings.changed(**workspace.given(*same_names))


def _class_weight(texts: list[str] | None, target: Target) -> dict[Any, float] | str | None:
    if not texts or texts == ["balanced"]:
        return "balanced" if texts else None
    weights = {}
    for text in texts:
        label, _, weight = text.rpartition("=")
        if not label or not is_number(weight.strip()):
            raise InputError(f"--class-weight is balanced, or LABEL=WEIGHT, not {text!r}")
        weights[target.label(label)] = float(weight)
    return weights


def _search(evaluator: Evaluator, workspace: Workspace, session: Session) -> Result[Model]:
    toolbox = activations.make_toolbox(evaluator)
    if session.cluster:
        toolbox.register("map", session.cluster)
    move_bar = session.bar("generation", evaluator.settings.last_generation)

    def show(progress: Progress) -> None:
        note = "training the model" if progress.stopped_by else f"best {progress.best[0]:.4f}"
        move_bar(progress.gen, note)

    return activations.search(
        evaluator,
        toolbox,
        time_limit=workspace.options.time_limit,
        callbacks=[show, session.logger] if session.logger else [show],
        stop=[session.interruption],
        checkpoint=Checkpoint(workspace.directory / "checkpoint.npz"),
    )


def _save_front(
    result: Result[Model], data: Table, beside: Path, assess: Callable[[Model], object]
) -> list[dict[str, Any]]:
    front = []
    for score, size, model in result.front:
        path = beside.with_stem(f"model-{size}")
        replace(model, schema=data.schema).save(path)
        scores = {"score": score, "test": assess(model)}
        front.append({"size": size, **scores, "activations": model.activations, "model": str(path)})
    return front


def _positive(dataset: Dataset) -> Any:
    target = dataset.target
    return None if target.positive is None else target.classes[target.positive]


def _what_was_read(rows: Rows, dataset: Dataset) -> str:
    data = rows.table
    kind = f"{len(dataset.target.classes)} classes" if dataset.target.classes else "regression"
    if (positive := _positive(dataset)) is not None:
        kind += f", positive {positive!r}"
    inputs = f"{data.X.shape[1]} inputs"
    types = Counter(map(type, dataset.preprocessor.types))
    if special := [f"{types[own]} {word}" for own, word in _TYPE_WORDS.items() if types[own]]:
        inputs += f" ({', '.join(special)})"
    if missing := int(data.X.isna().to_numpy().sum()):
        inputs += f", {missing} missing cells"
    target = ", ".join(map(repr, data.schema.targets))
    return rows.account(
        f"Read {data.name}: {data.n_rows} rows, {inputs}; target {target} ({kind})."
    )


def _log(
    logger: MLflowLogger, result: Result[Model], report: dict[str, Any], evaluator: Evaluator
) -> None:
    model = result.model
    scores = ("test", "baseline", "selected_on")
    sizes = ("parameters", "training_steps", "search_seconds")
    logger.log_metrics({name: report.get(name) for name in (*scores, *sizes)})
    functions = {"activations": " | ".join(model.activations), "inputs": model.input_neurons or ""}
    logger.set_tags({"winner": functions | report["network"], "verdict": report["verdict"]})
    logger.log_text(json.dumps(report["blend"], indent=1), "blend.json")
    logger.log_text("".join(f"{text}\n" for text in model.activations), "activations.txt")
    logger.log_text("".join(f"${to_latex(a)}$\n" for a in model.activations), "activations.tex")
    serving.log_model(logger, report["model"])
    logger.log_text(evaluator.settings.grammar, "grammar.bnf")
    if result.finalists:
        rows = [
            {"score": assessment.score, "in the model": network in model.networks}
            | evaluator.data.portray(network)
            for network, assessment in result.finalists
        ]
        logger.log_table(rows, "finalists.json")


def _log_pictures(
    logger: MLflowLogger,
    result: Result[Model],
    report: dict[str, Any],
    rows: Rows,
) -> None:
    from deap_geaf import plots
    from deap_geaf.plots import tables

    model, importance = result.model, report.get("importance", ())
    logger.log_figure(plots.plot_activations(model.activations), "activations.png")
    if model.input_neurons:
        logger.log_figure(tables.plot_input_neurons(model, rows.X, [*importance]), "inputs.png")

"""``deap-geaf activations``: read a table, search, and report on untouched rows."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from deap_geaf import activations, serving
from deap_geaf.activations import Dataset, Evaluator, Model, Network, Result, Settings
from deap_geaf.algorithms import Checkpoint, Progress
from deap_geaf.cli.rows import Rows, read_rows
from deap_geaf.cli.session import Session, as_score, console, table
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

_TYPE_WORDS = {Category: "of text", Date: "of dates"}


def run(workspace: Workspace, as_json: bool) -> None:
    options, settings = workspace.options, _settings(workspace)
    roles = {"drop": options.drop or (), "keep": options.keep or (), "task": options.task}
    rows = read_rows(workspace, options.target, **roles)
    data, task = rows.table, options.task or guess_task(rows.table.y)
    learned = workspace.given("positive", "loss", "log_target")
    learned["class_weight"] = _class_weight(options.class_weight, Target.fit(rows.y, task))
    dataset = Dataset(
        rows.X, rows.y, settings, task=task, types=data.types, split=rows.split, **learned
    )
    evaluator = Evaluator(dataset, settings, options.seed, options.jobs, scoring=options.metric)
    assess = partial(_assess, X=rows.X_test, y=rows.y_test, metric=options.metric)
    split = rows.split.description
    workspace.begin(asdict(settings), data=rows.fingerprint, grammar=settings.grammar, split=split)
    console(stderr=as_json).print(_what_was_read(rows, dataset))

    params = asdict(settings) | {"seed": options.seed, "preset": options.preset}
    params |= workspace.given("metric", "class_weight", "loss", "log_target")
    params["data"] = {"name": data.name, "fingerprint": data.fingerprint, "rows": data.n_rows}
    params["data"] |= {"inputs": data.X.shape[1], "target": data.y.name, "task": task}
    params["data"] |= {"held_out": rows.held_out}
    with Session(workspace, f"{data.name} {options.preset} seed {options.seed}", params) as session:
        result = _search(evaluator, workspace, session)
        model = replace(result.model, schema=data.schema)
        path = (workspace.directory / MODEL_FILE).absolute()
        model.save(path)
        relu = activations.fit_baseline(model, evaluator)
        report = {
            "model": str(path),
            "n_rows": data.n_rows,
            "n_test_rows": len(rows.y_test),
            "held_out": rows.held_out,
            "target": data.y.name,
            "task": task,
            "positive": _positive(dataset),
            "notes": rows.notes,
            "activations": model.activations,
            "network": _describe(model.network),
            "ensemble": len(model.members),
            "parameters": model.parameters,
            "test": assess(model),
            "baseline": relu and assess(relu),
            "generations": result.generation,
            "stopped_by": result.logbook.stopped_by,
            "best_fitness": result.best_fitness,
            "training_steps": result.training_steps,
            "search_seconds": result.seconds,
            "front": _save_front(result, data, path, assess),
        }
        if len(selected := evaluator.protocol.test_rows):
            report["selected_on"] = model.assess(rows.X.iloc[selected], rows.y.iloc[selected])
        if session.logger:
            _log(session.logger, result, report, settings)
    report["run_id"] = session.logger and session.logger.run_id
    session.report(as_json, report, _summary(report, workspace.directory / MODEL_FILE))


def _settings(workspace: Workspace) -> Settings:
    options, saved = workspace.options, workspace.settings
    settings = Settings(**saved) if saved else activations.PRESETS[options.preset]
    if options.hidden_layers is not None:
        settings = settings.with_hidden_layers(options.hidden_layers)
    if options.grammar:
        settings = settings.changed(grammar=Grammar.from_file(options.grammar).text)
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


def _assess(
    model: Model, X: ArrayLike, y: ArrayLike, metric: str | None
) -> dict[str, float | None]:
    """The usual scores, and ``--metric``'s, which is None where these rows leave it undefined."""
    scores: dict[str, float | None] = {**model.assess(X, y)}
    if metric:
        from deap_geaf.activations.validation.scorers import apply_scorer

        scores[metric] = None
        with suppress(ValueError):
            if math.isfinite(value := apply_scorer(metric, model.target, model.outputs, X, y)):
                scores[metric] = value
    return scores


def _search(evaluator: Evaluator, workspace: Workspace, session: Session) -> Result[Model]:
    toolbox = activations.make_toolbox(evaluator)
    if session.cluster:
        toolbox.register("map", session.cluster)
    move_bar = session.bar("generation", evaluator.settings.generations)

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
    first = f"Read {data.name}: {data.n_rows} rows, {inputs}; target {data.y.name!r} ({kind})."
    return f"{rows.account(first)} The search's folds hold out {rows.split.description}."


def _describe(network: Network) -> dict[str, Any]:
    names = ("widths", "epochs", "batch_size", "learning_rate", "weight_decay")
    return {name: getattr(network, name) for name in names}


def _log(
    logger: MLflowLogger, result: Result[Model], report: dict[str, Any], settings: Settings
) -> None:
    from deap_geaf import plots

    model = result.model
    names = ("test", "baseline", "selected_on", "parameters", "training_steps", "search_seconds")
    logger.log_metrics({name: report.get(name) for name in names})
    logger.set_tags({"winner": {"activations": " | ".join(model.activations), **report["network"]}})
    logger.log_text("".join(f"{text}\n" for text in model.activations), "activations.txt")
    logger.log_text("".join(f"${to_latex(a)}$\n" for a in model.activations), "activations.tex")
    serving.log_model(logger, report["model"])
    logger.log_text(settings.grammar, "grammar.bnf")
    if result.finalists:
        lines = (f"{assessment.score:.4f}  {network}\n" for network, assessment in result.finalists)
        logger.log_text("".join(lines), "finalists.txt")
    logger.log_figure(plots.plot_activations(model.activations), "activations.png")
    logger.log_figure(plots.plot_fitness(result.logbook), "fitness.png")
    if settings.against:
        scores, sizes, _ = zip(*result.front, strict=True)
        logger.log_figure(plots.plot_front(sizes, scores, settings.against), "front.png")


def _summary(report: dict[str, Any], path: Path) -> Iterator[Any]:
    network = report["network"]
    yield (
        f"Searched {report['generations']} generations in {report['search_seconds']:.1f} s "
        f"({report['training_steps']:,} training steps).\n"
    )
    units = [*map(str, network["widths"]), "output"]
    layers = enumerate(zip(units, report["activations"], strict=False), 1)
    yield table(("Layer", "Units", "Activation"), ((str(i), *layer) for i, layer in layers))
    yield (
        f"{report['parameters']:,} parameters in {report['ensemble']} network(s); "
        f"{network['epochs']} epochs, batch {network['batch_size']}, "
        f"learning rate {network['learning_rate']}, weight decay {network['weight_decay']}.\n"
    )
    rows = {
        "This model": report["test"],
        "ReLU, trained the same way": report["baseline"],
        "(This model on the rows that selected it)": report.get("selected_on"),
    }
    rows |= {f"Front, size {point['size']:,}": point["test"] for point in report["front"]}
    yield table(
        (f"On {report['n_test_rows']} untouched rows", *report["test"]),
        ((name, *map(as_score, scores.values())) for name, scores in rows.items() if scores),
    )
    yield f"\nThe model is in {path}."

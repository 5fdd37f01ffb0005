"""The commands and their options."""

import os
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from platformdirs import user_cache_path
from typer import Argument, Option

from deap_geaf import __version__
from deap_geaf.cli.workspace import Workspace
from deap_geaf.errors import InputError
from deap_geaf.importing import import_for_good

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Preset = Annotated[Literal["default", "paper"], Option(help="paper reproduces; default wins.")]
Population = Annotated[int | None, Option(min=2, max=100_000, help="Individuals a generation.")]
Generations = Annotated[int | None, Option(min=0, help="The last generation; the first is 0.")]
TimeLimit = Annotated[float | None, Option(min=0, metavar="SECONDS", help="Stop in time for this.")]
Jobs = Annotated[int | None, Option(min=1, help="Cores to use. By default all.")]
Out = Annotated[Path | None, Option(help="Folder for checkpoint and model. By default in runs/.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Spread the work over Dask.")]
Tracking = Annotated[bool, Option(help="Log to MLflow.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of the summary.")]
Header = Annotated[bool | None, Option(help="Whether the first row holds names, if unclear.")]
Decimal = Annotated[Literal[".", ","] | None, Option(help="The decimal mark, if unclear.")]
Delimiter = Annotated[str | None, Option(help="The character between cells, if unclear.")]
Quotes = Annotated[bool | None, Option(help="Whether quotation marks enclose cells, if unclear.")]
DayFirst = Annotated[
    bool | None, Option("--day-first/--month-first", help="The order in dates, if unclear.")
]
NA = Annotated[
    Literal["class", "missing"] | None, Option(help="What NA means in a target, if unclear.")
]
Test = Annotated[Path | None, Option(help="A file of test rows. By default a quarter is held out.")]
Groups = Annotated[str | None, Option(metavar="COLUMN", help="Hold out whole groups of this.")]
Order = Annotated[str | None, Option(metavar="COLUMN", help="Hold out the latest rows by this.")]
Shuffle = Annotated[bool, Option("--shuffle", help="Hold out random rows, whatever their order.")]

#: Each option that chooses a kind of task, with those that only that kind reads.
_TASK_OPTIONS = {
    "tasks": ("inputs",),
    "data": ("test", "groups", "order", "shuffle"),
    "env": ("memory", "episodes", "threshold"),
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"deap-geaf {__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Evolve what neurons compute."""


@app.command()
def activations(
    data: Annotated[str, Argument(help="A table, picture or WAV file, or a name such as wbcd.")],
    target: Annotated[
        list[str] | None,
        Option(help="The column to predict; by default the last. Repeat for more numeric ones."),
    ] = None,
    task: Annotated[
        Literal["classification", "regression"] | None, Option(help="By default from the target.")
    ] = None,
    positive: Annotated[str | None, Option(help="The class that F1 is about.")] = None,
    metric: Annotated[
        str | None,
        Option(metavar="NAME", help="Select by this scikit-learn scorer, such as roc_auc."),
    ] = None,
    class_weight: Annotated[
        list[str] | None, Option(help="balanced, or LABEL=WEIGHT. Repeat for more labels.")
    ] = None,
    loss: Annotated[
        Literal["squared", "absolute"], Option(help="The error that a regression minimises.")
    ] = "squared",
    log_target: Annotated[
        bool, Option("--log-target", help="Learn the logarithm of a skewed target.")
    ] = False,
    drop: Annotated[list[str] | None, Option(help="A column to leave out.")] = None,
    keep: Annotated[list[str] | None, Option(help="A column to use, if taken for an ID.")] = None,
    test: Test = None,
    groups: Groups = None,
    order: Order = None,
    shuffle: Shuffle = False,
    na: NA = None,
    header: Header = None,
    delimiter: Delimiter = None,
    quotes: Quotes = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    preset: Annotated[
        Literal["default", "paper", "signal"] | None,
        Option(help="paper reproduces; signal fits every row, and is for pictures and sounds."),
    ] = None,
    hidden_layers: Annotated[
        int | None,
        Option(min=0, metavar="N", help="One network of N+1 Dense(8), trained as in the paper."),
    ] = None,
    grammar: Annotated[Path | None, Option(help="A BNF file that writes activations.")] = None,
    input_grammar: Annotated[
        Path | None, Option(help="A BNF file that writes input neurons.")
    ] = None,
    evolve_output: Annotated[
        bool, Option("--evolve-output", help="Evolve the output function too.")
    ] = False,
    max_parameters: Annotated[int | None, Option(min=1, help="A bound on the model.")] = None,
    against: Annotated[
        Literal["parameters", "operations"] | None, Option(help="Also save the front against this.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="One seed decides the whole run.")] = 0,
    population: Population = None,
    generations: Generations = None,
    time_limit: TimeLimit = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Out = None,
    tracking: Tracking = True,
    json: Json = False,
) -> None:
    """Evolve a network's activation functions on a table, a picture or a sound."""
    options = dict(locals())
    from deap_geaf.data.signals import is_signal

    several = len({*(target or ())}) > 1
    options["target"] = target if several else target and target[0]
    options["preset"] = preset or ("signal" if is_signal(data) else "default")
    options["task"] = task or ("regression" if several or is_signal(data) else None)
    _start("activations", Path(data).stem, options)


@app.command()
def behaviors(
    tasks: Annotated[
        str | None,
        Option(
            help="Gates or truth tables such as 0110, with commas. By default xor,and,or,nand,nor."
        ),
    ] = None,
    inputs: Annotated[int | None, Option(help="Bits in a pattern. By default 2.")] = None,
    env: Annotated[
        list[str] | None,
        Option(metavar="ID", help="An environment, such as Pendulum-v1,g=5. Repeat for more."),
    ] = None,
    memory: Annotated[
        Literal["recurrent", "plastic"] | None, Option(help="How a network in --env remembers.")
    ] = None,
    episodes: Annotated[
        int | None, Option(min=1, help="For each network, task and generation. By default 8 or 2.")
    ] = None,
    threshold: Annotated[
        list[str] | None,
        Option(metavar="[ID=]RETURN", help="The return that solves; by default Gymnasium's."),
    ] = None,
    data: Annotated[str | None, Option(help="A table whose --targets are the tasks.")] = None,
    targets: Annotated[str | None, Option(help="Columns of --data, with commas.")] = None,
    test: Test = None,
    groups: Groups = None,
    order: Order = None,
    shuffle: Shuffle = False,
    na: NA = None,
    header: Header = None,
    delimiter: Delimiter = None,
    quotes: Quotes = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    preset: Preset = "default",
    encoding: Annotated[
        Literal["substrate", "direct", "neat"] | None,
        Option(help="By default a substrate; for --data and --env, direct. neat is plain NEAT."),
    ] = None,
    sparse: Annotated[
        bool, Option("--sparse", help="A substrate that keeps only the links that it needs.")
    ] = False,
    activation: Annotated[
        str | None, Option(help="A name or an expression, for all tasks.")
    ] = None,
    evolve_tasks: Annotated[
        bool, Option("--evolve-tasks", help="Evolve named gates' NT vectors and activations too.")
    ] = False,
    aggregation: Annotated[
        Literal["product", "min", "mean"] | None, Option(help="How the tasks' scores combine.")
    ] = None,
    depth: Annotated[int | None, Option(help="The substrate's finest level, up to 12.")] = None,
    discovery: Annotated[
        Literal["emr", "quadtree", "grid"] | None, Option(help="How neurons are placed.")
    ] = None,
    topology: Annotated[
        str | None,
        Option(
            help="feedforward, hidden_only, with_backward, with_lateral, with_self or "
            "full_recurrent."
        ),
    ] = None,
    max_hidden: Annotated[int | None, Option(help="A bound on a substrate's neurons.")] = None,
    config: Annotated[Path | None, Option(help="A neat-python configuration file.")] = None,
    hidden: Annotated[
        list[int] | None, Option(help="A hidden layer's neurons. Repeat for more layers.")
    ] = None,
    gradient_steps: Annotated[
        int | None, Option(min=0, help="Direct: Adam steps in each evaluation.")
    ] = None,
    seed: Annotated[
        int | None,
        Option(min=0, help="One seed decides the whole run. By default --config's, or 0."),
    ] = None,
    seeds: Annotated[int, Option(min=1, max=10_000, help="Run this many, from --seed on.")] = 1,
    population: Population = None,
    generations: Generations = None,
    time_limit: TimeLimit = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Out = None,
    tracking: Tracking = True,
    json: Json = False,
) -> None:
    """Evolve one network that does several tasks."""
    options = dict(locals())
    _check_one_kind(options)
    _start("behaviors", "behaviors", options)


@app.command()
def predict(
    model: Annotated[Path, Argument(help="A model's file, or its run's folder.")],
    data: Annotated[Path, Argument(help="A table with the model's input columns.")],
    task: Annotated[str | None, Option(help="One of a behaviors model's. By default all.")] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add a column for each class.")
    ] = False,
    out: Annotated[Path | None, Option(help="A new file. By default standard output.")] = None,
    header: Header = None,
    delimiter: Delimiter = None,
    quotes: Quotes = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
) -> None:
    """Write a model's prediction for each row, as CSV."""
    from deap_geaf.cli import predictions

    hints = {"header": header, "delimiter": delimiter, "quotes": quotes, "decimal": decimal}
    predictions.run(model, data, task, probabilities, out, day_first=day_first, **hints)


@app.command()
def export(
    model: Annotated[Path, Argument(help="A model's file, or its run's folder.")],
    format: Annotated[Literal["keras", "savedmodel", "tflite", "numpy", "c", "onnx"], Option()],
    out: Annotated[Path | None, Option(help="A new path. By default beside the model.")] = None,
) -> None:
    """Write a model in a form that runs without this package."""
    from deap_geaf.exporting.files import FORMATS
    from deap_geaf.loading import load

    stem = model / "model" if model.is_dir() else model.with_suffix("")
    out = out or Path(f"{stem}{FORMATS[format] or '_savedmodel'}")
    load(model).export(format, out)
    print(out)


@app.command()
def reproduce(
    paper: Annotated[Literal["activations", "behaviors"], Argument()],
    names: Annotated[
        list[str] | None, Argument(help="Experiments such as table2, or tables such as pima.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="A small budget, to see it work.")] = False,
    full: Annotated[bool, Option("--full", help="The paper's counts throughout.")] = False,
    data_dir: Annotated[
        Path | None, Option(help="A folder with heart.data, pima.csv and sonar.csv, for OpenML's.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Annotated[Path | None, Option(help="By default runs/reproduce-PAPER-SIZE.")] = None,
    tracking: Tracking = True,
    json: Json = False,
) -> None:
    """Run a paper's experiments, and report them beside its figures.

    The same command goes on where it was stopped.
    """
    if quick and full:
        raise InputError("choose one of --quick and --full")
    size = "quick" if quick else "full" if full else "usual"
    options: dict[str, Any] = {
        "paper": paper,
        "names": names,
        "size": size,
        "jobs": jobs,
        "tracking": tracking,
    }
    options |= {"quick": quick, "full": full}
    options |= {"scheduler": scheduler, "data_dir": data_dir and str(data_dir.absolute())}
    out = out or Path("runs") / f"reproduce-{paper}-{size}"
    _run(Workspace.create_or_extend(out, "reproduce", options), json)


@app.command()
def resume(
    directory: Annotated[Path, Argument(help="A run's --out folder.")],
    generations: Generations = None,
    time_limit: TimeLimit = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Go on with a run, in the same MLflow run and with the same result as if unbroken.

    A larger --generations or --time-limit extends it. Both count from the run's start.
    """
    budget = {"generations": generations, "time_limit": time_limit, "jobs": jobs}
    changes = {name: value for name, value in budget.items() if value is not None}
    _run(Workspace.reopen(directory, changes | {"scheduler": scheduler}), json)


@app.command()
def upload(directory: Annotated[Path, Argument(help="A run's folder, or its history's.")]) -> None:
    """Log the history of a run that could not reach MLflow."""
    from deap_geaf import tracking

    inner = Workspace.history_in(directory)
    if not tracking.upload(inner if inner.is_dir() else directory):
        raise typer.Exit(1)
    print("The history is in MLflow.")


def _check_one_kind(options: dict[str, Any]) -> None:
    """Refuse the options of a kind of task that was not chosen."""
    chosen = [kind for kind in _TASK_OPTIONS if options[kind] is not None] or ["tasks"]
    if chosen[1:]:
        raise InputError(f"choose one of --{chosen[0]} and --{chosen[1]}")
    if bool(options["data"]) != bool(options["targets"]):
        raise InputError("--data and --targets go together")
    for kind, names in _TASK_OPTIONS.items():
        if kind not in chosen and (given := [name for name in names if options[name]]):
            raise InputError(f"--{given[0]} is for --{kind}")


def _start(command: str, name: str, options: dict[str, Any]) -> None:
    out, as_json = options.pop("out"), options.pop("json")
    if options["data"] and Path(options["data"]).is_file():
        options["data"] = Path(options["data"])
    options = {k: str(v.absolute()) if isinstance(v, Path) else v for k, v in options.items()}
    _run(Workspace.create(out, name, command, options), as_json)


def _cache_jax_programs() -> None:
    """Compiling is most of a short run. Through the environment, workers share the cache too."""
    defaults = {
        "JAX_COMPILATION_CACHE_DIR": str(user_cache_path("deap_geaf") / "jax"),
        "JAX_COMPILATION_CACHE_MAX_SIZE": str(2**27),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    os.environ.update(defaults | dict(os.environ))
    warnings.filterwarnings("ignore", "Error .* persistent compilation cache")


def _run(workspace: Workspace, as_json: bool) -> None:
    _cache_jax_programs()
    options, module = workspace.options, f"deap_geaf.cli.{workspace.command}"
    with workspace, ExitStack() as helpers:
        # Each loads its libraries on another core, while this process loads its own.
        if options.tracking:
            from deap_geaf.tracking.uploader_process import uploader_started_early

            helpers.enter_context(uploader_started_early())
        if getattr(options, "seeds", 1) > 1 and not options.scheduler:
            from deap_geaf.algorithms.processes import workers_started_early

            helpers.enter_context(workers_started_early(module, options.seeds, options.jobs))
        import_for_good(module).run(workspace, as_json)

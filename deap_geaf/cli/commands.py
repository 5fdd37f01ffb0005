"""The commands and their options."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from deap_geaf.cli.workspace import Workspace

app = typer.Typer(
    help="Evolve what neurons compute.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Preset = Annotated[Literal["default", "paper"], Option(help="paper reproduces; default wins.")]
Seed = Annotated[int, Option(min=0, help="One seed decides the whole run.")]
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


@app.command()
def activations(
    data: Annotated[str, Argument(help="A table, or a name such as wbcd or spirals.")],
    target: Annotated[
        str | None, Option(help="The column to predict. By default the last.")
    ] = None,
    task: Annotated[
        Literal["classification", "regression"] | None, Option(help="By default from the target.")
    ] = None,
    positive: Annotated[str | None, Option(help="The class that F1 is about.")] = None,
    drop: Annotated[list[str] | None, Option(help="A column to leave out.")] = None,
    keep: Annotated[list[str] | None, Option(help="A column to use, if taken for an ID.")] = None,
    header: Header = None,
    decimal: Decimal = None,
    preset: Preset = "default",
    hidden_layers: Annotated[
        int | None,
        Option(min=0, metavar="N", help="One network of N+1 Dense(8), trained as in the paper."),
    ] = None,
    grammar: Annotated[Path | None, Option(help="A BNF file that writes activations.")] = None,
    evolve_output: Annotated[
        bool, Option("--evolve-output", help="Evolve the output function too.")
    ] = False,
    max_parameters: Annotated[int | None, Option(min=1, help="A bound on the model.")] = None,
    against: Annotated[
        Literal["parameters", "operations"] | None, Option(help="Also save the front against this.")
    ] = None,
    seed: Seed = 0,
    population: Population = None,
    generations: Generations = None,
    time_limit: TimeLimit = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Out = None,
    tracking: Tracking = True,
    json: Json = False,
) -> None:
    """Evolve a network's activation functions on a table."""
    if Path(data).exists():
        data = str(Path(data).absolute())
    _start("activations", Path(data).stem, locals())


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


def _start(command: str, name: str, options: dict[str, Any]) -> None:
    out, as_json = options.pop("out"), options.pop("json")
    options = {k: str(v.absolute()) if isinstance(v, Path) else v for k, v in options.items()}
    _run(Workspace.create(out, name, command, options), as_json)


def _run(workspace: Workspace, as_json: bool) -> None:
    with workspace:
        import_module(f"deap_geaf.cli.{workspace.command}").run(workspace, as_json)

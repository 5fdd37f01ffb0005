"""From the options of ``deap-geaf behaviors`` to settings and tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from deap_geaf import behaviors, cppn
from deap_geaf.behaviors import Settings, Task
from deap_geaf.cli.rows import Rows, read_rows
from deap_geaf.cli.workspace import Workspace
from deap_geaf.errors import InputError

_USUAL_GATES = "xor,and,or,nand,nor"


@dataclass(frozen=True)
class Environments:
    """Makes the tasks of ``--env`` in whichever process runs a seed."""

    texts: Sequence[str]
    thresholds: Sequence[str]
    activation: str | None

    def __call__(self, seed: int) -> list[Task]:
        thresholds: dict[str, float] = {}
        for text in self.thresholds:
            name, _, number = text.rpartition("=")
            try:
                thresholds |= dict.fromkeys([name] if name else self.texts, float(number))
            except ValueError:
                raise InputError(f"a --threshold is like -200 or ID=-200, not {text}") from None
        return behaviors.episode_tasks(
            self.texts, thresholds=thresholds, activation=self.activation
        )


def settings_of(workspace: Workspace, config: cppn.Config | None, settings: Settings) -> Settings:
    """With the options applied to the ``settings`` that suit the tasks."""
    options = workspace.options
    if workspace.settings:
        settings = Settings.from_json(workspace.settings)
    elif options.preset != "default":
        settings = behaviors.PRESETS[options.preset]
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
        "memory",
        "episodes",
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


def patterns_of(workspace: Workspace) -> tuple[list[Task], Rows | None]:
    """Gates, or the tasks of a table with its rows."""
    options = workspace.options
    if not options.data:
        names = _USUAL_GATES if options.tasks is None else options.tasks
        fixed = {"activation": options.activation, "evolve": options.evolve_tasks}
        return behaviors.boolean_tasks(names, options.inputs, **fixed), None
    rows = read_rows(workspace, [name.strip() for name in options.targets.split(",")])
    tasks = behaviors.table_tasks(rows.X, rows.y, rows.table.types)
    return [replace(task, activation=options.activation) for task in tasks], rows

"""From the options of ``deap-geaf behaviors`` to settings and tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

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


def settings_of(workspace: Workspace, config: cppn.Config | None, usual: Settings) -> Settings:
    """The options, applied to a preset or to the ``usual`` settings for this kind of task."""
    options, saved = workspace.options, workspace.settings
    settings = Settings.from_json(saved) if saved else _preset(options, usual)
    settings = settings.changed(**workspace.given("encoding"))
    if config and settings.encoding == "direct":
        raise InputError("--config is for a substrate, or for --encoding neat")
    settings = settings.with_config(config) if config else settings
    same_names = "population", "generations", "aggregation", "gradient_steps", "memory", "episodes"
    settings = settings.changed(**workspace.given(*same_names))
    layout = workspace.given("hidden", "topology", "depth", "discovery", "max_hidden")
    if settings.encoding == "substrate":
        return settings.changed(substrate=layout)
    if settings.encoding == "direct":
        return _direct(settings, layout)
    for name in (*layout, "activation", "evolve_tasks"):
        if name in layout or getattr(options, name):
            raise InputError(f"--{name.replace('_', '-')} is not for --encoding neat")
    return settings


def _preset(options: SimpleNamespace, usual: Settings) -> Settings:
    if options.sparse and options.encoding == "direct":
        raise InputError("--sparse is for a substrate, or for --encoding neat")
    if options.preset != "default":
        usual = behaviors.PRESETS[options.preset]
    elif options.encoding == "neat":
        usual = behaviors.NEAT
    elif options.sparse and not (options.env or options.config):
        return behaviors.SPARSE
    if not options.sparse:
        return usual
    return usual.changed(encoding=options.encoding or "substrate").sparse()


def _direct(settings: Settings, layout: dict[str, Any]) -> Settings:
    topology, hidden = layout.pop("topology", "feedforward"), layout.pop("hidden", settings.hidden)
    if topology not in ("feedforward", "full_recurrent"):
        raise InputError("the direct encoding's topologies are feedforward and full_recurrent")
    if layout:
        raise InputError("--depth, --discovery and --max-hidden are for a substrate")
    return settings.changed(recurrent=topology == "full_recurrent", hidden=hidden)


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

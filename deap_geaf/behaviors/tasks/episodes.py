"""Tasks of episodes from text, as the command line gives them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from deap_geaf.behaviors.tasks.task import Task
from deap_geaf.control.environment import Environment
from deap_geaf.control.finding import read_variant
from deap_geaf.errors import check_choice


def episode_tasks(
    environments: str | Iterable[str],
    *,
    thresholds: Mapping[str, float] | None = None,
    activation: str | None = None,
) -> list[Task]:
    """A task for each id, which parameters may follow, as in ``"Pendulum-v1,g=5"``.

    Where variants of an environment differ only in the numbers that they give to the same
    parameters, those numbers are their descriptions. ``thresholds`` are returns by a task's name,
    or by an id for all its variants. ``activation`` fixes one for all.
    """
    texts = [environments] if isinstance(environments, str) else list(environments)
    variants, thresholds = [read_variant(text) for text in texts], thresholds or {}
    for name in thresholds:
        check_choice("task", name, dict.fromkeys([*texts, *(name for name, _ in variants)]))
    tasks = [
        Task.from_environment(
            name,
            parameters,
            name=text,
            activation=activation,
            threshold=thresholds.get(text, thresholds.get(name)),
        )
        for text, (name, parameters) in zip(texts, variants, strict=True)
    ]
    found = [task.environment for task in tasks if task.environment]
    return [
        replace(task, description=_description(own, found))
        for task, own in zip(tasks, found, strict=True)
    ]


def _description(own: Environment, environments: list[Environment]) -> dict[str, float] | None:
    variants = [other for other in environments if other.name == own.name]
    if any(
        other.parameters.keys() != own.parameters.keys()
        or other.interface.spaces != own.interface.spaces
        for other in variants
    ):
        return None
    columns = {key: [other.parameters[key] for other in variants] for key in own.parameters}
    varied = {key: column for key, column in columns.items() if column[1:] != column[:-1]}
    if all(type(value) in (int, float) for column in varied.values() for value in column):
        return {key: own.parameters[key] for key in varied} or None
    return None

"""Tasks of episodes from text, as the command line gives them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from deap_geaf.behaviors.tasks.task import Task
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
    return [replace(task, description=_description(task, tasks)) for task in tasks]


def _description(task: Task, tasks: list[Task]) -> dict[str, float] | None:
    assert task.environment and task.interface
    own = task.environment.parameters
    variants = [
        t.environment
        for t in tasks
        if t.environment and t.environment.name == task.environment.name
    ]
    if any(
        v.parameters.keys() != own.keys() or v.interface[:3] != task.interface[:3] for v in variants
    ):
        return None
    varied = {k: v for k, v in own.items() if any(other.parameters[k] != v for other in variants)}
    are_numbers = all(type(v.parameters[k]) in (int, float) for v in variants for k in varied)
    return varied if varied and are_numbers else None

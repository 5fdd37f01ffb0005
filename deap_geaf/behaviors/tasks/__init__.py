"""Tasks, and the ways to score networks on them."""

from deap_geaf.behaviors.tasks.classics import boxes_task, retina_tasks
from deap_geaf.behaviors.tasks.episodes import episode_tasks
from deap_geaf.behaviors.tasks.gates import PALETTE, UNIQUE_ACTIVATIONS, boolean_tasks
from deap_geaf.behaviors.tasks.task import Task, table_tasks

__all__ = [
    "PALETTE",
    "UNIQUE_ACTIVATIONS",
    "Task",
    "boolean_tasks",
    "boxes_task",
    "episode_tasks",
    "retina_tasks",
    "table_tasks",
]

"""Tasks, and the ways to score networks on them."""

from deap_geaf.behaviors.tasks.gates import PALETTE, UNIQUE_ACTIVATIONS, boolean_tasks
from deap_geaf.behaviors.tasks.task import Task, table_tasks

__all__ = ["PALETTE", "UNIQUE_ACTIVATIONS", "Task", "boolean_tasks", "table_tasks"]

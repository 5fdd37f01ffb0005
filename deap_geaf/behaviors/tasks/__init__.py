"""Tasks, and the ways to score networks on them."""

from deap_geaf.behaviors.tasks.gates import GATES, PALETTE, UNIQUE_ACTIVATIONS, boolean_tasks
from deap_geaf.behaviors.tasks.scoring import FitnessFunction, FunctionScoring, Scoring
from deap_geaf.behaviors.tasks.task import NT, Task, check_together, table_tasks

__all__ = [
    "GATES",
    "NT",
    "PALETTE",
    "UNIQUE_ACTIVATIONS",
    "FitnessFunction",
    "FunctionScoring",
    "Scoring",
    "Task",
    "boolean_tasks",
    "check_together",
    "table_tasks",
]

"""One network with several behaviors, chosen by a modulator vector and an activation."""

from deap_geaf.behaviors.evaluator import Evaluator
from deap_geaf.behaviors.model import Model
from deap_geaf.behaviors.network import Modulation
from deap_geaf.behaviors.search import Result, add_task, search
from deap_geaf.behaviors.settings import PRESETS, TABLES, Settings
from deap_geaf.behaviors.tasks import Task, boolean_tasks, table_tasks
from deap_geaf.behaviors.toolbox import make_toolbox

__all__ = [
    "PRESETS",
    "TABLES",
    "Evaluator",
    "Model",
    "Modulation",
    "Result",
    "Settings",
    "Task",
    "add_task",
    "boolean_tasks",
    "make_toolbox",
    "search",
    "table_tasks",
]

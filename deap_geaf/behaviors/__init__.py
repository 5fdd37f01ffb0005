"""One network with several behaviors, chosen by a modulator vector and an activation."""

from deap_geaf.behaviors.adding import add_task
from deap_geaf.behaviors.episode_evaluator import EpisodeEvaluator
from deap_geaf.behaviors.evaluator import Evaluator
from deap_geaf.behaviors.model import Model
from deap_geaf.behaviors.network import Modulation, Networks
from deap_geaf.behaviors.settings import CONTROL, DESCRIBED, PRESETS, TABLES, Settings
from deap_geaf.behaviors.spaces import Space, Vector
from deap_geaf.behaviors.tasks import Task, boolean_tasks, episode_tasks, table_tasks
from deap_geaf.behaviors.toolbox import make_toolbox
from deap_geaf.searching import Result, search

__all__ = [
    "CONTROL",
    "DESCRIBED",
    "PRESETS",
    "TABLES",
    "EpisodeEvaluator",
    "Evaluator",
    "Model",
    "Modulation",
    "Networks",
    "Result",
    "Settings",
    "Space",
    "Task",
    "Vector",
    "add_task",
    "boolean_tasks",
    "episode_tasks",
    "make_toolbox",
    "search",
    "table_tasks",
]

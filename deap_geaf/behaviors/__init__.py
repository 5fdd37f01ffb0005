"""One network with several behaviors, chosen by a modulator vector and an activation."""

from deap_geaf.behaviors.adding import add_task
from deap_geaf.behaviors.episode_evaluator import EpisodeEvaluator
from deap_geaf.behaviors.evaluator import Evaluator
from deap_geaf.behaviors.model import Model
from deap_geaf.behaviors.network import Modulation, Networks
from deap_geaf.behaviors.plain.model import PlainModel
from deap_geaf.behaviors.settings import (
    CONTROL,
    DESCRIBED,
    NEAT,
    PRESETS,
    SPARSE,
    TABLES,
    Settings,
)
from deap_geaf.behaviors.spaces import Space, Vector
from deap_geaf.behaviors.tasks import (
    Task,
    boolean_tasks,
    boxes_task,
    episode_tasks,
    retina_tasks,
    table_tasks,
)
from deap_geaf.behaviors.toolbox import make_toolbox
from deap_geaf.searching import Result, search

__all__ = [
    "CONTROL",
    "DESCRIBED",
    "NEAT",
    "PRESETS",
    "SPARSE",
    "TABLES",
    "EpisodeEvaluator",
    "Evaluator",
    "Model",
    "Modulation",
    "Networks",
    "PlainModel",
    "Result",
    "Settings",
    "Space",
    "Task",
    "Vector",
    "add_task",
    "boolean_tasks",
    "boxes_task",
    "episode_tasks",
    "make_toolbox",
    "retina_tasks",
    "search",
    "table_tasks",
]

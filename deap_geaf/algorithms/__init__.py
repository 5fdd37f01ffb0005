"""One generation loop, and the algorithms on it. Nothing here knows a genome."""

from deap_geaf.algorithms.ask_tell import ask, eaAskTell, tell
from deap_geaf.algorithms.batching import CachedEvaluator, batched_map
from deap_geaf.algorithms.charts import Chart
from deap_geaf.algorithms.checkpoint import Checkpoint, SavedRun
from deap_geaf.algorithms.cluster import DaskMap
from deap_geaf.algorithms.elites import Elites, eaMapElites
from deap_geaf.algorithms.elitist import eaElitist
from deap_geaf.algorithms.individuals import start_from
from deap_geaf.algorithms.loop import Step, evolve
from deap_geaf.algorithms.novelty import eaNovelty
from deap_geaf.algorithms.processes import map_in_processes
from deap_geaf.algorithms.progress import Progress, fitness_summary, records_of
from deap_geaf.algorithms.selection import selFailedLast
from deap_geaf.algorithms.speciated import eaSpeciated
from deap_geaf.algorithms.stopping import Interruption, Stop
from deap_geaf.algorithms.strategies import Rung, eaMuLambda, selTruncation
from deap_geaf.fitness import Scored
from deap_geaf.seeding import seeded

__all__ = [
    "CachedEvaluator",
    "Chart",
    "Checkpoint",
    "DaskMap",
    "Elites",
    "Interruption",
    "Progress",
    "Rung",
    "SavedRun",
    "Scored",
    "Step",
    "Stop",
    "ask",
    "batched_map",
    "eaAskTell",
    "eaElitist",
    "eaMapElites",
    "eaMuLambda",
    "eaNovelty",
    "eaSpeciated",
    "evolve",
    "fitness_summary",
    "map_in_processes",
    "records_of",
    "seeded",
    "selFailedLast",
    "selTruncation",
    "start_from",
    "tell",
]

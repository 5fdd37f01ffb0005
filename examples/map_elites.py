"""MAP-Elites: the best substrate for three gates, at each number of links and each modularity."""

import random

from deap_geaf import behaviors
from deap_geaf.algorithms import Elites, eaMapElites
from deap_geaf.plots.behaviors import plot_substrate
from deap_geaf.tracking import MLflowLogger

settings = behaviors.Settings(
    substrate={"hidden": [12], "expression": "output"}, objective="loss", population=200
)
tasks = behaviors.boolean_tasks("xor,and,or")
evaluator = behaviors.Evaluator(tasks, settings, descriptors=["modularity"])
toolbox, elites = evaluator.toolbox(), Elites.grid({"links": (0, 36), "modularity": (0, 0.7)}, 12)

random.seed(0)
with MLflowLogger() as logger:  # it draws the archive when the search ends
    eaMapElites(
        toolbox.population(), toolbox, elites, 0.2, 1.0, 80, verbose=False, callbacks=[logger]
    )
    solved = [elite for elite in elites if evaluator.is_solved(elite)]
    smallest = min(solved, key=lambda elite: elite.fitness.details["links"])
    logger.log_figure(plot_substrate(smallest, evaluator), "smallest.png")

print(f"{len(solved)} of {len(elites)} elites do all three gates")
print(f"The smallest has {smallest.fitness.details['links']} links")

"""The retina: one sparse network says "left and right" or "left or right", by its modulators."""

from dataclasses import replace

from deap_geaf import behaviors
from deap_geaf.plots.behaviors import explain
from deap_geaf.tracking import MLflowLogger

tasks = [replace(task, activation="tanh") for task in behaviors.retina_tasks("and,or")]
evaluator = behaviors.Evaluator(tasks, behaviors.SPARSE)

with MLflowLogger() as logger:
    result = behaviors.search(evaluator, time_limit=20, callbacks=[logger])
    for name, figure in explain(result.model, tasks, result.logbook).items():
        logger.log_figure(figure, name)

model = result.model
print(result.scores)
print(f"{model.links} of {model.possible_links} possible links, modularity {model.modularity:.2f}")

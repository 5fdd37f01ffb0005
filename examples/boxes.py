"""Find the larger box in 11 × 11 pictures, then draw the same network for larger ones."""

import numpy as np

from deap_geaf import behaviors
from deap_geaf.plots.behaviors import explain
from deap_geaf.tracking import MLflowLogger

tasks = [behaviors.boxes_task(side=11)]  # Task(name, pictures, rows_and_columns, kind="location")
evaluator = behaviors.Evaluator(tasks, behaviors.Settings(population=150))

with MLflowLogger() as logger:
    result = behaviors.search(evaluator, time_limit=60, callbacks=[logger])
    for name, figure in explain(result.model, tasks, result.logbook).items():
        logger.log_figure(figure, name)

    for side in (11, 33, 55):
        model, unseen = result.model.redraw(side), behaviors.boxes_task(side, seed=1)
        miss = np.linalg.norm(model.predict(unseen.inputs) - unseen.targets, axis=1).mean()
        logger.log_metrics({f"miss_at_{side}": miss})
        print(f"{side} × {side}: {model.links:,} links miss by {miss:.2f} pixels")

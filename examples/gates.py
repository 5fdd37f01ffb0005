"""One network for five gates: CPPNs draw it, from a toolbox built by hand."""

import random

from deap import base, tools

from deap_geaf import behaviors, cppn
from deap_geaf.algorithms import Stop, batched_map, eaSpeciated
from deap_geaf.plots.behaviors import explain
from deap_geaf.tracking import MLflowLogger

tasks = behaviors.boolean_tasks("xor,and,or,nand,nor")  # each with its NT vector and activation
evaluator = behaviors.Evaluator(tasks, behaviors.PRESETS["paper"])
config = cppn.Config(output_activation="plain_tanh")  # or Config.from_file, for neat-python's files

toolbox = base.Toolbox()
toolbox.register("individual", cppn.initCPPN, cppn.CPPN, config)
toolbox.register("mate", cppn.cxCPPN)
toolbox.register("mutate", cppn.mutCPPN, config=config)
toolbox.register("distance", cppn.CPPN.distance, config=config)
toolbox.register("evaluate", evaluator)
toolbox.register("map", batched_map)  # a generation runs as a few jitted calls
toolbox.register("describe", evaluator.describe)  # each task's accuracy and the sizes, for the log

random.seed(0)
population = [toolbox.individual() for _ in range(750)]
best = tools.HallOfFame(1)

with MLflowLogger(params={"seed": 0}) as logger:
    population, logbook = eaSpeciated(
        population,
        toolbox,
        cxpb=1.0,
        mutpb=1.0,
        ngen=100,
        halloffame=best,
        callbacks=[logger],
        stop=Stop(target=1.0),
    )
    model = evaluator.model(best[0])
    for name, figure in explain(model, tasks, logbook).items():
        logger.log_figure(figure, name)

for task in tasks:
    print(task.name, model.predict(task.inputs, task=task.name))

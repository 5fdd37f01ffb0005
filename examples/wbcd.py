"""The GEAF paper's search on the Wisconsin breast cancer table, from a toolbox built by hand."""

import random

from deap import base, tools

from deap_geaf import activations, ge, plots
from deap_geaf.algorithms import batched_map, eaElitist
from deap_geaf.data import hold_out, load_table
from deap_geaf.tracking import MLflowLogger

table = load_table("wbcd")
X, X_test, y, y_test = hold_out(table.X, table.y, seed=0)

# The paper's grammar and network, but with scaled inputs, and scored on 4 folds × 4 seeds.
settings = activations.PRESETS["paper"].changed(scale_inputs=True, protocol="folds", finalists=3)
evaluator = activations.Evaluator(activations.Dataset(X, y, settings), settings, seed=0)

toolbox = base.Toolbox()
toolbox.register("individual", ge.initRandom, ge.Individual, length=30, max_codon=100)
toolbox.register("mate", ge.cxOnePoint)
toolbox.register("mutate", ge.mutOneCodon, max_codon=100)
toolbox.register("select", ge.selPairedTournament)
toolbox.register("evaluate", evaluator)
toolbox.register("map", batched_map)  # a generation trains at once, on all cores
toolbox.register("describe", evaluator.describe)  # diversity and cache hits, for the log

random.seed(0)
population = [toolbox.individual() for _ in range(50)]
best = tools.HallOfFame(20)

with MLflowLogger(params={"seed": 0, "data": table.fingerprint}) as logger:
    population, logbook = eaElitist(
        population, toolbox, cxpb=0.9, mutpb=0.2, ngen=15, halloffame=best, callbacks=[logger]
    )
    model, _ = activations.deliver(best, evaluator)
    relu = activations.fit_baseline(model, evaluator)
    scores = {
        "test": model.assess(X_test, y_test),
        "baseline": relu.assess(X_test, y_test),
    }
    logger.log_metrics(scores)
    logger.log_figure(plots.plot_activations(model.activations), "activations.png")

print(model.activations, scores)

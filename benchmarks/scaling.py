"""Each interface, warm, as one size grows: ``python benchmarks/scaling.py``."""

import resource
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import best_seconds, print_table, run_command
from deap import algorithms, tools

from deap_geaf import GEAFClassifier, activations, behaviors
from deap_geaf.algorithms import seeded


def table(rows, columns):
    X = np.random.default_rng(0).normal(size=(rows, columns))
    return X, (X[:, 0] * X[:, 1] > 0).astype(int)


def stock(toolbox, population, generations):
    toolbox.register("select", tools.selTournament, tournsize=3)
    with seeded(0):
        individuals = [toolbox.individual() for _ in range(population)]
        algorithms.eaSimple(individuals, toolbox, 0.5, 0.5, generations, verbose=False)


def activation_doors(rows=400, columns=10, population=12, generations=2, **network):
    X, y = table(rows, columns)
    budget = {"population": population, "generations": generations}
    settings = activations.Settings().with_hidden_layers(1).changed(**budget, **network)

    def evaluator():
        return activations.Evaluator(activations.Dataset(X, y, settings), settings)

    yield best_seconds(lambda: activations.search(evaluator()), 1)
    yield best_seconds(lambda: stock(activations.make_toolbox(evaluator()), **budget), 1)
    yield best_seconds(lambda: GEAFClassifier(settings=settings, random_state=0).fit(X, y), 1)
    with tempfile.TemporaryDirectory() as folder:
        X, y = table(rows * 4 // 3, columns)  # the command sets a quarter aside
        pd.DataFrame(X).assign(y=y).to_csv(path := Path(folder, "t.csv"), index=False)
        line = ("activations", path, "--hidden-layers", 1, "--no-tracking", *options(budget))
        yield None if network else run_command(*line)[1]


def behavior_doors(tasks=5, inputs=5, population=200, generations=5, depth=1):
    rng = np.random.default_rng(0)  # random tables, which so small a budget does not solve
    bits = ["".join(rng.choice(["0", "1"], 2**inputs)) for _ in range(tasks)]
    budget = {"population": population, "generations": generations}
    settings = behaviors.Settings().changed(**budget, substrate={"depth": depth})
    evaluator = behaviors.Evaluator(behaviors.boolean_tasks(bits), settings)
    yield best_seconds(lambda: behaviors.search(evaluator), 2)
    yield best_seconds(lambda: stock(behaviors.make_toolbox(evaluator), **budget), 1)
    line = ("behaviors", "--tasks", ",".join(bits), "--depth", depth, "--no-tracking")
    yield min(run_command(*line, *options(budget))[1] for _ in range(2))


def options(values):
    return [part for name, value in values.items() for part in (f"--{name}", value)]


def report(header, doors, sizes):
    rows = [
        (
            ", ".join(f"{name} {value:,}" for name, value in size.items()) or "usual",
            *("" if seconds is None else f"{seconds:.2f}" for seconds in doors(**size)),
        )
        for size in ({}, *sizes)
    ]
    print_table(header, rows)


def large_table():
    """The default search under a time limit, and prediction."""
    X, y = table(100_000, 100)
    model = GEAFClassifier(time_limit=15, random_state=0)
    yield "Fit 100,000 × 100 with `time_limit=15`, s", best_seconds(partial(model.fit, X, y), 1)
    yield "Peak memory so far, GB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    X, started = np.tile(X.astype(np.float32), (10, 1)), time.perf_counter()
    model.predict(X)
    yield "Predict 1,000,000 × 100, s", time.perf_counter() - started


next(activation_doors(generations=0))  # loads the kernel
print_table(("Estimator", "Measured"), [(name, f"{s:.1f}") for name, s in large_table()])
report(
    ("Activations, seconds", "Toolbox", "`eaSimple`", "Estimator", "Command"),
    activation_doors,
    [
        *({"rows": 4000}, {"columns": 100}, {"population": 120}, {"generations": 20}),
        *({"batch_sizes": 40}, {"batch_sizes": 40, "widths": 80}),
        {"batch_sizes": 40, "widths": 256},
    ],
)
report(
    ("Behaviors, seconds", "Toolbox", "`eaSimple`", "Command"),
    behavior_doors,
    [{"tasks": 50}, {"inputs": 8}, {"population": 2000}, {"generations": 50}, {"depth": 10}],
)

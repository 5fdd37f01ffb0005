"""The default regressor, with at most 500 parameters, beside a Gaussian process.

    python benchmarks/emulators.py

Each has 1,000 rows. An error is the RMSE on 5,000 other rows without noise, over their deviation.
"""

import argparse
import time
from functools import partial

import numpy as np
from common import print_machine, print_table, remembered
from emulation_functions import FUNCTIONS, sample
from gaussian_process import GaussianProcess
from scipy.stats import gmean

from deap_geaf import GEAFRegressor

OURS = partial(GEAFRegressor, max_parameters=500, random_state=0)
MODELS = {"GP": GaussianProcess, "GEAF": OURS, "tanh": partial(OURS, activations="tanh")}


def measure(function, name, noise):
    (X, y), (X_test, y_test) = sample(function, 1000, 0, noise), sample(function, 5000, 1)
    started = time.perf_counter()
    model = MODELS[name]().fit(X, y)
    seconds = time.perf_counter() - started
    error = np.sqrt(np.mean((model.predict(X_test) - y_test) ** 2)) / y_test.std()
    return {"error": error, "seconds": seconds, "activations": getattr(model, "activations_", [])}


def report(names, noise):
    def result(*key):
        return remembered(arguments.results, [*key, noise], partial(measure, *key, noise))

    rows, ratios = [], []
    for function in FUNCTIONS:
        peer, ours = result(function, "GP"), [result(function, name) for name in names]
        ratios.append([own["error"] / peer["error"] for own in ours])
        cells = (f"{ratio:.2f}" for ratio in ratios[-1])
        functions = ", ".join(f"`{text}`" for text in ours[0]["activations"])
        rows.append(
            (function, f"{peer['error']:.1e}", *cells, round(ours[0]["seconds"]), functions)
        )
    rows.append(("Geometric mean", "", *(f"{mean:.2f}" for mean in gmean(ratios)), "", ""))
    over = (f"{name} over it" for name in names)
    print_table((f"Noise {noise:.0%}", "GP's error", *over, "Seconds", "Activations"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--results", default="runs/emulators.jsonl", help="Delete it to start over."
    )
    arguments = parser.parse_args()
    print_machine()
    report(["GEAF", "tanh"], 0.0)
    report(["GEAF"], 0.01)

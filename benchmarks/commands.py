"""Whole commands, cold and warm, with their memory: ``python benchmarks/commands.py``."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from common import COMMAND, best_seconds, one_core, print_table, run_command
from sklearn.datasets import make_classification

from deap_geaf.tracking import MLflowLogger

DEMO = ("activations", "spirals", "--hidden-layers", 1)
PAPER = ("behaviors", "--preset", "paper")
UNSOLVED = (*PAPER, "--activation", "tanh")


def whole(folder):
    X, y = make_classification(768, 8, random_state=0, flip_y=0.3)  # the shape of Pima
    Path(folder, "t.csv").write_text(
        "\n".join(",".join(map(str, [*row, label])) for row, label in zip(X, y, strict=True))
    )
    geaf = ("activations", Path(folder, "t.csv"), "--preset", "paper", "--hidden-layers", 3)
    long = (*UNSOLVED, "--population", 100, "--generations")
    caches = {"NUMBA_CACHE_DIR": folder, "XDG_CACHE_HOME": folder}
    lines = {
        "`make demo`'s command, empty caches": DEMO,
        "`make demo`'s command": DEMO,
        "the same, untracked": (*DEMO, "--no-tracking"),
        "`paper` activations, 768 × 8, 100 × 500": geaf,
        "`paper` behaviors, empty caches": PAPER,
        "`paper` behaviors": PAPER,
        "the same, untracked ": (*PAPER, "--no-tracking"),
        "`paper` behaviors, 30 seeds": (*PAPER, "--seeds", 30),
        "default behaviors, depth 8": ("behaviors", "--depth", 8, "--generations", 3),
        "500 generations of 100": (*long, 500),
        "5,000 generations of 100": (*long, 5000),
    }
    for name, line in lines.items():
        _, seconds, megabytes = run_command(*line, environment=caches)
        yield name.strip(), f"{seconds:.1f}", f"{megabytes:,.0f}"


def ratios():
    def search_seconds():
        line = ("activations", "wbcd", "--generations", 10, "--no-tracking")
        return run_command(*line)[0]["search_seconds"]

    def seeds_seconds():
        return run_command(*PAPER, "--seeds", 30, "--no-tracking")[1]

    def pace(*options):
        return run_command(*UNSOLVED, "--generations", 200, *options)[0]["seconds_per_generation"]

    def spin(copies):
        line = [sys.executable, "-c", "sum(i * i for i in range(30_000_000))"]
        return best_seconds(
            lambda: [p.wait() for p in [*map(subprocess.Popen, [line] * copies)]], 3
        )

    yield "Two cores against one, unrelated loops: the ceiling", f"{2 * spin(1) / spin(2):.2f}×"
    for name, measure in {
        "the activation search": search_seconds,
        "30 seeds": seeds_seconds,
    }.items():
        two = measure()
        with one_core():
            yield f"Two cores against one, {name}", f"{measure() / two:.2f}×"
    tracked, untracked = np.min([(pace(), pace("--no-tracking")) for _ in range(3)], axis=0)
    yield "A `paper` generation, tracked against untracked", f"{tracked / untracked:.2f}×"
    record = dict.fromkeys(map(str, range(24)), 0.5)
    with (
        tempfile.TemporaryDirectory() as folder,
        MLflowLogger(tracking_uri=f"sqlite:///{folder}/mlflow.db") as logger,
    ):
        seconds = best_seconds(lambda: [logger.log_generation(n, **record) for n in range(200)])
    yield "The logger's own share of that generation", f"{seconds / 200 / untracked:.1%}"
    starts = {"import deap_geaf": [sys.executable, "-c", "import deap_geaf"]}
    for name, line in (starts | {"deap-geaf --help": [COMMAND, "--help"]}).items():
        yield f"`{name}`", f"{best_seconds(partial(subprocess.check_output, line)):.2f} s"


with tempfile.TemporaryDirectory() as folder:
    print_table(("Command, tracked", "Seconds", "Peak MB, all processes"), list(whole(folder)))
print_table(("What", "Measured"), list(ratios()))

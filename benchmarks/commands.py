"""Whole commands, cold and warm, with their memory: ``python benchmarks/commands.py``."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from common import COMMAND, ROOT, best_seconds, one_core, print_table, run_command
from sklearn.datasets import make_classification

DEMO = ("activations", ROOT / "examples" / "airfoil.csv", "--max-parameters", 200)
PAPER = ("behaviors", "--preset", "paper")
SHORT = {"activations": ("activations", "spirals", "--hidden-layers", 1), "behaviors": PAPER}


def whole(folder):
    X, y = make_classification(768, 8, random_state=0, flip_y=0.3)  # the shape of Pima
    np.savetxt(table := Path(folder, "t.csv"), np.c_[X, y], "%g", ",")
    geaf = ("activations", table, "--preset", "paper", "--hidden-layers", 3)
    long = (*PAPER, "--activation", "tanh", "--population", 100, "--generations", 2000)
    caches = {"NUMBA_CACHE_DIR": folder, "XDG_CACHE_HOME": folder}
    lines = {
        "`make demo`'s command, empty caches": DEMO,
        "`make demo`'s command": DEMO,
        "`paper` activations, 768 × 8, 100 × 500": geaf,
        "`paper` behaviors, empty caches": PAPER,
        "`paper` behaviors, 2,000 generations of 100": long,
    }
    for name, line in lines.items():
        _, seconds, megabytes = run_command(*line, environment=caches)
        yield name, f"{seconds:.1f}", f"{megabytes:,.0f}"


def tracking(folder):
    """MLflow makes a store's tables at its first run."""
    existing = {"MLFLOW_TRACKING_URI": f"sqlite:///{folder}/mlflow.db"}
    run_command(*PAPER, environment=existing)
    for name, line in SHORT.items():
        ways = (
            partial(run_command, *line, "--no-tracking"),
            partial(run_command, *line, environment=existing),
            partial(run_command, *line),
        )
        untracked, *tracked = np.median([[way()[1] for way in ways] for _ in range(3)], axis=0)
        yield name, f"{untracked:.1f}", *(f"+{seconds - untracked:.1f}" for seconds in tracked)


def ratios():
    def search_seconds():
        line = ("activations", "wbcd", "--generations", 2, "--no-tracking")
        return run_command(*line)[0]["search_seconds"]

    def seeds_seconds():
        return run_command(*PAPER, "--seeds", 30, "--no-tracking")[1]

    def spin(copies):
        line = [sys.executable, "-c", "sum(i * i for i in range(30_000_000))"]
        return best_seconds(
            lambda: [p.wait() for p in [*map(subprocess.Popen, [line] * copies)]], 2
        )

    yield "Two cores against one, unrelated loops: the ceiling", f"{2 * spin(1) / spin(2):.2f}×"
    for name, measure in {
        "the activation search": search_seconds,
        "30 seeds": seeds_seconds,
    }.items():
        two = measure()
        with one_core():
            yield f"Two cores against one, {name}", f"{measure() / two:.2f}×"
    starts = {"import deap_geaf": [sys.executable, "-c", "import deap_geaf"]}
    for name, line in (starts | {"deap-geaf --help": [COMMAND, "--help"]}).items():
        yield f"`{name}`", f"{best_seconds(partial(subprocess.check_output, line)):.2f} s"


with tempfile.TemporaryDirectory() as folder:
    print_table(("Command, tracked", "Seconds", "Peak MB, all processes"), list(whole(folder)))
    header = "A short command, seconds", "Untracked", "Tracked", "Tracked in a new store"
    print_table(header, list(tracking(folder)))
print_table(("What", "Measured"), list(ratios()))

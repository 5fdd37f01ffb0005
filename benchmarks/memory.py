"""Tasks that need memory, and one whose reward switches within a lifetime.

python benchmarks/memory.py [--encoding substrate] [--results FILE]
"""

import argparse
from functools import partial

import numpy as np
from common import print_table, remembered
from control_tasks import BlindCartPole, Reversal, TMaze

from deap_geaf import behaviors
from deap_geaf.behaviors import CONTROL, EpisodeEvaluator, Task

SEEDS = range(10)
TASKS = {
    "T-maze": Task.from_environment(TMaze(), threshold=0.95),
    "CartPole without velocities": Task.from_environment(BlindCartPole(), threshold=475),
    "Reversal": Task.from_environment(Reversal()),
}
MEMORIES = {
    "none": {},
    "recurrent": {"memory": "recurrent"},
    "plastic": {"memory": "plastic"},
    "plastic, unmodulated": {
        "memory": "plastic",
        "modulation": CONTROL.modulation._replace(plasticity=False),
    },
}


def run(task, changes, seed):
    settings = CONTROL.changed(generations=400, **changes)
    result = behaviors.search(EpisodeEvaluator([task], settings, jobs=1), seed=seed)
    return result.scores[task.name], result.solved


def cell(options, name, memory):
    one = partial(run, TASKS[name], {"encoding": options.encoding, **MEMORIES[memory]})
    key = options.encoding, name, memory
    runs = [remembered(options.results, (*key, seed), partial(one, seed)) for seed in SEEDS]
    returns, solved = np.array(runs).T
    shown = f"{returns.mean():.3g} ± {returns.std(ddof=1) / len(returns) ** 0.5:.2g}"
    return shown if TASKS[name].threshold is None else f"{shown}; {solved.sum():.0f} solved"


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--encoding", default="direct")
    parser.add_argument("--results", default="runs/memory.jsonl")
    options = parser.parse_args()
    rows = [[name, *(cell(options, name, memory) for memory in MEMORIES)] for name in TASKS]
    print_table(["Mean return ± its standard error", *MEMORIES], rows)

"""HyperNEAT's classic tasks, the quadtree's cap, and the pace of long runs.

python benchmarks/geometry.py boxes|retina|quadtree|long [--seeds N] [--results FILE]

Each run is a new process on a core of its own, and its seconds include JAX's compiling.
"""

import argparse
import os
import resource
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from queue import SimpleQueue
from statistics import fmean, median

import numpy as np
from common import print_machine, print_table, remembered

from deap_geaf import behaviors
from deap_geaf.algorithms import records_of
from deap_geaf.behaviors import PRESETS, SPARSE, Evaluator, Settings, boolean_tasks, retina_tasks

DENSE = SPARSE.changed(link_cost=0, substrate={"expression": "threshold", "locality": ""})
ONE_GOAL = retina_tasks("and")
RETINAS = {
    "`SPARSE`": (ONE_GOAL, SPARSE),
    "without link expression": (ONE_GOAL, DENSE),
    "two goals, both tanh": (
        [replace(t, activation="tanh") for t in retina_tasks("and,or")],
        SPARSE,
    ),
    "`Settings().sparse()`, whose CPPNs grow": (ONE_GOAL, Settings().sparse()),
}

_PROCESSES = get_context("forkserver")
_PROCESSES.set_forkserver_preload(["deap_geaf.behaviors"])


def find_boxes(_, seed):
    result = behaviors.search(
        Evaluator([behaviors.boxes_task(seed=seed)]), seed=seed, time_limit=60
    )
    misses = []
    for side in (11, 33, 55):
        unseen = behaviors.boxes_task(side, 1000, seed=1000 + seed)
        said = result.model.redraw(side).predict(unseen.inputs)
        misses.append(np.linalg.norm(said - unseen.targets, axis=1).mean())
    return [result.seconds, *misses, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10]


def solve_retina(name, seed):
    result = behaviors.search(Evaluator(*RETINAS[name]), seed=seed, time_limit=120)
    records, model = records_of(result.logbook), result.model
    first = next((record["gen"] for record in records if record["solved"]), len(records))
    until_solved = sum(record["seconds"] for record in records[: first + 1])
    share = model.links / model.possible_links
    return [result.solved, until_solved, result.seconds, share, model.modularity]


def share_cut(depth, seed):
    substrate = {"discovery": "quadtree", "depth": depth}
    settings = Settings(substrate=substrate, population=150, generations=100)
    result = behaviors.search(Evaluator(boolean_tasks(), settings), seed=seed)
    return [result.solved, fmean(result.logbook.chapters["substrates"].select("cut")) / 150]


def pace(_, seed):
    """Milliseconds and genes in generations 100 to 199, and in the last hundred."""
    settings = PRESETS["paper"].changed(generations=999, threshold=2.0)
    result = behaviors.search(Evaluator(boolean_tasks(activation="tanh"), settings), seed=seed)
    rows = [
        (1000 * record["seconds"], record["cppn_nodes"]["mean"] + record["cppn_links"]["mean"])
        for record in records_of(result.logbook)
    ]
    return [*np.median(rows[100:200], axis=0), *np.median(rows[900:], axis=0)]


def runs(function, condition, options):
    """An array with a row for each seed."""
    cores = SimpleQueue()
    for core in os.sched_getaffinity(0):
        cores.put(core)

    def on_a_free_core(seed):
        core = cores.get()
        with ProcessPoolExecutor(1, _PROCESSES, os.sched_setaffinity, (0, {core})) as pool:
            outcome = pool.submit(function, condition, seed).result()
        cores.put(core)
        return outcome

    def run(seed):
        key = function.__name__, condition, seed
        return remembered(options.results, key, lambda: on_a_free_core(seed))

    with ThreadPoolExecutor(cores.qsize()) as threads:
        return np.array([*threads.map(run, range(options.seeds))], float)


def spread(values, form):
    return f"{median(values):{form}} ({max(values):{form}})" if len(values) else ""


def boxes(options):
    columns = zip(runs(find_boxes, "", options).T, (".1f", ".2f", ".2f", ".2f", ".0f"), strict=True)
    header = "Seconds", "Miss at 11", "at 33", "at 55", "Peak MB"
    print_table(header, [[spread(*column) for column in columns]])


def retina(options):
    rows = []
    for name in RETINAS:
        outcomes = runs(solve_retina, name, options)
        _, first, last, share, modularity = outcomes[outcomes[:, 0] > 0].T
        seconds = spread(first, ".0f"), spread(last, ".0f")
        rows.append((name, len(first), *seconds, spread(share, ".0%"), spread(modularity, ".2f")))
    print_table(("Search", "Solved", "First, s", "Ended, s", "Links", "Modularity"), rows)


def quadtree(options):
    outcomes = {depth: runs(share_cut, depth, options).T for depth in (2, 3)}
    rows = [
        (depth, int(sum(solved)), spread(cut, ".0%")) for depth, (solved, cut) in outcomes.items()
    ]
    print_table(("Depth", "Solved", "Substrates cut"), rows)


def long(options):
    early, early_genes, late, late_genes = runs(pace, "", options).T
    row = spread(early_genes, ".0f"), spread(late_genes, ".0f"), spread(late / early, ".2f")
    print_table(("Genes, early", "Genes, late", "Late time over early"), [row])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (boxes, retina, quadtree, long)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--results", default="runs/geometry.jsonl")
    options = parser.parse_args()
    print_machine()
    parts[options.part](options)

"""Mapping and symbolic regression beside GRAPE: ``python benchmarks/grammars.py``."""

import contextlib
import io
import random
import runpy
import tempfile
import warnings
from pathlib import Path

import grape
import numpy as np
from common import ROOT, best_seconds, print_table
from deap import algorithms, base, creator, tools

from deap_geaf import ge

EXAMPLE = runpy.run_path(str(ROOT / "examples" / "symbolic_regression.py"))
OURS, X, Y = EXAMPLE["grammar"], EXAMPLE["x"], EXAMPLE["y"]
with tempfile.TemporaryDirectory() as folder:  # GRAPE reads no ranges
    digits = " | ".join("0123456789")
    Path(folder, "g.bnf").write_text(OURS.text.replace("GE_RANGE:10", digits))
    THEIRS = grape.Grammar(Path(folder, "g.bnf"))


def mapping(depth):
    genomes = [ge.initSensible(list, OURS, depth // 2, depth) for _ in range(1000)]

    def ours():
        return [OURS.map(codons).phenotype for codons in genomes]

    def theirs():
        return [grape.mapper_eager(codons, THEIRS, 100)[0] for codons in genomes]

    assert ours() == theirs()
    return f"Map 1,000 genomes, depth up to {depth}", best_seconds(ours), best_seconds(theirs, 2)


def our_regression():
    toolbox = runpy.run_path(str(ROOT / "examples" / "symbolic_regression.py"))["toolbox"]
    population = [toolbox.individual() for _ in range(500)]
    algorithms.eaSimple(population, toolbox, 0.8, 1.0, 50, EXAMPLE["stats"], tools.HallOfFame(1))


def their_regression():
    def error(individual, _):
        if individual.invalid:
            return (np.nan,)
        return (np.mean((eval(individual.phenotype, {"x": X, "sin": np.sin}) - Y) ** 2),)

    toolbox = base.Toolbox()
    toolbox.register("evaluate", error)
    toolbox.register("select", tools.selTournament, tournsize=7)
    toolbox.register("mate", grape.crossover_onepoint)
    toolbox.register("mutate", grape.mutation_int_flip_per_codon)
    # Its own initialiser passes a float to `randint`, which Python refuses.
    genomes = [ge.initSensible(list, OURS, 2, 6) for _ in range(500)]
    population = [creator.Peer(codons, THEIRS, 7, "eager") for codons in genomes]
    grape.ge_eaSimpleWithElitism(
        population, toolbox, 0.8, 0.01, 50, 0, THEIRS, 255, 11,  # it counts the leaves' level too
        report_items=["gen"], stats=EXAMPLE["stats"], halloffame=tools.HallOfFame(1),
    )  # fmt: skip


def five_seeds(run):
    def all_seeds():
        for seed in range(5):
            random.seed(seed)
            run()

    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        return best_seconds(all_seeds, 1) / 5


creator.create("Minimum", base.Fitness, weights=(-1.0,))
creator.create("Peer", grape.Individual, fitness=creator.Minimum)
random.seed(0)
regression = "Symbolic regression, 500 × 50", *map(five_seeds, (our_regression, their_regression))
print_table(
    ("Work", "Ours, ms", "GRAPE, ms", "Ratio"),
    [
        (name, f"{ours * 1e3:,.0f}", f"{theirs * 1e3:,.0f}", f"{theirs / ours:.1f}×")
        for name, ours, theirs in (mapping(6), mapping(10), regression)
    ],
)

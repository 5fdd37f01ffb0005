"""Choose the networks that a search starts from, by cross-validation on many tables.

    python benchmarks/portfolio.py --data-dir DIR [--max-parameters 1000] > portfolio.csv

The candidates are today's portfolio and random networks. Its first stays: the linear model.
"""

import argparse
import csv
import random
import sys
from functools import partial
from pathlib import Path

import numpy as np
from common import remembered
from joblib import Parallel, delayed
from table_peers import Outer, tables_in

from deap_geaf import ge
from deap_geaf.activations import Dataset, Evaluator, Genome, Settings
from deap_geaf.activations.operators import individual_of
from deap_geaf.activations.portfolio import Start, portfolio

ACTIVATIONS = ["relu(x)", "relu(x)", "gelu(x)", "gelu(x)", "swish(x)", "tanh(x)", "sin(2 * x)"]
# A blend has several networks, so a table's four best count.
SHARES = np.array([0.4, 0.3, 0.2, 0.1])
# Logarithms of errors: the most that one table can count, and the price of an evaluation's work.
FARTHEST, PRICE = 0.25, 0.002 / Settings().max_work
SPLIT = 9  # none of those that the benchmarks report


def decoded(start, genome):
    return genome.decode(individual_of(start, genome))


def drawn(settings):
    """A random network that a table of twelve columns has room for."""
    genome = Genome(settings, (12, 1, 12))
    while True:
        inputs = genome.input_grammar.phenotype(ge.initRandom(list, genome.length))
        choices = {name: random.choice(getattr(settings, name)) for name in genome.genes}
        start = Start(random.choice(ACTIVATIONS), choices, inputs)
        if (network := decoded(start, genome)) and min(network.widths) >= 8:
            return start


def measure(path, starts, settings, results):
    """For each start, the logarithm of its error, and its work."""
    outer = Outer(path, SPLIT)
    task = "regression" if outer.regression else "classification"
    evaluator = Evaluator(Dataset(outer.X, outer.y, settings, task=task), jobs=1)

    def one(start):
        if not (network := decoded(start, evaluator.genome)):
            return np.inf, 0
        error = np.nan_to_num(1 - evaluator.score.assess(network).score, nan=np.inf)
        return np.log(error) / (2 if outer.regression else 1), evaluator.cost(network)

    key = [path.stem, settings.max_parameters]
    return [remembered(results, [*key, *start], partial(one, start)) for start in starts]


def chosen(gaps, work, count):
    """Each time the candidate that most lowers the tables' gaps to their best."""
    places = [0]

    def left(place):
        best = np.sort(gaps[:, [*places, place]])[:, : len(SHARES)]
        return (best @ SHARES[: best.shape[1]]).mean() + PRICE * work[place]

    while len(places) < count:
        places.append(min(set(range(len(work))) - set(places), key=left))
    return places


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--max-parameters", type=int)
    parser.add_argument("--draws", type=int, default=60)
    parser.add_argument("--results", default="runs/portfolio.jsonl")
    arguments = parser.parse_args()
    settings = Settings(max_parameters=arguments.max_parameters)
    present = portfolio(Genome(settings))
    random.seed(0)
    starts = [*present, *(drawn(settings) for _ in range(arguments.draws))]
    jobs = (
        delayed(measure)(path, starts, settings, arguments.results)
        for path in tables_in(arguments.data_dir)
    )
    errors, work = np.moveaxis(Parallel(-1)(jobs), 2, 0)
    gaps = np.minimum(errors - errors.min(axis=1, keepdims=True), FARTHEST)
    best = [starts[place] for place in chosen(gaps, work.mean(axis=0), settings.population)]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["inputs", "activation", *best[0].choices])
    for start in best:
        writer.writerow(
            [start.inputs, start.activation, *map("{:g}".format, start.choices.values())]
        )

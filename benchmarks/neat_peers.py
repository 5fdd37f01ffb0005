"""A whole generation on XOR, beside PUREPLES, neat-python and TensorNEAT.

python benchmarks/neat_peers.py --pureples DIR --neat-python DIR --tensorneat DIR [--results FILE]

Each folder is a clone, whose own configuration files are used. It needs the `control-peers` extra.
"""

import argparse
import configparser
import random
import sys
import tempfile
import time
from contextlib import redirect_stdout
from functools import cache, partial
from pathlib import Path
from statistics import fmean, median
from unittest.mock import MagicMock

import jax
import neat
import numpy as np
from common import one_core, print_machine, print_table, remembered

from deap_geaf import behaviors, cppn

#: The seeds, and the generations for substrates and for plain NEAT.
SEEDS, SHORT, LONG = range(10), 10, 50
(XOR,) = behaviors.boolean_tasks("xor")
PATTERNS = [*zip(XOR.inputs.tolist(), XOR.targets.tolist(), strict=True)]


def ours(settings, generations, seed):
    """A threshold that cannot be reached keeps it going."""
    settings = settings.changed(threshold=2.0, generations=generations, patience=None)
    result = behaviors.search(behaviors.Evaluator([XOR], settings), seed=seed)
    return result.logbook.select("seconds")[1:]


def in_neat_python(path, population, respond, generations, seed):
    """Each generation's seconds. ``respond(genome, config)`` gives a function of a pattern."""
    parser, starts = configparser.ConfigParser(), []
    parser.read(path)
    parser["NEAT"].update(pop_size=str(population), no_fitness_termination="True")
    parser["DefaultGenome"].setdefault("single_structural_mutation", "false")
    with tempfile.NamedTemporaryFile("w") as file:
        parser.write(file)
        file.flush()
        parts = neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
        config = neat.Config(neat.DefaultGenome, *parts, file.name)

    def evaluate(genomes, config):
        starts.append(time.perf_counter())
        for _, genome in genomes:
            answer = respond(genome, config)
            genome.fitness = 4 - sum((answer(x)[0] - y) ** 2 for x, y in PATTERNS)

    random.seed(seed)
    neat.Population(config).run(evaluate, generations + 1)
    return np.diff(starts).tolist()


def feed_forward(genome, config):
    return neat.nn.FeedForwardNetwork.create(genome, config).activate


def medium_substrate(genome, config):
    """The values of PUREPLES's medium XOR."""
    from pureples.es_hyperneat.es_hyperneat import ESNetwork
    from pureples.shared.substrate import Substrate

    values = {"initial_depth": 1, "max_depth": 2, "iteration_level": 1, "activation": "sigmoid"}
    values |= {"variance_threshold": 0.03, "band_threshold": 0.3, "division_threshold": 0.5}
    substrate = Substrate([(-1.0, -1.0), (0.0, -1.0), (1.0, -1.0)], [(0.0, 1.0)])
    pattern = neat.nn.FeedForwardNetwork.create(genome, config)
    design = ESNetwork(substrate, pattern, values | {"max_weight": 5.0})
    network = design.create_phenotype_network()

    def answer(inputs):
        network.reset()
        return [network.activate([*inputs, 1.0]) for _ in range(design.activations)][-1]

    return answer


@cache
def compiled_tensorneat(nodes, links):
    from tensorneat import algorithm, genome, problem
    from tensorneat.common import ACT
    from tensorneat.pipeline import Pipeline

    shape = genome.DefaultGenome(2, 1, nodes, links, output_transform=ACT.sigmoid)
    pipeline = Pipeline(algorithm.NEAT(shape, 1000), problem.XOR())
    return pipeline, jax.jit(pipeline.step)


def in_tensorneat(nodes, links, seed):
    """Its compiled step alone, without its own loop's bookkeeping."""
    (pipeline, step), seconds = compiled_tensorneat(nodes, links), []
    pipeline.seed = seed
    with redirect_stdout(None):
        state = pipeline.setup()
    for _ in range(SHORT + 2):  # its arrays have one size, and the first two may compile
        started = time.perf_counter()
        state, *_ = jax.block_until_ready(step(state))
        seconds.append(time.perf_counter() - started)
    return seconds[2:]


def contests(options):
    medium = Path(options.pureples, "pureples/experiments/xor/config_cppn_xor")
    xor = Path(options.neat_python, "examples/xor/config-feedforward")
    # Its two levels of division are our depth 1.
    quadtree = {
        "discovery": "quadtree",
        "initial_depth": 0,
        "depth": 1,
        "inputs": [(-1, -1), (1, -1)],
    }
    substrate = behaviors.Settings(substrate=quadtree, population=150)
    plain = behaviors.NEAT.with_config(cppn.Config.from_file(xor)).changed(population=1000)
    return {
        "ES-HyperNEAT, 150": {
            "ours": partial(ours, substrate.with_config(cppn.Config.from_file(medium)), SHORT),
            "ours, with our own CPPN": partial(ours, substrate, SHORT),
            "PUREPLES": partial(in_neat_python, medium, 150, medium_substrate, SHORT),
        },
        "plain NEAT, 1,000": {
            "ours": partial(ours, plain, LONG),
            "neat-python": partial(in_neat_python, xor, 1000, feed_forward, LONG),
            "TensorNEAT": partial(in_tensorneat, 50, 100),
            "TensorNEAT, 10 nodes and 20 links": partial(in_tensorneat, 10, 20),
        },
    }


def rows(options):
    for contest, runners in contests(options).items():
        means = {who: [] for who in runners}
        for who, runner in runners.items():
            if who.startswith("ours"):
                runner(len(SEEDS))  # compiles
        for seed in SEEDS:  # in turns, so that all meet the same machine
            for who, runner in runners.items():
                key = contest, who, seed
                means[who].append(fmean(remembered(options.results, key, partial(runner, seed))))
        for who, own in means.items():
            ratio = median(own) / median(means["ours"])
            yield contest, who, f"{1000 * median(own):,.1f}", f"{ratio:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for peer in ("--pureples", "--neat-python", "--tensorneat"):
        parser.add_argument(peer, required=True)
    parser.add_argument("--results", default="runs/neat_peers.jsonl")
    options = parser.parse_args()
    sys.path[:0] = [options.pureples, str(Path(options.tensorneat, "src"))]
    sys.modules |= dict.fromkeys(("graphviz", "gym", "brax", "mujoco_playground"), MagicMock())
    print_machine()
    with one_core():
        print_table(("Work", "Library", "ms a generation", "Times ours"), list(rows(options)))

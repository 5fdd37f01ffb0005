"""A generation of behaviors beside neat-python: ``python benchmarks/generations.py``."""

import random
import statistics
import tempfile
from pathlib import Path

import neat
from common import best_seconds, print_table

from deap_geaf import cppn
from deap_geaf.behaviors import PRESETS, Evaluator, boolean_tasks, search

ENDLESS = PRESETS["paper"].changed(threshold=2.0, generations=30)
NEAT_SECTIONS = """
[NEAT]
pop_size = 750
fitness_criterion = max
fitness_threshold = 2
reset_on_extinction = True
no_fitness_termination = True
[DefaultSpeciesSet]
compatibility_threshold = 3.5
[DefaultStagnation]
species_fitness_func = max
max_stagnation = 40
species_elitism = 2
[DefaultReproduction]
elitism = 3
survival_threshold = 0.2
min_species_size = 1
[DefaultGenome]
"""


def bare_neat_python():
    """Reproduction and speciation alone: every fitness is a random number."""
    genes = {**cppn.config.DEFAULTS, "activation_options": "tanh sin gauss"}
    kinds = neat.DefaultReproduction, neat.DefaultSpeciesSet, neat.DefaultStagnation
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "config")
        path.write_text(NEAT_SECTIONS + "".join(f"{k} = {v}\n" for k, v in genes.items()))
        population = neat.Population(neat.Config(neat.DefaultGenome, *kinds, path), seed=0)

    def guess(genomes, _):
        for _, genome in genomes:
            genome.fitness = random.random()

    return statistics.median(best_seconds(lambda: population.run(guess, 1), 1) for _ in range(30))


ours, theirs = (
    search(Evaluator(boolean_tasks(), ENDLESS)).seconds_per_generation,
    bare_neat_python(),
)
work = "A `paper` generation of 750", "neat-python, evaluating nothing"
print_table(
    ("Work", "Peer", "Ours, ms", "Peer, ms", "Ratio"),
    [(*work, f"{ours * 1e3:.1f}", f"{theirs * 1e3:,.0f}", f"{theirs / ours:.1f}×")],
)

"""A generation of behaviors beside neat-python: ``python benchmarks/generations.py``."""

import random
import runpy
import statistics
import tempfile
from pathlib import Path

import neat
from common import ROOT, best_seconds, print_table

from deap_geaf import cppn
from deap_geaf.behaviors import PRESETS, Evaluator, boolean_tasks, search
from deap_geaf.substrate import develop

discover = runpy.run_path(str(ROOT / "tests" / "substrate" / "recursive.py"))["discover"]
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


def quadtree():
    """Our whole generation, our discovery, and the recursion's discovery on the same genomes."""
    settings = ENDLESS.changed(substrate={"discovery": "quadtree"}, population=150)
    evaluator, populations = Evaluator(boolean_tasks("xor"), settings), []
    result = search(evaluator, callbacks=[lambda now: populations.append(now.population[:])])
    config, substrate = evaluator.encoding.config, evaluator.encoding.substrate

    def both(gen):
        new = [one for one in populations[gen] if id(one) not in map(id, populations[gen - 1])]
        ours = best_seconds(lambda: list(develop(new, substrate)))
        return ours, best_seconds(lambda: [discover(g, config, substrate) for g in new], 1)

    ours, theirs = map(statistics.median, zip(*map(both, range(1, 31)), strict=True))
    return result.seconds_per_generation, ours, theirs


paper = search(Evaluator(boolean_tasks(), ENDLESS)).seconds_per_generation
whole, discovery, recursion = quadtree()
pairs = {
    "A `paper` generation of 750 | neat-python, evaluating nothing": (paper, bare_neat_python()),
    "Quadtree discovery, XOR, population 150 | plain recursion": (discovery, recursion),
    "That whole generation | the recursion's discovery alone": (whole, recursion),
}
print_table(
    ("Work", "Peer", "Ours, ms", "Peer, ms", "Ratio"),
    [(k, f"{a * 1e3:.1f}", f"{b * 1e3:,.0f}", f"{b / a:.1f}×") for k, (a, b) in pairs.items()],
)

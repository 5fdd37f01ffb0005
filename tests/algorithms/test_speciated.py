import math

import pytest

from deap_geaf.algorithms import Checkpoint, eaSpeciated, seeded
from tests.algorithms.onemax import count_ones, make
from tests.helpers import timeless


def run(ngen=25, evaluate=count_ones, weights=(1.0,), **options):
    population, toolbox = make(evaluate, weights)
    toolbox.register("distance", lambda a, b: sum(x != y for x, y in zip(a, b, strict=True)))
    sizes = []
    callbacks = [lambda progress: sizes.append(len({*map(id, progress.population)}))]
    with seeded(0):
        _, logbook = eaSpeciated(
            population, toolbox, 0.8, 0.8, ngen, verbose=False, callbacks=callbacks, **options
        )
    assert set(sizes) == {20}
    return logbook


@pytest.mark.parametrize("weight", [1.0, -1.0])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"threshold": 0, "max_species": 50, "elites": 15},
        {"threshold": 1, "stagnation": 0, "elites": 0, "survival": 0},
        {"threshold": 100},
    ],
)
def test_the_size_is_exact_the_species_bounded_and_the_champion_kept(weight, options):
    logbook = run(weights=(weight,), **options)
    best = [weight * value for value in logbook.select("fitness_best")]
    assert best == sorted(best)
    assert max(logbook.select("species")) <= options.get("max_species", 10)


def test_it_improves_and_stagnant_species_die():
    assert run(40, max_species=3)[-1]["fitness_best"] >= 19
    flat = run(evaluate=lambda _: (1.0,), threshold=8, stagnation=3).select("species")
    assert min(flat) < flat[0]


def test_a_population_that_fails_as_a_whole_goes_on():
    assert run(5, lambda _: (math.nan,), stagnation=1).select("invalid") == [1.0] * 6


def test_species_are_part_of_a_checkpoint():
    run(10, stagnation=3, checkpoint=Checkpoint("run.npz"))
    resumed = run(25, stagnation=3, checkpoint=Checkpoint("run.npz"))
    assert timeless(resumed) == timeless(run(25, stagnation=3))

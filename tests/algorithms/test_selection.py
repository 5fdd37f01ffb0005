import math
import random
from functools import partial

import numpy as np
import pytest
from deap import tools

from deap_geaf import ge
from deap_geaf.algorithms import eaElitist, eaMuLambda, selFailedLast
from tests.algorithms.onemax import count_ones, make
from tests.helpers import timeless

ALGORITHMS = [eaElitist, partial(eaMuLambda, mu=20, lambda_=20)]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("select", [tools.selRoulette, tools.selStochasticUniversalSampling])
def test_a_failed_individual_has_no_share_of_a_wheel(select, algorithm):
    population, toolbox = make(lambda ind: (sum(ind) or math.nan,))
    failed = population[0]
    failed[:] = [0] * 20
    toolbox.register("select", select)
    algorithm(population, toolbox, cxpb=0, mutpb=0, ngen=1, verbose=False)
    assert (len(population), failed in population) == (20, False)
    assert len({*map(tuple, population)}) >= 8
    assert failed.fitness.values == (-math.inf,)


def test_a_wheel_turns_where_all_have_failed():
    population, toolbox = make(lambda _: (math.nan,))
    toolbox.register("select", tools.selRoulette)
    assert len(eaElitist(population, toolbox, 0.5, 0.5, 2, verbose=False)[0]) == 20


@pytest.mark.parametrize("select", [ge.selPairedTournament, tools.selBest, tools.selNSGA2])
@pytest.mark.parametrize("weight", [1.0, -2.0])
def test_selections_by_rank_choose_as_with_infinity(select, weight):
    population, _ = make(weights=(weight, 1.0))
    for individual in population:
        failed = random.random() < 0.5
        individual.fitness.wvalues = (-math.inf,) * 2 if failed else (weight * individual[0], 0.0)
    random.seed(0)
    expected = select(population, 15)
    random.seed(0)
    assert selFailedLast(population, 15, select) == expected


@pytest.mark.parametrize("number", [int, np.float32, np.array])
def test_a_bare_number_is_a_fitness_of_one_objective(number):
    def run(evaluate):
        return timeless(eaElitist(*make(evaluate), 0.5, 0.5, 2, verbose=False)[1])

    assert run(lambda ind: number(sum(ind))) == run(count_ones)

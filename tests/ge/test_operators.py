import copy
import pickle
import random
from collections import Counter
from functools import partial

import pytest
from deap import base, creator, tools
from hypothesis import given
from hypothesis import strategies as st

from deap_geaf import ge
from deap_geaf.errors import InputError
from tests.ge.strategies import grammars

BINARY = ge.Grammar("<e> ::= x | y | (<e>+<e>)")
seeds = st.integers(0, 999)
genomes = st.lists(st.integers(0, 99), max_size=12)


@given(grammars(), seeds, st.sampled_from([ge.initSensible, ge.initPIGrow]))
def test_tree_initialisers_always_map_within_their_depth(grammar, seed, initialise):
    random.seed(seed)
    limit = grammar.min_depth + 3
    individual = initialise(ge.Individual, grammar, 1, limit, max_codon=50)
    assert grammar.map(individual).depth <= limit
    assert max(individual, default=0) <= 50


def test_pi_grow_reaches_its_depth_and_sensible_ramps():
    assert {BINARY.map(ge.initPIGrow(list, BINARY, 6, 6)).depth for _ in range(50)} == {6}
    depths = {BINARY.map(ge.initSensible(list, BINARY, 2, 5)).depth for _ in range(200)}
    assert depths == {1, 2, 3, 4, 5}


def test_a_deep_full_tree_stays_bounded():
    assert max(len(ge.initSensible(list, BINARY, 60, 60)) for _ in range(4)) < 10_000


def test_unique_initialisation_is_valid_and_distinct_or_says_why_not():
    population = ge.initUnique(list, partial(ge.initRandom, list, (5, 30)), BINARY, 40)
    assert len({BINARY.phenotype(codons) for codons in population} - {None}) == 40
    with pytest.raises(InputError, match="only 2 of 3"):
        ge.initUnique(list, partial(ge.initRandom, list, 2), BINARY, 3)


@given(genomes, genomes, seeds, st.sampled_from([ge.cxOnePoint, ge.cxTwoPoint]))
def test_fixed_crossovers_keep_each_codon_in_its_place(one, other, seed, mate):
    random.seed(seed)
    children = mate(one[:], other[:])
    assert sorted(map(len, children)) == sorted([len(one), len(other)])
    assert [*map(sorted, zip(*children, strict=False))] == [
        *map(sorted, zip(one, other, strict=False))
    ]


@given(genomes, genomes, seeds, st.sampled_from([ge.cxVariableOnePoint, ge.cxVariableTwoPoint]))
def test_variable_crossovers_keep_the_codons_and_the_limit(one, other, seed, mate):
    random.seed(seed)
    a, b = mate(one[:], other[:], within=BINARY)
    assert Counter(a + b) == Counter(one + other)
    assert max(map(len, mate(one[:], other[:], max_length=12))) <= 12


def test_operators_within_the_used_codons_leave_the_tail():
    for _ in range(50):
        one, other = [2, 0, 0, *[30] * 20], [2, 1, 1, *[60] * 20]
        ge.cxTwoPoint(one, other, within=BINARY)
        ge.mutOneCodon(one, within=BINARY)
        ge.mutCodons(other, indpb=1, within=BINARY)
        assert (one[3:], other[3:]) == ([30] * 20, [60] * 20)


def test_mutation_rates():
    assert ge.mutOneCodon([-1] * 30, max_codon=100)[0].count(-1) == 29
    assert 850 < ge.mutCodons([-1] * 1000, indpb=0.1)[0].count(-1) < 950


@given(grammars(), seeds)
def test_subtree_operators_keep_individuals_valid_and_within_depth(grammar, seed):
    random.seed(seed)
    limit = grammar.min_depth + 3
    pair = [ge.initSensible(list, grammar, 1, limit) for _ in range(2)]
    for _ in range(5):
        ge.cxSubtree(*pair, grammar, max_depth=limit)
        ge.mutSubtree(pair[0], grammar, max_depth=limit)
        assert all(grammar.map(codons).depth <= limit for codons in pair)


def test_subtree_crossover_exchanges_material_of_wrapped_genomes():
    seen = set()
    for _ in range(50):
        pair = ge.cxSubtree([2, 0, 2, 0, 0], [2, 1, 1], BINARY, max_wraps=1)
        seen.add(BINARY.phenotype(pair[1]))
    assert seen == {"x", "(x+x)", "(x+y)", "(y+x)", "((x+x)+y)", "(y+(x+x))"}


def test_the_paired_tournament_never_picks_the_worst_or_one_parent_twice():
    population = [ge.Individual([i]) for i in range(6)]
    for individual in population:
        individual.fitness.values = (individual[0],)
    chosen = [individual[0] for individual in ge.selPairedTournament(population, 301)]
    assert len(chosen) == 301
    assert set(chosen) == {1, 2, 3, 4, 5}
    assert all(a != b for a, b in zip(chosen[::2], chosen[1::2], strict=False))


@pytest.mark.parametrize("select", [tools.selLexicase, tools.selNSGA2, tools.selSPEA2])
def test_deap_s_selections_work(select):
    population = [ge.Individual([i], weights=(1, -1)) for i in range(5)]
    for individual in population:
        individual.fitness.values = (individual[0], -individual[0])
    assert select(population, 1) == [[4]]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_is_whole_and_separate(clone):
    individual = ge.Individual([1, 2], weights=(-2.0,))
    individual.fitness.values = (3,)
    twin = clone(individual)
    del individual.fitness.values, individual[0]
    assert (type(twin), twin, twin.fitness.values) == (ge.Individual, [1, 2], (3,))


def test_a_creator_subclass_keeps_its_fitness():
    creator.create("Least", base.Fitness, weights=(-1.0,))
    creator.create("Mine", ge.Individual, fitness=creator.Least)
    assert copy.deepcopy(creator.Mine([1])).fitness.weights == (-1.0,)

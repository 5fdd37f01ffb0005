"""DEAP's kinds of individual, after its examples, under each of its selections."""

import array
import operator
import random
import threading
from functools import partial

import numpy as np
import pytest
from deap import base, creator, gp, tools

from deap_geaf.algorithms import Checkpoint, eaElitist, eaMuLambda
from deap_geaf.errors import InputError
from tests.algorithms.onemax import make

creator.create("Both", base.Fitness, weights=(1.0, 1.0))
creator.create("AList", list, fitness=creator.Both)
creator.create("AnArray", array.array, typecode="f", fitness=creator.Both, strategy=None)
creator.create("Steps", array.array, typecode="d")
creator.create("AVector", np.ndarray, fitness=creator.Both)
creator.create("ASet", set, fitness=creator.Both)
creator.create("ADict", dict, fitness=creator.Both)
creator.create("ATree", gp.PrimitiveTree, fitness=creator.Both)

PSET = gp.PrimitiveSet("main", 1)
PSET.addPrimitive(operator.add, 2)
PSET.addPrimitive(operator.neg, 1)
PSET.addTerminal(2)
PSET.addEphemeralConstant("constant", partial(random.uniform, -1, 1))
PSET.renameArguments(ARG0="x")


def numbers():
    return [random.random() for _ in range(4)]


def with_steps():
    individual = creator.AnArray(numbers())
    individual.strategy = creator.Steps(numbers())
    return individual


def shake(vector):
    vector += np.random.normal(size=4).astype("f")  # noqa: NPY002
    return (vector,)


def exchange(items):
    items.pop()
    items.update(random.sample(range(100), 2))
    return (items,)


def count(counts):
    counts[random.randrange(3), "key"] = random.random()
    return (counts,)


def mutate_tree(tree):
    return random.choice(
        [partial(gp.mutEphemeral, mode="all"), partial(gp.mutNodeReplacement, pset=PSET)]
    )(tree)


#: How each kind is made, mutated, and turned into numbers.
KINDS = {
    "list": (
        lambda: creator.AList(numbers()),
        partial(tools.mutGaussian, mu=0, sigma=1, indpb=1),
        list,
    ),
    "array": (
        with_steps,
        partial(tools.mutESLogNormal, c=1, indpb=1),
        lambda one: [*one, *one.strategy],
    ),
    "numpy": (lambda: creator.AVector(np.float32(numbers())), shake, list),
    "set": (lambda: creator.ASet(random.sample(range(100), 6)), exchange, list),
    "dict": (
        lambda: creator.ADict({(0, "key"): random.random()}),
        count,
        lambda one: [*one.values()],
    ),
    "tree": (
        lambda: creator.ATree(gp.genFull(PSET, 1, 3)),
        mutate_tree,
        lambda one: [gp.compile(one, PSET)(0.3), len(one)],
    ),
}


def crowded_tournament(individuals, k):
    """The parents, who come first, have the crowding distances of the generation before."""
    known = [one for one in individuals if hasattr(one.fitness, "crowding_dist")]
    winners = tools.selTournamentDCD(known, 4) if len(known) >= 4 else individuals[:4]
    chosen = winners + tools.selNSGA2(individuals, k - 4)
    tools.emo.assignCrowdingDist(chosen)
    return chosen


POINTS = tools.uniform_reference_points(2, 4)
SELECTIONS = {
    "best": lambda: tools.selBest,
    "worst": lambda: tools.selWorst,
    "random": lambda: tools.selRandom,
    "tournament": lambda: partial(tools.selTournament, tournsize=2),
    "double": lambda: partial(
        tools.selDoubleTournament, fitness_size=2, parsimony_size=1.4, fitness_first=True
    ),
    "roulette": lambda: tools.selRoulette,
    "universal": lambda: tools.selStochasticUniversalSampling,
    "lexicase": lambda: tools.selLexicase,
    "epsilon": lambda: partial(tools.selEpsilonLexicase, epsilon=0.1),
    "automatic": lambda: tools.selAutomaticEpsilonLexicase,
    "nsga2": lambda: tools.selNSGA2,
    "crowded": lambda: crowded_tournament,
    "nsga3": lambda: partial(tools.selNSGA3, ref_points=POINTS),
    "memory": lambda: tools.selNSGA3WithMemory(POINTS),
    "spea2": lambda: tools.selSPEA2,
}


def run(kind, selection, ngen, checkpoint=None):
    new, mutate, read = KINDS[kind]

    def evaluate(individual):
        total = sum(float(n) / place for place, n in enumerate(read(individual), 1))
        return 2 + np.sin(total), 2 + np.cos(3 * total)

    toolbox = base.Toolbox()
    toolbox.register("compile", gp.compile, pset=PSET)
    toolbox.register("mutate", mutate)
    toolbox.register("select", SELECTIONS[selection]())
    toolbox.register("evaluate", evaluate)
    random.seed(1)
    np.random.seed(1)  # noqa: NPY002
    population, best = (
        [new() for _ in range(8)],
        tools.HallOfFame(3, lambda a, b: read(a) == read(b)),
    )
    stats = tools.Statistics(lambda one: one.fitness.values)
    stats.register("mean", np.mean, axis=0)
    _, logbook = eaMuLambda(
        population, toolbox, 8, 8, 0, 0.6, ngen, stats, best, False, checkpoint=checkpoint
    )
    individuals = [(type(one), read(one), vars(one.fitness)) for one in (*population, *best)]
    return individuals, [mean.tolist() for mean in logbook.select("mean")]


@pytest.mark.parametrize("selection", SELECTIONS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_resumed_run_equals_an_unbroken_one(kind, selection):
    run(kind, selection, 3, Checkpoint("run.npz"))
    assert run(kind, selection, 6, Checkpoint("run.npz")) == run(kind, selection, 6)


@pytest.mark.parametrize("attribute", [threading.Lock(), lambda: 0, iter("a")])
def test_what_cannot_be_saved_is_refused_at_the_first_generation(attribute):
    def evaluate(individual):
        individual.extra = attribute
        return (sum(individual),)

    seen = []
    with pytest.raises(InputError, match="dump_individual"):
        eaElitist(*make(evaluate), 0.5, 0.5, 9, callbacks=[seen.append], checkpoint=Checkpoint("a"))
    assert len(seen) == 1


def test_trees_without_their_primitive_set_are_refused():
    population, (_, toolbox) = [KINDS["tree"][0]() for _ in range(4)], make()
    with pytest.raises(InputError, match=r"primitive set.*dump_individual"):
        eaElitist(population, toolbox, 0.5, 0.5, 9, checkpoint=Checkpoint("a"))


def test_hooks_that_could_not_load_what_they_save_are_refused():
    population, toolbox = make()
    toolbox.register("dump_individual", set)
    with pytest.raises(InputError, match="needs load_individual"):
        eaElitist(population, toolbox, 0.5, 0.5, 9, checkpoint=Checkpoint("a"))
    toolbox.register("load_individual", list)
    with pytest.raises(InputError, match="dump_individual that returns JSON"):
        eaElitist(population, toolbox, 0.5, 0.5, 9, checkpoint=Checkpoint("a"))

import copy
import pickle
import random
from pathlib import Path
from types import SimpleNamespace

import neat
import numpy as np
import pytest
from deap import algorithms, base, tools

from deap_geaf import cppn
from deap_geaf.algorithms import eaElitist, eaSpeciated
from deap_geaf.cppn.functions import ACTIVATIONS, AGGREGATIONS
from deap_geaf.errors import InputError

WILD = {
    "num_outputs": 3,
    "node_add_prob": 0.4,
    "enabled_mutate_rate": 0.1,
    "aggregation_options": AGGREGATIONS,
    "aggregation_mutate_rate": 0.1,
    "response_mutate_rate": 0.2,
    "response_mutate_power": 0.3,
}


def grown(config, steps):
    genome = cppn.initCPPN(cppn.CPPN, config)
    for _ in range(steps):
        genome.mutate(config)
    return genome


def oracle(genome, config, points):
    network = neat.nn.FeedForwardNetwork.create(genome, SimpleNamespace(genome_config=config))
    return [network.activate(point) for point in points.tolist()]


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_queries_match_neat_python_on_long_mutated_genomes(activation):
    config = cppn.Config(**WILD, activation_options=[activation, "tanh", "plain_gauss"])
    genomes = [grown(config, steps).to_neat() for steps in range(0, 150, 10)]
    links = [link for genome in genomes for link in genome.connections.values()]
    assert not all(link.enabled for link in links)
    assert any(set(g.nodes) - {target for _, target in g.connections} for g in genomes)

    points = np.random.default_rng(0).uniform(-1, 1, (6, 5))
    expected = [oracle(genome, config, points) for genome in genomes]
    actual = cppn.Programs.of(genomes, 5, 3).query(points)
    np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"single_structural_mutation": True},
        {"response_mutate_rate": 0, "aggregation_mutate_rate": 0},
        {"feed_forward": False, "structural_mutation_surer": "true", "conn_delete_prob": 0.9},
        {"weight_init_type": "uniform", "enabled_default": "random", "num_hidden": 12},
        {"time_constant_mutate_rate": 0.5, "time_constant_mutate_power": 1, "num_inputs": 40},
        {"initial_connection": "unconnected", "single_structural_mutation": True},
    ],
)
def test_mutation_is_neat_python_s_draw_for_draw(changes):
    config = cppn.Config(**WILD | changes)
    ours = grown(config, 0)
    theirs, states = ours.to_neat(), []
    for genome in (ours, theirs):
        random.seed(1)
        for _ in range(200):
            genome.mutate(config)
        states.append(random.getstate())
    assert ours == cppn.CPPN.from_neat(theirs)
    assert states[0] == states[1]


def test_a_rate_that_a_script_changes_is_the_one_that_runs():
    config = cppn.Config(node_add_prob=0)
    genome = grown(config, 20)
    config.node_add_prob, config.node_delete_prob, config.conn_delete_prob = 1, 0, 0
    genome.add_link(-1, 0, 1.0)
    genome.mutate(config)
    assert len(genome.nodes) == 2


def test_a_genome_of_another_config_is_refused():
    with pytest.raises(InputError, match="as many outputs"):
        cppn.CPPN().mutate(cppn.Config())


def test_changes_to_the_dictionaries_reach_the_compiled_code():
    genome = grown(cppn.Config(output_activation="identity"), 0)
    genome.connections = {}
    genome.nodes[0].bias = 0.25
    assert cppn.Programs.of([copy.deepcopy(genome)], 5, 1).query([[1] * 5]).item() == 0.25


def test_growth_is_bounded_and_idle_genes_go_first():
    rates = {"node_add_prob": 0.5, "node_delete_prob": 0, "conn_delete_prob": 0.3}
    free, bounded = cppn.Config(**rates), cppn.Config(**rates, max_growth=10)
    assert sum(map(len, grown(free, 200).to_json().values())) > 100
    genome, points, kept = grown(bounded, 0), np.linspace(-1, 1, 10).reshape(2, 5), 0
    for seed in range(200):
        twin = copy.deepcopy(genome)
        for one, config in ((genome, bounded), (twin, free)):
            random.seed(seed)
            one.mutate(config)
        assert sum(map(len, genome.to_json().values())) <= 6 + 10
        programs = cppn.Programs.of([twin, genome], 5, 1)
        if genome != twin and programs.starts[1] + programs.link_starts[1] <= 16:
            np.testing.assert_array_equal(*programs.query(points))
            kept += 1
    assert kept > 5


@pytest.mark.parametrize("nudges", [0, 0.5])
def test_breeding_a_species_at_once_gives_the_children_of_the_single_operators(nudges):
    def last_population(*without):
        toolbox = base.Toolbox()
        cppn.register(toolbox, cppn.Config(**WILD), nudges=nudges)
        toolbox.register("evaluate", lambda one: (sum(n[1] for n in one.to_json()["nodes"]),))
        for alias in without:
            toolbox.unregister(alias)
        random.seed(0)
        population = [toolbox.individual() for _ in range(40)]
        _, logbook = eaSpeciated(population, toolbox, 0.6, 0.8, 8, verbose=False, threshold=1.5)
        return population, logbook.select("nevals", "species")

    assert last_population() == last_population("breed", "mutate_all", "distances")


def test_recurrent_genomes_step_as_neat_python_s_do():
    config = cppn.Config(**WILD, feed_forward=False, activation_options="tanh sigmoid gauss")
    genomes = [grown(config, steps).to_neat() for steps in range(0, 150, 10)]
    programs = cppn.Programs.of(genomes, 5, 3, recurrent=True)
    assert (programs.links["source"] == programs.links["target"]).any()
    whole = SimpleNamespace(genome_config=config)
    oracles = [neat.nn.RecurrentNetwork.create(genome, whole) for genome in genomes]
    memory = programs.blank_memory(1)
    for point in np.random.default_rng(0).uniform(-1, 1, (6, 5)).tolist():
        expected = [oracle.activate(point) for oracle in oracles]
        np.testing.assert_allclose(programs.step([point], memory)[:, 0], expected, atol=1e-8)


def test_structural_mutations_are_independent_unless_a_file_says_otherwise():
    assert cppn.Config().single_structural_mutation is False


def test_distance_is_neat_python_s():
    config = cppn.Config(**WILD)
    parent = grown(config, 20)
    for steps in range(30):
        child = copy.deepcopy(parent)
        for _ in range(steps):
            child.mutate(config)
        expected = parent.to_neat().distance(child.to_neat(), config)
        assert parent.distance(child, config) == pytest.approx(expected)


def test_crossover_has_neat_python_s_structure_and_rates():
    config = cppn.Config()
    fitter, other = grown(config, 0), grown(config, 0)
    other.mutate_add_node(config)
    (edge,) = (key for key, link in other.connections.items() if not link.enabled)
    parents = fitter.to_neat(), other.to_neat()
    parents[0].fitness, parents[1].fitness = 1, 0

    def stock():
        child = neat.DefaultGenome(0)
        child.configure_crossover(*parents, config)
        return child

    def rates(make):
        children = [make() for _ in range(2000)]
        assert all(child.connections.keys() == fitter.connections.keys() for child in children)
        links, own = [child.connections[edge] for child in children], fitter.connections[edge]
        return np.mean([(link.enabled, link.weight == own.weight) for link in links], axis=0)

    assert rates(lambda: fitter.inherit(other)) == pytest.approx(rates(stock), abs=0.05)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))])
def test_a_copy_is_whole_and_separate(clone):
    config = cppn.Config()
    genome = grown(config, 30)
    genome.fitness.values, before = (2.0,), genome.to_json()
    twin = clone(genome)
    assert (twin, twin.fitness.values) == (genome, (2.0,))
    cppn.mutNudge(twin, config, indpb=1)
    del twin.fitness.values
    assert twin != genome
    assert (genome.to_json(), genome.fitness.values) == (before, (2.0,))


@pytest.mark.parametrize("algorithm", [algorithms.eaSimple, eaElitist, eaSpeciated])
def test_cppns_evolve_under_every_algorithm(algorithm):
    points = np.random.default_rng(0).uniform(-1, 1, (20, 5))

    def error(genome):
        said = cppn.Programs.of([genome], 5, 1).query(points)[0, :, 0]
        return (np.mean((said - np.sin(2 * points[:, 0])) ** 2),)

    toolbox, best = base.Toolbox(), tools.HallOfFame(1)
    cppn.register(toolbox, cppn.Config(), weights=(-1.0,))
    toolbox.register("evaluate", error)
    toolbox.register("select", tools.selTournament, tournsize=4)
    population = [toolbox.individual() for _ in range(60)]
    first = min(map(error, population))[0]
    algorithm(population, toolbox, 0.5, 0.8, 25, halloffame=best, verbose=False)
    assert error(best[0]) == best[0].fitness.values
    assert best[0].fitness.values[0] < first / 4


def test_a_neat_python_file_loads_as_windows_saves_it():
    lines = ["[NEAT]", "pop_size = 40", "[DefaultGenome]", "num_inputs = 5  # x1 y1 x2 y2 1"]
    lines += ["activation_options = sin gauss", "[DefaultReproduction]", "elitism = 3"]
    Path("c.ini").write_text("\r\n".join(lines), encoding="utf-8-sig")
    config = cppn.Config.from_file("c.ini")
    assert (config.population, config.speciation) == (40, {"elites": 3})
    assert config.activation_options == ["sin", "gauss"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"wieght_mutate_rate": 1}, "wieght_mutate_rate"),
        ({"max_growth": -1}, "max_growth"),
        ({"activation_options": "wobble"}, "wobble"),
        ({"conn_add_prob": "often"}, "conn_add_prob"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        cppn.Config(**settings)

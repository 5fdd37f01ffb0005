import random
from dataclasses import replace

import numpy as np
import pytest

from deap_geaf import activations, ge, load
from deap_geaf.activations import PRESETS, Dataset, Evaluator, Genome, Network, Settings, search
from deap_geaf.activations.delivery import Finalists
from deap_geaf.data import hold_out, load_table
from deap_geaf.errors import InputError
from deap_geaf.expressions import parse
from deap_geaf.fitness import worst
from tests.helpers import timeless

QUICK = Settings(generations=2, population=8, widths=(4, 8), epochs=(10, 25))
PAPER = PRESETS["paper"].changed(generations=3, population=10)


def evaluator_for(name, settings, seed=0, jobs=None):
    table = load_table(name)
    return Evaluator(Dataset(table.X, table.y, settings), settings, seed, jobs)


def rerank(networks, evaluator):
    finalists = Finalists(evaluator)
    return finalists.standard_first(finalists.ranked(networks))


def texts(network):
    return [expression.text for expression in network.expressions]


def test_the_paper_s_genome_reads_on_from_layer_to_layer_and_wraps():
    genome = Genome(PAPER.with_hidden_layers(2).changed(evolve_output=True, codons=12))
    codons = [0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 5, 0]
    assert texts(genome.decode(codons)) == ["sin(x)", "cos(x)", "exp(x)", "sin(x)"]
    assert genome.decode([1] * 12) is None


def test_a_default_layer_has_codons_of_its_own():
    genome = Genome(Settings().with_hidden_layers(1))
    codons = [0] * genome.length
    codons[genome.segments[0]] = (genome.grammar.encode("x * tanh(x)") + codons)[:16]
    assert texts(genome.decode(codons)) == ["x * tanh(x)", "relu(x)"]


def test_a_function_without_x_is_multiplied_by_it_and_poles_are_screened():
    genome = Genome(Settings(grammar="<f> ::= 1 + 2 | 1 / x").with_hidden_layers(0))
    assert texts(genome.decode([0] * genome.length)) == ["3 * x"]
    assert genome.decode([1] * genome.length) is None


def test_an_unknown_function_deep_in_a_grammar_is_found_at_once():
    with pytest.raises(InputError, match="unknown function 'sinh'"):
        Genome(Settings(grammar="<f> ::= x | sin(<g>)\n<g> ::= x | x | <h>\n<h> ::= sinh(x)"))


def test_equal_trees_train_once_and_a_failure_is_the_worst_fitness():
    settings = PAPER.changed(grammar="<f> ::= sin(x)+x | x+1*sin(x) | log(x)").with_hidden_layers(0)
    evaluator = evaluator_for("spirals", settings)
    one, other, failed = evaluator.batch([[0], [1], [2]])
    assert one == other
    assert failed == worst((1.0,))
    assert [one.counts["scored"], other.counts["scored"], failed.counts["scored"]] == [1, 0, 1]


def test_the_paper_s_fitness_is_validation_accuracy_times_test_f1():
    evaluator = evaluator_for("wbcd", PAPER)
    table, result = load_table("wbcd"), search(evaluator)
    test = evaluator.protocol.test_rows
    validation = np.setdiff1d(evaluator.protocol.replicates.score_rows, test)
    accuracy = result.model.assess(table.X.iloc[validation], table.y[validation])
    f1 = result.model.assess(table.X.iloc[test], table.y[test])
    assert result.best_fitness == pytest.approx(accuracy["accuracy"] * f1["f1"])


@pytest.mark.parametrize("settings", [QUICK, PAPER], ids=["default", "paper"])
def test_one_seed_decides_a_search_whatever_the_jobs(settings):
    state = random.getstate()
    runs = [search(evaluator_for("wbcd", settings, *how)) for how in ((1, 1), (1, 2), (2, 2))]
    assert random.getstate() == state
    assert timeless(runs[0].logbook) == timeless(runs[1].logbook) != timeless(runs[2].logbook)
    X = load_table("wbcd").X
    np.testing.assert_array_equal(runs[0].model.predict_proba(X), runs[1].model.predict_proba(X))


def test_a_time_limit_only_chooses_the_last_generation():
    stopped = search(evaluator_for("wbcd", QUICK), time_limit=0)
    assert timeless(stopped.logbook) == timeless(search(evaluator_for("wbcd", QUICK)).logbook)[:1]


def test_a_standard_activation_stays_unless_it_is_beaten():
    relu = Network((parse("relu"),) * 2, (8, 8))
    twin, wave = (
        relu.with_activation(parse("max(x, 1e-3)")),
        relu.with_activation(parse("sin(3*x)")),
    )
    # By chance, a twin leads half of the time, and by a standard error a sixth of the time.
    rankings = [rerank([twin, relu], evaluator_for("wbcd", QUICK, seed)) for seed in range(12)]
    kept = [(first, second) for first, second in rankings if first.network == relu]
    assert len(kept) >= 9
    assert any(first.assessment.score < second.assessment.score for first, second in kept)
    assert rerank([relu, wave], evaluator_for("spirals", QUICK))[0].network == wave


def test_evolved_activations_hold_the_spirals_where_relu_does_not():
    table, settings = load_table("spirals"), Settings(generations=8).with_hidden_layers(1)
    X, X_test, y, y_test = hold_out(table.X, table.y, seed=3)
    evaluator = Evaluator(Dataset(X, y), settings, seed=3)
    model = search(evaluator).model
    relu = activations.fit_baseline(model, evaluator)
    errors = [1 - m.assess(X_test, y_test)["accuracy"] for m in (model, relu)]
    assert errors[0] <= errors[1] / 3


def test_max_parameters_bounds_the_whole_model():
    assert search(evaluator_for("wbcd", QUICK.changed(max_parameters=300))).model.parameters <= 300
    with pytest.raises(InputError, match="smallest network"):
        evaluator_for("wbcd", QUICK.changed(max_parameters=50))


def test_the_front_trades_score_for_size():
    front = search(evaluator_for("spirals", QUICK.changed(against="parameters"))).front
    scores, sizes, models = zip(*front, strict=True)
    assert len(front) > 1
    assert ([*scores], [*sizes]) == (sorted(scores), sorted({*sizes}))
    assert [model.parameters for model in models] == [*sizes]


def test_a_saved_model_predicts_the_same():
    settings = replace(QUICK, activations=("sin(learn(2) * x)",))
    model, X = search(evaluator_for("diabetes", settings)).model, load_table("diabetes").X
    model.save("model.npz")
    np.testing.assert_array_equal(load("model.npz").predict(X), model.predict(X))
    np.testing.assert_array_equal(
        load(".").predict(X[X.columns[::-1]]), model.predict(X.to_numpy())
    )
    assert "learn" not in model.activations[0]


def test_a_search_in_which_every_network_fails_says_so():
    with pytest.raises(InputError, match="every network failed"):
        search(evaluator_for("wbcd", PAPER.changed(grammar="<f> ::= log(x)")))


def test_an_individual_can_be_evaluated_alone():
    evaluator = evaluator_for("wbcd", QUICK)
    assert 0.5 < evaluator(ge.Individual([0] * evaluator.genome.length))[0] < 1

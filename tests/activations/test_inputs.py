"""Input neurons: the kernel against JAX's gradients, and the search that writes them."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from deap_geaf import GEAFRegressor, load
from deap_geaf.activations import Dataset, Genome, InputNeurons, Network, Settings
from deap_geaf.activations.portfolio import portfolio
from deap_geaf.activations.problem import Replicates
from deap_geaf.activations.trainers.native.trainer import train
from deap_geaf.errors import InputError
from deap_geaf.expressions import parse

RNG = np.random.default_rng(0)
X = np.c_[RNG.normal(size=(40, 2)), RNG.lognormal(size=40)]
X[::9, 1] = np.nan  # so that a flag follows the numeric columns
PROBLEM, ROWS = Dataset(X, np.sin(3 * X[:, 0])).problem, np.arange(40)
NEURONS = "raw; 7 of sin(learn(2) * x) on quantile into 2; 3 of tanh(x) on scaled into 1"
NETWORK = Network(
    (parse("tanh"),), (5,), None, 6, 40, 0.01, 0, None, False, InputNeurons.parse(NEURONS)
)


def jax_outputs(p):
    raw, scaled, quantile = PROBLEM.values
    blocks = [np.c_[raw, PROBLEM.inputs[:, 3:]] * p["scales"]]
    functions = (lambda x: jnp.sin(p["pace"] * x), jnp.tanh)
    for f, value, bank in zip(functions, (quantile, scaled), p["banks"], strict=True):
        neurons = f(value[:, None] * bank[0] + bank[1])
        blocks += [(neurons * weights).sum(axis=1) * p["scales"][:3] for weights in bank[2:]]
    first, last = p["layers"]
    return jnp.tanh(jnp.hstack(blocks) @ first[:-1] + first[-1]) @ last[:-1] + last[-1]


@pytest.mark.parametrize("copies", [1, 8], ids=["alone", "packed"])
def test_they_train_as_optax_does(copies):
    start = train(replace(NETWORK, epochs=0), PROBLEM, Replicates(0, ROWS, [])).member(0)
    p = {"layers": start.weights, "banks": start.banks, "scales": jnp.ones(4), "pace": 2.0}
    adam = optax.adam(0.01, eps=1e-7)
    state, gradient = (
        adam.init(p),
        jax.jit(jax.grad(lambda p: ((jax_outputs(p) - PROBLEM.targets) ** 2).mean())),
    )
    for _ in range(NETWORK.epochs):
        steps, state = adam.update(gradient(p), state)
        p = optax.apply_updates(p, steps | {"scales": 4 * steps["scales"]})

    replicates = Replicates(range(copies), ROWS, ROWS)
    trained = train(NETWORK, PROBLEM, replicates, initial=[*start.weights, *start.banks])
    np.testing.assert_allclose(trained.outputs[-1], jax_outputs(p), atol=2e-3)
    assert trained.learned[0][-1, 0] == pytest.approx(float(p["pace"]), abs=1e-3)
    assert abs(trained.banks[0][-1] - start.banks[0]).max() > 0.03


def test_a_replicate_has_the_same_bits_alone_or_beside_others():
    together = train(NETWORK, PROBLEM, Replicates(range(8), ROWS, ROWS))
    alone = train(NETWORK, PROBLEM, Replicates(5, ROWS, ROWS))
    np.testing.assert_array_equal(alone.outputs[0], together.outputs[5])


def test_a_quantile_follows_the_rank():
    skewed = RNG.lognormal(size=(2000, 1))
    quantiles = Dataset(skewed, RNG.normal(size=2000)).problem.values[2, :, 0]
    ranks = skewed[:, 0].argsort().argsort() / 2000
    assert abs((quantiles + 2) / 4 - ranks).max() < 1 / 12


@pytest.mark.parametrize("noise", [0, 3])
def test_a_linear_target_gets_a_linear_model_which_extrapolates(noise):
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 100, (300, 1))
    model = GEAFRegressor(generations=0, random_state=0).fit(
        x, 3 * x[:, 0] + rng.normal(0, noise, 300)
    )
    assert model.predict([[200.0]])[0] == pytest.approx(600, rel=0.02)
    assert {*model.activations_} == {"x"}


def test_sharp_columns_are_learned_better_than_plain_and_the_blend_is_saved_whole():
    x = np.random.default_rng(2).uniform(size=(900, 3))
    y = np.sign(np.sin(25 * x[:, 0])) + (x[:, 1] > 0.3)
    errors = []
    for activations in ("relu", None):
        settings = Settings(max_work=1e9, generations=0)
        model = GEAFRegressor(settings=settings, activations=activations, random_state=0)
        errors.append(1 - model.fit(x[:600], y[:600]).score(x[600:], y[600:]))
        assert (model.model_.input_neurons is None) == bool(activations)
    assert errors[1] < errors[0] / 2
    assert len(model.model_.members) > 1
    model.save("model.npz")
    np.testing.assert_array_equal(load("model.npz").predict(x), model.predict(x))


@pytest.mark.parametrize("bound", [None, 1000])
def test_the_grammars_write_every_start(bound):
    genome = Genome(Settings(), (3, 1, 3))
    for start in portfolio(Genome(Settings(max_parameters=bound))):
        assert (
            genome.input_grammar.phenotype(genome.input_grammar.encode(start.inputs))
            == start.inputs
        )
        assert genome.grammar.phenotype(genome.grammar.encode(start.activation)) == start.activation


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rank", "'rank'"),
        ("raw; sin(x)", "a bank reads like"),
        ("raw; 2 of f(x) on raw into 1", "'f'"),
    ],
)
def test_a_faulty_input_grammar_is_refused_at_once(text, cause):
    with pytest.raises(InputError, match=cause):
        Genome(Settings(input_grammar=f"<i> ::= raw | {text}"), (3, 1, 3))


def test_an_exact_plane_gets_a_small_model():
    x = np.random.default_rng(0).normal(size=(200, 5))
    settings = Settings(population=4, optimiser="adam")
    model = GEAFRegressor(settings=settings, random_state=0).fit(x, x @ np.arange(5))
    assert model.n_parameters_ < 100
    assert model.predict([[10] * 5]) == pytest.approx(100, abs=1e-2)

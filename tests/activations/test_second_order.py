"""Levenberg-Marquardt, and the search that turns to it."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from sklearn.linear_model import BayesianRidge
from threadpoolctl import threadpool_info, threadpool_limits

from deap_geaf import GEAFRegressor, load
from deap_geaf.activations import Dataset, Evaluator, Network, Settings, fit_baseline, search
from deap_geaf.activations.problem import Loss, Problem, Replicates
from deap_geaf.activations.trainers import marquardt
from deap_geaf.activations.trainers.dense import train
from deap_geaf.activations.trainers.native.jacobian import Linearised
from deap_geaf.algorithms import Checkpoint
from deap_geaf.errors import InputError
from deap_geaf.expressions import parse

LM = "levenberg-marquardt"
QUICK = Settings(max_parameters=120, max_work=1e9, population=4, generations=1, finalists=1)
NETWORK = Network((parse("tanh"),) * 2, (8, 8), epochs=80, batch_size=999, optimiser=LM)
X, OTHERS = np.random.default_rng(0).uniform(-1, 1, (2, 300, 2))


def smooth(X):
    return np.sin(2 * X[:, 0]) * np.exp(X[:, 1])


def test_the_slopes_are_jax_s_with_learned_constants_row_weights_and_several_outputs():
    rng = np.random.default_rng(1)
    network = Network((parse("sin(learn(2) * x)"), parse("swish")), (17, 3))
    inputs, targets, weights = X[:70], OTHERS[:70], rng.uniform(0.5, 2, (70, 1))
    function = Linearised(network, Problem(inputs, targets, Loss.SQUARED, weights))
    numbers = function.origin + rng.normal(0, 0.5, len(function.origin))

    def errors(numbers):
        first, constant, second, last = jax.numpy.split(numbers, [51, 52, 106])
        values = inputs
        for layer, f in ((first, lambda z: jax.numpy.sin(constant * z)), (second, jax.nn.swish)):
            layer = layer.reshape(values.shape[1] + 1, -1)
            values = f(values @ layer[:-1] + layer[-1])
        return ((values @ last[:6].reshape(3, 2) + last[6:] - targets) * weights**0.5).ravel()

    slopes = np.empty((140, len(numbers)))
    function.slopes(numbers, slopes)
    assert function.origin.nonzero()[0].tolist() == [51]
    np.testing.assert_allclose(function.errors(numbers), errors(numbers), atol=1e-4)
    np.testing.assert_allclose(slopes, jax.jit(jax.jacfwd(errors))(numbers), atol=1e-4)


def test_on_a_linear_problem_the_evidence_rule_is_bayesian_ridge(monkeypatch):
    monkeypatch.setattr(marquardt, "_CAUTION", 1.0)
    monkeypatch.setattr(marquardt, "_PRIOR_COUNT", 0.0)
    rng = np.random.default_rng(1)
    inputs = rng.normal(size=(100, 40))
    y = inputs @ rng.normal(0, 0.1, 40) + rng.normal(0, 0.7, 100)

    class Linear:
        def errors(self, numbers):
            return inputs @ numbers - y

        def slopes(self, numbers, out):
            out[:] = inputs

    descent = marquardt.descend(Linear(), np.zeros(40), np.zeros(40), np.zeros(40, int))
    *_, (ours, _) = (step for step, _ in zip(descent, range(150), strict=False))
    theirs = BayesianRidge(fit_intercept=False).fit(inputs, y).coef_
    np.testing.assert_allclose(ours, theirs, atol=5e-4)


@pytest.mark.parametrize(("noise", "bound"), [(0, 3e-4), (0.1, 0.04)])
def test_it_fits_exact_values_closely_and_averages_noise_away(noise, bound):
    y = np.r_[smooth(X) + np.random.default_rng(1).normal(0, noise, 300), smooth(OTHERS)]
    problem = Problem(np.r_[X, OTHERS], y, Loss.SQUARED)
    trained = train(NETWORK, problem, Replicates(0, np.arange(300), np.arange(300, 600)))
    assert np.median(abs(trained.outputs[0, :, 0] - smooth(OTHERS))) < bound


def test_blas_threads_change_no_bit_and_are_left_as_they_were():
    problem, found = Problem(X, smooth(X), Loss.SQUARED), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            before = threadpool_info()
            wide = replace(NETWORK, widths=(16, 16), epochs=12)
            found.append(train(wide, problem, Replicates(0, np.arange(300), [0])).weights[1])
            assert threadpool_info() == before
    assert (found[0] == found[1]).all()


def test_the_default_search_takes_it_only_where_it_pays():
    def optimiser(y, settings=QUICK, **options):
        return Evaluator(Dataset(X, y, **options), settings).settings.optimiser

    assert optimiser(smooth(X)) == LM
    assert optimiser(X[:, 0] + OTHERS[:, 0]) is None
    assert optimiser(smooth(X), loss="absolute") is None
    assert optimiser(smooth(X), QUICK.changed(learning_rates=0.01)) is None
    assert optimiser(smooth(X), QUICK.changed(optimiser="adam")) == "adam"


def test_its_model_beats_adam_s_keeps_the_bound_and_is_the_same_on_any_cores():
    def fitted(settings, jobs):
        return GEAFRegressor(settings=settings, random_state=0, n_jobs=jobs).fit(X, smooth(X))

    one, two = fitted(QUICK, 1), fitted(QUICK, 2)
    adam = fitted(QUICK.changed(optimiser="adam", max_parameters=None), 2)
    errors = [np.median(abs(model.predict(OTHERS) - smooth(OTHERS))) for model in (one, adam)]
    assert errors[0] < errors[1] / 5
    assert one.n_parameters_ <= 120
    one.save("model.npz")
    assert (load("model.npz").predict(OTHERS) == two.predict(OTHERS)).all()
    assert load("model.npz").network == one.model_.network


def test_a_search_resumes_and_has_a_baseline_and_a_front():
    def run(generations, **options):
        evaluator = Evaluator(Dataset(X, smooth(X)), QUICK.changed(generations=generations))
        return search(evaluator, **options).model, evaluator

    run(0, checkpoint=Checkpoint("run.npz"))
    (resumed, evaluator), (whole, _) = run(1, checkpoint=Checkpoint("run.npz")), run(1)
    assert (resumed.predict(X) == whole.predict(X)).all()
    assert {*fit_baseline(whole, evaluator).activations} == {"relu(x)"}
    front = GEAFRegressor(settings=QUICK, against="parameters", random_state=0).fit(X, smooth(X))
    assert {model.network.optimiser for _, _, model in front.front_} == {LM}


@pytest.mark.parametrize("slopes", [[3], [1, -2], [0.5, 0, 4]])
def test_a_line_with_no_noise_extrapolates(slopes):
    x = np.random.default_rng(0).uniform(0, 100, (100, len(slopes)))
    model = GEAFRegressor(settings=QUICK.changed(optimiser=LM), random_state=0).fit(x, x @ slopes)
    assert model.predict(6 * x) == pytest.approx(6 * x @ slopes, abs=0.1)


@pytest.mark.parametrize(
    ("y", "changes", "cause"),
    [
        (X[:, 0] > 0, {}, "squared error"),
        (X[:, 0], {"learning_rates": 0.1}, "no learning_rates"),
        (X[:, 0], {"input_grammar": "<i> ::= raw"}, "input neurons"),
    ],
)
def test_what_it_cannot_do_is_refused(y, changes, cause):
    with pytest.raises(InputError, match=cause):
        Evaluator(Dataset(X, y), Settings(optimiser=LM, **changes))


def test_an_exact_fit_ends_the_search():
    model = GEAFRegressor(settings=QUICK.changed(optimiser=LM, generations=None), random_state=0)
    assert model.fit(X, X @ [1, 2]).logbook_.stopped_by == "target"

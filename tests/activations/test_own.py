"""What the user sets is what runs: metrics, folds, weights, losses, grammars and objectives."""

import random
import threading
import time

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, metrics
from sklearn.model_selection import GroupKFold, KFold, cross_val_score

from deap_geaf import GEAFClassifier, GEAFRegressor, expressions, load
from deap_geaf.activations import (
    PRESETS,
    Dataset,
    Evaluator,
    KerasEvaluator,
    Network,
    Settings,
    fit_baseline,
    search,
)
from deap_geaf.activations.trainers.native.trainer import train
from deap_geaf.algorithms import Checkpoint
from deap_geaf.compiling import CLOCKS
from deap_geaf.errors import InputError
from deap_geaf.expressions.definitions import DEFINED

SMALL = Settings(layers=1, widths=(8, 16), epochs=50, population=4, generations=1, finalists=1)
QUICK = {"settings": SMALL, "random_state": 0}
NETWORK = Network((expressions.parse("tanh"),), (8,), epochs=10, batch_size=16, learning_rate=0.03)
rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
VALUES = (100 + 10 * X.a + rng.normal(0, 5, 200)).to_numpy()
LABELS = np.where(VALUES > 105, "ill", "well")
WEIGHTS, GROUPS = rng.uniform(0.1, 3, 200), np.arange(200) // 10


def f1_of_the_ill(model, X, y, sample_weight):
    return metrics.f1_score(y, model.predict(X), pos_label="ill", sample_weight=sample_weight)


def f1_of_other_rows(model, X, y, sample_weight):
    return f1_of_the_ill(model, X[::-1], y[::-1], sample_weight[::-1])


def auc(model, X, y, sample_weight):
    return metrics.roc_auc_score(
        y == "ill", model.predict_proba(X)[:, 0], sample_weight=sample_weight
    )


def negative_mae(model, X, y, sample_weight):
    return -metrics.mean_absolute_error(y, model.predict(X), sample_weight=sample_weight)


@pytest.mark.parametrize(
    ("y", "scoring", "by_hand"),
    [
        (LABELS, "roc_auc", auc),
        (LABELS, "f1", f1_of_the_ill),
        (LABELS, f1_of_other_rows, f1_of_the_ill),
        (VALUES, "neg_mean_absolute_error", negative_mae),
    ],
)
def test_the_score_is_the_scorer_s_mean_over_the_user_s_folds(y, scoring, by_hand):
    data = Dataset(X, y, cv=GroupKFold(3), groups=GROUPS, sample_weight=WEIGHTS)
    validation = Evaluator(data, scoring=scoring).protocol
    trained, folds = train(NETWORK, data.problem, validation.replicates), []
    for r, (rows, held) in enumerate([*GroupKFold(3).split(X, y, GROUPS)] * 4):
        assert {*validation.replicates.train_rows[r]} == {*rows}
        model = data.model(NETWORK, [trained.member(r)])
        folds.append(by_hand(model, X.iloc[held], y[held], WEIGHTS[held]))
    assert validation.assess(NETWORK).score == pytest.approx(np.mean(folds), rel=1e-5)


def test_best_fitness_is_in_the_metric():
    model = GEAFRegressor(**QUICK, scoring="neg_root_mean_squared_error", cv=3).fit(X, VALUES)
    assert model.best_fitness_ == pytest.approx(-5, abs=1)


@pytest.mark.parametrize("cv", [None, 4, GroupKFold(2)])
def test_no_group_is_on_both_sides(cv):
    replicates = Evaluator(Dataset(X, LABELS, groups=GROUPS, cv=cv)).protocol.replicates
    for training, held in zip(replicates.train_rows, replicates.score_rows, strict=True):
        assert not {*GROUPS[training]} & {*GROUPS[held]}


def test_rows_of_weight_zero_touch_nothing():
    spoilt = np.arange(200) % 4 == 0
    options = {**QUICK, "cv": KFold(2)}
    weighted = GEAFRegressor(**options).fit(
        X + 1e6 * spoilt[:, None], VALUES + 1e9 * spoilt, ~spoilt
    )
    without = GEAFRegressor(**options).fit(X[~spoilt], VALUES[~spoilt])
    np.testing.assert_array_equal(weighted.predict(X), without.predict(X))


def test_weights_move_the_probabilities_as_repeats_would():
    y, same = np.arange(200) % 2, np.ones((200, 1))
    model = GEAFClassifier(**QUICK, class_weight={1: 2}).fit(same, y, sample_weight=1 + y)
    assert model.predict_proba(same[:1])[0, 1] == pytest.approx(0.8, abs=0.03)


def test_the_absolute_error_finds_the_median_and_a_log_target_the_proportions():
    wild = np.where(np.arange(200) % 10 == 0, 1e7, VALUES)
    model = GEAFRegressor(**QUICK, loss="absolute").fit(X, wild)
    assert np.median(abs(model.predict(X) - 100 - 10 * X.a)) < 3

    skewed = np.exp(3 * X.a)
    GEAFRegressor(**QUICK, log_target=True).fit(X, skewed).save("model.npz")
    assert np.median(abs(load("model.npz").predict(X) / skewed - 1)) < 0.1


@pytest.mark.parametrize(
    ("estimator", "y", "arguments", "cause"),
    [
        (GEAFClassifier(scoring="rocauc"), LABELS, {}, "such as roc_auc"),
        (GEAFRegressor(scoring="roc_auc"), VALUES, {}, "cannot score fold 1"),
        (
            GEAFClassifier(scoring="roc_auc", cv=KFold(2)),
            np.sort(LABELS),
            {},
            "cannot score fold 2",
        ),
        (GEAFClassifier(cv=KFold(2)), LABELS, {"groups": GROUPS}, "ignored"),
        (GEAFClassifier(cv=GroupKFold(2)), LABELS, {}, "groups"),
        (GEAFClassifier(cv=[([0, 1], [500])]), LABELS, {}, "cannot part"),
        (GEAFClassifier(settings="paper", scoring="f1"), LABELS, {}, "paper's protocol"),
        (GEAFClassifier(class_weight={"sick": 2}), LABELS, {}, "'sick'"),
        (GEAFClassifier(), LABELS, {"sample_weight": -WEIGHTS}, "not negative"),
        (GEAFClassifier(objectives={"size": -1}), LABELS, {}, "unknown objective 'size'"),
        (GEAFClassifier(objectives={"score": 0}), LABELS, {}, "not 0"),
        (GEAFClassifier(objectives={"score": 1}, against="parameters"), LABELS, {}, "not both"),
        (GEAFRegressor(log_target=True), VALUES - 100, {}, "no negative values"),
        (GEAFRegressor(settings=Settings(layers=64, widths=4096)), VALUES, {}, "the limit"),
    ],
)
def test_what_cannot_run_is_refused(estimator, y, arguments, cause):
    with pytest.raises(InputError, match=cause):
        estimator.fit(X, y, **arguments)


def test_the_evaluator_s_settings_and_the_dataset_s_agree():
    paper = PRESETS["paper"]
    np.testing.assert_array_equal(
        Evaluator(Dataset(X, LABELS), paper).data.problem.inputs, X.astype("f")
    )
    assert Evaluator(Dataset(X, LABELS, paper)).settings == paper
    with pytest.raises(InputError, match="two classes, not numbers"):
        Evaluator(Dataset(X, VALUES), paper)
    with pytest.raises(InputError, match="differ in scale_inputs"):
        Evaluator(Dataset(X, LABELS, paper), Settings())


def test_none_is_a_value_of_a_setting():
    assert Settings().changed(max_work=None).max_work is None
    with pytest.raises(InputError, match="population must be at least 2, not None"):
        Settings().changed(population=None)


def test_the_grammar_binds_the_model_and_standard_functions_are_reported_beside_it():
    settings = SMALL.changed(grammar="<f> ::= min(abs(x), 0.01) | min(square(x), 0.01)")
    result = search(Evaluator(Dataset(X, VALUES), settings))
    assert result.model.activations[0].startswith("min(")
    winner, *others = result.finalists
    assert max(other.assessment.score for other in others) > winner.assessment.score + 0.05


def test_an_objective_of_one_s_own_chooses_the_model():
    objectives = {lambda network, details: details["parameters"] + details["score"]: 1}
    plain = QUICK | {"settings": SMALL.changed(input_grammar="")}  # so that the width is the size
    assert GEAFClassifier(**plain, objectives=objectives).fit(X, LABELS).model_.network.widths == (
        16,
    )


def test_another_thread_s_random_neither_changes_a_fit_nor_is_changed():
    def history(model):
        return model.fit(X, LABELS).logbook_.select("fitness_mean")

    def draw(progress):
        thread = threading.Thread(target=lambda: drawn.append(random.random()))
        thread.start()
        thread.join()

    drawn, own = [], random.Random(0)
    for preset in ("default", "paper"):
        options = {"settings": preset, "hidden_layers": 0, "population": 6, "generations": 2}
        disturbed = history(GEAFClassifier(**options, callbacks=[draw], random_state=0))
        assert disturbed == history(GEAFClassifier(**options, random_state=0))
    assert drawn == [own.random() for _ in range(6)]


def test_predict_uses_the_estimator_s_jobs(monkeypatch):
    model, asked = GEAFRegressor(**QUICK, n_jobs=3).fit(X, VALUES), []

    def spy(function, items, jobs):
        asked.append(jobs)
        return [*map(function, items)]

    monkeypatch.setattr("deap_geaf.activations.model.map_in_threads", spy)
    for jobs in (3, 1):
        model.set_params(n_jobs=jobs).predict(pd.concat([X] * 50))
    assert asked == [3, 1]


def test_definitions_reach_scikit_learn_s_workers(monkeypatch):
    monkeypatch.setattr(DEFINED, "entries", ())
    expressions.define("mine", "x + sin(x)")
    model = GEAFRegressor(**QUICK, activations="mine")
    assert cross_val_score(model, X, VALUES, cv=2, n_jobs=2, error_score="raise").min() > 0.5


def test_compiling_is_not_taken_for_the_pace_of_a_search(monkeypatch):
    compiled, real_clock = [0.0], time.perf_counter

    def cold(*arguments):
        compiled[0] = 110.0
        return train(*arguments)

    monkeypatch.setattr(time, "perf_counter", lambda: real_clock() + compiled[0])
    monkeypatch.setattr("deap_geaf.compiling.CLOCKS", [lambda: compiled[0]])
    result = search(Evaluator(Dataset(X, LABELS), SMALL, trainer=cold), time_limit=200)
    assert result.logbook.stopped_by == "generations"
    assert sum(clock() for clock in CLOCKS) > 0  # Numba's own is wound up


def test_a_keras_search_minimises_an_error_races_and_delivers():
    def build(functions):
        import keras

        model = keras.Sequential([keras.layers.Dense(8, functions[0]), keras.layers.Dense(1)])
        model.compile(keras.optimizers.Adam(0.05), "mse", metrics=["mae"])
        return model

    grammar = "<f> ::= min(abs(x), 0) | x"
    settings = Settings(grammar=grammar, population=4, generations=1, finalists=1)
    with KerasEvaluator(
        build, X, X.a, metric="mae", settings=settings, epochs=8, sample_weight=WEIGHTS
    ) as evaluator:
        result = search(evaluator, time_limit=600)
        relu = fit_baseline(result.model, evaluator)
    assert (result.model.activations, relu.activations) == (["x"], ["relu(x)"])
    assert (evaluator.weights, len(evaluator.rungs), len(result.finalists)) == ((-1,), 1, 5)
    assert max(result.best_fitness, abs(result.model.predict(X)[:, 0] - X.a).mean()) < 0.2

    assert KerasEvaluator(build, X, X.a, metric="acc").weights == (1,)
    with pytest.raises(InputError, match="minimise=True"):
        KerasEvaluator(build, X, X.a, metric="distance")


def test_an_evaluate_of_one_s_own_decides_the_model():
    evaluator = Evaluator(Dataset(X, VALUES), SMALL.changed(grammar="<f> ::= tanh(x) | abs(x)"))
    toolbox = evaluator.toolbox()
    toolbox.register("evaluate", lambda one: ("abs" in evaluator.decode(one).activations[0].text,))
    result = search(evaluator, toolbox)
    assert (result.model.activations, result.logbook.counts["scored"]) == (["abs(x)"], 0)


@pytest.mark.parametrize("seed", range(4))
def test_our_folds_have_the_classes_that_the_metric_needs(seed):
    rare = np.isin(np.arange(200), np.arange(5, 200, 30))
    evaluator = Evaluator(Dataset(X, rare, groups=GROUPS), SMALL, seed, scoring="roc_auc")
    assert all(0 <= f.assessment.score <= 1 for f in search(evaluator).finalists)


def test_a_metric_that_refuses_every_network_is_the_cause_given():
    def never(model, X, y):
        if model.predict(X).std() != pytest.approx(0.75 * y.std()):
            raise ValueError("only positive values")
        return 0

    with pytest.raises(InputError, match="the metric refused its predictions: only positive"):
        GEAFRegressor(**QUICK, scoring=never).fit(X, VALUES)


def test_a_scorer_may_decline_the_weights():
    def score(scorer):
        data = Dataset(X, VALUES, sample_weight=WEIGHTS)
        return Evaluator(data, scoring=scorer).protocol.assess(NETWORK).score

    with config_context(enable_metadata_routing=True):
        scorer = metrics.make_scorer(metrics.r2_score).set_score_request(sample_weight=False)
        assert score(scorer) != score("r2")
        assert score(scorer) == score(lambda m, X, y, **_: metrics.r2_score(y, m.predict(X)))


@pytest.mark.parametrize(
    ("part", "first", "second"),
    [
        ("scoring", *map(metrics.make_scorer, (metrics.r2_score, metrics.max_error))),
        ("scoring", "r2", "neg_mean_absolute_error"),
        ("objectives", {lambda _, d: d["score"]: 1}, {lambda _, d: d["parameters"]: 1}),
    ],
)
def test_a_checkpoint_refuses_another_part(part, first, second):
    def run(own):
        evaluator = Evaluator(Dataset(X, VALUES), SMALL, **{part: own})
        return search(evaluator, checkpoint=Checkpoint("c.npz")).best_fitness

    assert run(first) == run(first)
    with pytest.raises(InputError, match="cannot resume"):
        run(second)

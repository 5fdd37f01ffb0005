"""One contract for each part of the activation search, which all its implementations keep."""

import pickle
from copy import deepcopy
from functools import partial

import numpy as np
import pytest
from sklearn.model_selection import TimeSeriesSplit

from deap_geaf import ge
from deap_geaf.activations import PRESETS, Dataset, Evaluator, Genome, Network, OneByOne, Settings
from deap_geaf.activations.problem import Problem, Replicates
from deap_geaf.activations.trainers.keras import Arrays, KerasTrainer
from deap_geaf.activations.trainers.native.trainer import TrainedNetworks, train
from deap_geaf.activations.validation.cross_validation import CrossValidation
from deap_geaf.activations.validation.paper import PaperSplit
from deap_geaf.activations.validation.reported import ReportedMetric
from deap_geaf.expressions import parse, to_numpy

X = np.random.default_rng(0).normal(size=(300, 3)).astype("f")
Y = (X[:, :1] > 0).astype("f")
GOOD = Network((parse("tanh"),), (8,), epochs=30, batch_size=8, learning_rate=0.03)
DEAF, BROKEN = (GOOD.with_activation(parse(f)) for f in ("min(abs(x), 0)", "log(-1 - abs(x))"))


def ridge(network, problem, rng):
    hidden = rng.normal(size=(4, 8))
    values = to_numpy(network.activations[0])(problem.inputs @ hidden[:-1] + hidden[-1])
    features = np.c_[values, np.ones(len(values))]
    gram = features.T @ features + np.eye(9)
    return [hidden, np.linalg.solve(gram, features.T @ (8 * problem.targets - 4))]


def keras_trainer():
    def build(functions):
        import keras

        model = keras.Sequential([keras.layers.Dense(8, functions[0]), keras.layers.Dense(1)])
        model.compile("adam", "mse", run_eagerly=True)
        return model

    return KerasTrainer(build, {"batch_size": 40}, 30)


TRAINERS = {
    "native": (train, Problem),
    "one by one": (OneByOne(ridge), Problem),
    "keras": (keras_trainer(), Arrays),
}


@pytest.mark.parametrize(("trainer", "problem"), TRAINERS.values(), ids=TRAINERS)
def test_a_trainer(trainer, problem):
    rows, held = np.arange(80), np.arange(80, 100)
    both = trainer(GOOD, problem(X, Y), Replicates([1, 2], rows, held))
    assert not both.failed.any()
    assert len(both.outputs) == len(both.steps) == 2
    assert both.final_losses[0] != both.final_losses[1]

    other_rows_spoilt = np.where(np.arange(300)[:, None] < 80, Y, 1 - Y)
    alone = trainer(GOOD, problem(X, other_rows_spoilt), Replicates([2], rows, []))
    assert pickle.dumps(deepcopy(alone.member(0))) == pickle.dumps(deepcopy(both.member(1)))
    assert trainer(BROKEN, problem(X, Y), Replicates([1], rows, held)).failed.all()


class Reporting(TrainedNetworks):
    """Ours, as a model with metrics of its own."""

    @classmethod
    def train(cls, network, problem, replicates):
        trained = train(network, problem, replicates)
        wrong = (trained.outputs > 0) != problem.targets[replicates.score_rows]
        reported = cls(**vars(trained) | {"outputs": [{"wrong": own.mean()} for own in wrong]})
        vars(reported)["failed"] = trained.failed
        return reported

    failed = None


VALIDATIONS = {
    "folds": partial(CrossValidation, Dataset(X, Y[:, 0]), train),
    "scorer": partial(CrossValidation, Dataset(X, Y[:, 0]), train, scoring="roc_auc"),
    "own folds": partial(CrossValidation, Dataset(X, Y[:, 0], cv=TimeSeriesSplit(3)), train),
    "paper": partial(PaperSplit, Dataset(X, Y[:, 0]), train),
    "reported": partial(
        ReportedMetric, Dataset(X, Y[:, 0]), Reporting.train, name="wrong", sign=-1
    ),
}


@pytest.mark.parametrize("make", VALIDATIONS.values(), ids=VALIDATIONS)
def test_a_validation(make):
    full = make(0)
    for validation in (full, full.fresh(), *full.rungs()):
        replicates = validation.replicates
        for training, held in zip(replicates.train_rows, replicates.score_rows, strict=True):
            assert not {*training} & {*held, *validation.test_rows}
        good, deaf, broken = (validation.assess(network, 4) for network in (GOOD, DEAF, BROKEN))
        assert validation.sign * (good.score - deaf.score) > 0.2
        assert np.isnan(broken.score)
        assert good.steps > 0
        if good.shares is not None:
            assert (good.shares - deaf.shares).sum() == pytest.approx(good.score - deaf.score)
    assert pickle.loads(pickle.dumps(full)).assess(GOOD).score == make(0).assess(GOOD).score
    assert not {*full.replicates.seeds} & {*full.fresh().replicates.seeds}
    for rung in full.rungs():
        assert rung.replicates.train_rows.size <= full.replicates.train_rows.size / 3


SPACES = {
    "default": Settings(),
    "bounded": Settings(max_parameters=100),
    "paper": PRESETS["paper"].changed(evolve_output=True),
}


@pytest.mark.parametrize("settings", SPACES.values(), ids=SPACES)
def test_a_space(settings):
    space = Genome(settings, (3, 1))
    genomes = [ge.initRandom(list, space.length) for _ in range(40)]
    networks = [space.decode(codons) for codons in genomes]
    assert len({*networks}) > 10
    assert networks == [pickle.loads(pickle.dumps(space)).decode(codons) for codons in genomes]
    plain = GOOD.with_expressions([parse("tanh")] * (1 + settings.evolve_output))
    assert space.writes(plain)
    assert not space.writes(plain.with_activation(parse("erf")))


def test_a_space_and_a_validation_of_one_s_own_are_what_runs():
    class Narrow(Genome):
        def decode(self, codons):
            return GOOD

    made = VALIDATIONS["scorer"](5)
    evaluator = Evaluator(Dataset(X, Y[:, 0]), space=Narrow, validation=lambda *_: made)
    assert evaluator([]) == (made.assess(GOOD, 16).score,)

"""Regressions with several outputs."""

import io
import runpy
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from deap_geaf import GEAFRegressor, load, serving
from deap_geaf.activations import Dataset, Settings
from deap_geaf.activations.export import export, to_keras_model, to_onnx_model
from deap_geaf.activations.validation.metrics import Ensembles, NegativeLoss
from deap_geaf.errors import InputError
from tests.helpers import command, report

SETTINGS = Settings(layers=1, widths=16, epochs=100, population=4, generations=0, finalists=2)
X = np.random.default_rng(0).uniform(1, 2, (200, 2))
Y = np.c_[1e-3 * X[:, 0] ** 2, 1e4 * X[:, 1] / X[:, 0], X.sum(axis=1)]


@pytest.mark.parametrize(
    "options", [{}, {"log_target": True}, {"loss": "absolute"}, {"scoring": "r2"}]
)
def test_each_output_is_learned_whatever_its_unit(options):
    model = GEAFRegressor(settings=SETTINGS, random_state=0, **options).fit(X, Y)
    assert r2_score(Y, model.predict(X), multioutput="raw_values").min() > 0.98


def test_errors_in_two_outputs_do_not_cancel_when_a_blend_is_chosen():
    data = Dataset(X, np.c_[X[:, 0], X[:, 0]])
    metric = NegativeLoss(data, [np.arange(200)])
    said = metric.gist(data.truth[None, None] + [1, -1])
    assert metric(Ensembles(said, None))[0] == pytest.approx(-1)


def test_every_export_gives_every_output():
    model = GEAFRegressor(settings=SETTINGS, log_target=True, random_state=0).fit(X, Y).model_
    model.save("model.npz")
    export(model, "numpy", "model.py")
    session = onnxruntime.InferenceSession(to_onnx_model(model).SerializeToString())
    answers = [
        load("model.npz").predict(X),
        runpy.run_path("model.py")["predict"](X),
        session.run(None, {"columns": X})[0],
        to_keras_model(model)(np.float32(X)),
        serving._load_pyfunc("model.npz").predict(X),
        run_c(model, X),
    ]
    for said in answers:
        np.testing.assert_allclose(said, model.predict(X), 1e-4)


def run_c(model, rows):
    export(model, "c", "model.h")
    Path("main.c").write_text("""#include <stdio.h>
#include "model.h"
int main(void) {
    double row[MODEL_COLUMNS], outputs[MODEL_OUTPUTS];
    while (fread(row, sizeof row, 1, stdin) && model_predict(row, outputs) == 0)
        fwrite(outputs, sizeof outputs, 1, stdout);
}""")
    subprocess.check_call(["gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "main.c", "-lm"])
    return np.frombuffer(subprocess.check_output("./a.out", input=rows.tobytes())).reshape(Y.shape)


def test_the_command_takes_several_targets_and_predicts_a_column_for_each():
    frame = pd.DataFrame(np.c_[Y[:, :2], X], columns=["small", "large", "a", "b"])
    frame.to_csv("table.csv", index=False)
    targets, budget = ("--target", "large", "--target", "small"), ("--generations", 0)
    found = report(
        "activations", "table.csv", *targets, *budget, "--hidden-layers", 0, "--out", "run"
    )
    assert (found["target"], found["compared_by"]) == ("large, small", "scaled_rmse")
    assert min(found[name]["r2"] for name in ("test", "linear", "boosting")) > 0.8
    said = pd.read_csv(io.StringIO(command("predict", "run", "table.csv").stdout))
    assert [*said] == ["large", "small"]
    assert r2_score(frame[[*said]], said) > 0.8


def test_several_targets_must_be_numbers():
    with pytest.raises(InputError, match="'kind' has 'a'"):
        Dataset(X, pd.DataFrame({"size": X[:, 0], "kind": "a"}))
    with pytest.raises(InputError, match="one target, not 3"):
        Dataset(X, Y, task="classification")

import json
import subprocess
import sys
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_geaf import GEAFClassifier, GEAFRegressor
from deap_geaf.activations import Settings
from deap_geaf.activations.export import export
from deap_geaf.expressions import PRIMITIVES, parse
from deap_geaf.expressions.opcodes import postfix
from tests.helpers import command, free_port, listening, refusal, report, started, wait_until

EVERYTHING = (
    "gelu(x) + swish(x) - learn(1) * tan(tanh(x)) / exp(sigmoid(x)) + min(x, 0) * cos(x)",
    "log(1 + square(x)) - sqrt(softplus(x)) + max(elu(x), -sin(x)^3) + pow(abs(relu(x)), 1.5)",
)
# The package is made unimportable, and Keras loads in its default safe mode.
READER = """
import json, runpy, sys
sys.modules["deap_geaf"] = None
import numpy as np, pandas as pd
frame, results = pd.read_csv("rows.csv"), {}
for kind in sys.argv[1:]:
    results[f"{kind} numpy"] = runpy.run_path(f"{kind}.py")["predict_proba"](frame)
import keras, tensorflow as tf
for kind in sys.argv[1:]:
    legend = json.load(open(f"{kind}.keras.json"))
    X = frame[legend["columns"]].copy()
    for name, known in legend["categories"].items():
        X[name] = pd.Index(known).get_indexer(X[name].fillna("").str.casefold())
    X = X.to_numpy("f")
    results[f"{kind} keras"] = keras.saving.load_model(f"{kind}.keras")(X)
    saved = tf.saved_model.load(kind)
    results[f"{kind} savedmodel"] = saved.serve(X)
    (results[f"{kind} tflite"],) = (
        tf.lite.Interpreter(f"{kind}.tflite").get_signature_runner()(columns=X).values()
    )
np.savez("results.npz", **results)
"""


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(100, 5, 120), 'b"""\\': rng.normal(size=120)})
    X["kind"] = rng.choice(["Red", "green", None], 120)
    X.loc[::7, "a"] = np.nan
    return X


def test_the_cases_use_every_primitive():
    assert {name for text in EVERYTHING for name, _ in postfix(parse(text))} >= PRIMITIVES.keys()


def test_each_export_matches_in_a_process_without_this_package(X):
    settings = Settings(widths=(6,), epochs=(10,), ensemble=2, population=2, generations=0)
    options = {"settings": settings, "activations": EVERYTHING, "random_state": 0}
    b = X.iloc[:, 1]
    models = {
        "binary": GEAFClassifier(**options).fit(X, b > 0).model_,
        "classes": GEAFClassifier(**options).fit(X, b.round().astype(str)).model_,
        "values": GEAFRegressor(**options).fit(X, 3 + b).model_,
    }
    for kind, model in models.items():
        paths = {"numpy": ".py", "keras": ".keras", "savedmodel": "", "tflite": ".tflite"}
        for name, suffix in paths.items():
            export(model, name, kind + suffix)
    X.loc[3, "kind"] = "unseen"
    X.to_csv("rows.csv", index=False)
    subprocess.run([sys.executable, "-c", READER, *models], check=True)
    results = np.load("results.npz")
    assert len(results) == 12
    for name, outputs in results.items():
        expected = models[name.split()[0]].outputs(X)
        np.testing.assert_allclose(outputs, expected, atol=1e-4, err_msg=name)


def test_the_commands_predict_export_and_serve_the_original_labels(X):
    X.columns = ["a", "b", "kind"]
    labels = np.where(X["b"] > 0, "High", "low")
    X.assign(label=labels).to_csv("t.csv", index=False)
    run_id = report("activations", "t.csv", "--generations", 0, "--out", "out")["run_id"]

    X[["kind", "b", "a"]].assign(extra=1).to_csv("new.csv", sep=";", decimal=",", index=False)
    header, *said = command("predict", "out", "new.csv").stdout.split()
    assert header == "label"
    assert np.mean(said == labels) > 0.95
    X[["a", "kind"]].to_csv("short.csv", index=False)
    assert "needs the column(s) 'b'" in refusal("predict", "out", "short.csv")

    assert Path(command("export", "out", "--format", "numpy").stdout.strip()).is_file()
    assert "exists" in refusal("export", "out", "--format", "numpy")

    port = free_port()
    serve = ("models", "serve", "-m", f"runs:/{run_id}/model", "--env-manager", "local")
    with started("mlflow", *serve, "--port", port):
        wait_until(lambda: listening(port))
        body = f'{{"dataframe_records": {X.to_json(orient="records")}}}'.encode()
        url, kind = f"http://127.0.0.1:{port}/invocations", {"Content-Type": "application/json"}
        with urllib.request.urlopen(urllib.request.Request(url, body, kind)) as answer:
            assert json.load(answer)["predictions"] == said

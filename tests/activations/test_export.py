import json
import os
import runpy
import subprocess
import sys
import urllib.request
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest

from deap_geaf import GEAFClassifier, GEAFRegressor, load
from deap_geaf.activations import Settings
from deap_geaf.activations.export import export, to_numpy_source
from deap_geaf.expressions import PRIMITIVES, parse
from deap_geaf.expressions.opcodes import postfix
from deap_geaf.serving import log_model
from deap_geaf.tracking import MLflowLogger
from tests.data.models import predicted
from tests.helpers import command, free_port, listening, refusal, report, started, store, wait_until

EVERYTHING = (
    "gelu(x) + swish(x) - learn(1) * tan(tanh(x)) / exp(sigmoid(x)) + min(x, 0) * cos(x)",
    "log(1 + square(x)) - sqrt(softplus(x)) + max(elu(x), -sin(x)^3) + pow(abs(relu(x)), 1.5)",
    "erf(x) + atan(2 * x) * sign(x) + clip(x, -0.5, learn(1))",
)
# The package is made unimportable, and Keras loads in its default safe mode.
READER = """
import runpy, sys
sys.modules["deap_geaf"] = None
import numpy as np, pandas as pd
import keras, tensorflow as tf
results = {}
for kind in sys.argv[1:]:
    frame = pd.read_parquet(f"{kind}.parquet")
    results[f"{kind} numpy"] = runpy.run_path(f"{kind}.py")["predict_proba"](frame)
    X = runpy.run_path(f"{kind}_keras_inputs.py")["inputs"](frame)
    results[f"{kind} keras"] = keras.saving.load_model(f"{kind}.keras").predict(X, verbose=0)
    saved = tf.saved_model.load(kind)
    results[f"{kind} savedmodel"] = saved.serve(X)
    (results[f"{kind} tflite"],) = (
        tf.lite.Interpreter(f"{kind}.tflite").get_signature_runner()(columns=X).values()
    )
np.savez("results.npz", **results)
"""
SETTINGS = Settings(widths=(6,), epochs=(10,), ensemble=2, population=2, generations=0)


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(100, 5, 120), 'b"""\\': rng.normal(size=120)})
    X["kind"] = rng.choice(["Red", "green", None], 120)
    X.loc[::7, "a"] = np.nan
    return X


def test_the_cases_use_every_primitive():
    assert {name for text in EVERYTHING for name, _ in postfix(parse(text))} >= PRIMITIVES.keys()


@pytest.fixture
def every_dtype():
    rng, rows = np.random.default_rng(1), 120
    frame = pd.DataFrame(
        {
            "count": rng.integers(0, 50, rows),
            "single": rng.normal(size=rows).astype(np.float32),
            "open": rng.random(rows) < 0.5,
            "grade": pd.Categorical(rng.integers(1, 4, rows)),
            "unit": pd.Categorical(rng.choice(["mW", "MW"], rows)),
            "nullable": pd.array(rng.integers(0, 9, rows), "Int64"),
            "sure": pd.array(rng.random(rows) < 0.5, "boolean"),
            "word": pd.array(rng.choice(["Red", "red", "New York, NY"], rows), "string"),
            "when": pd.Timestamp("2021") + pd.to_timedelta(rng.integers(0, 20_000, rows), "h"),
            "zoned": pd.date_range("2024-03-30", periods=rows, freq="50min", tz="Europe/Berlin"),
            "unix": 1_700_000_000 + rng.uniform(0, 300, rows),
            "spiky": np.r_[1e21, rng.normal(size=rows - 1)],
        }
    )
    for gap, name in enumerate(("nullable", "sure", "word", "when", "unix"), 1):
        frame.loc[gap::11, name] = None
    return frame


def test_each_export_matches_in_a_process_without_this_package(X, every_dtype):
    options = {"settings": SETTINGS, "activations": EVERYTHING, "random_state": 0}
    b, late = X.iloc[:, 1], every_dtype["unix"] > 1_700_000_150
    models = {
        "binary": GEAFClassifier(**options).fit(every_dtype, late).model_,
        "classes": GEAFClassifier(**options).fit(X, b.round().astype(str)).model_,
        "values": GEAFRegressor(**options).fit(X, 3 + b).model_,
        "logs": GEAFRegressor(**options, log_target=True).fit(X, b.clip(0)).model_,
    }
    X.loc[3, "kind"] = "unseen"
    frames = {"binary": every_dtype, "classes": X, "values": X, "logs": X}
    for kind, model in models.items():
        frames[kind].to_parquet(f"{kind}.parquet")
        paths = {"numpy": ".py", "keras": ".keras", "savedmodel": "", "tflite": ".tflite"}
        for name, suffix in paths.items():
            export(model, name, kind + suffix)
    subprocess.run([sys.executable, "-c", READER, *models], check=True)
    results = np.load("results.npz")
    assert len(results) == 16
    for name, outputs in results.items():
        kind = name.split()[0]
        np.testing.assert_allclose(
            outputs, models[kind].outputs(frames[kind]), atol=1e-4, err_msg=name
        )

    # The legend is enough to make the same input in another language.
    legend = json.loads(Path("values.keras.json").read_text())
    X["kind"] = pd.Index(legend["categories"]["kind"]).get_indexer(X["kind"].fillna(""))
    made = runpy.run_path("values_keras_inputs.py")["inputs"](pd.read_parquet("values.parquet"))
    np.testing.assert_array_equal(X[legend["columns"]].to_numpy("f"), made)
    assert json.loads(Path("binary.keras.json").read_text())["remainders"] == [
        "when",
        "zoned",
        "unix",
    ]


def test_the_numpy_export_takes_a_frame_of_times_alone():
    for times in (pd.date_range("2024", periods=30), pd.to_timedelta(range(30), "h")):
        X = pd.DataFrame({"when": times.as_unit("ns")})
        model = GEAFRegressor(settings=SETTINGS, random_state=0).fit(X, np.arange(30.0)).model_
        Path("model.py").write_text(to_numpy_source(model), encoding="utf-8")
        said = runpy.run_path("model.py")["predict"](X)
        np.testing.assert_allclose(said, model.predict(X), atol=1e-4)


def test_the_estimator_the_file_predict_and_mlflow_agree_on_every_dtype(every_dtype):
    X = every_dtype
    estimator = GEAFRegressor(settings=SETTINGS, random_state=0).fit(X, X["single"] + X["count"])
    estimator.save("model.npz")
    expected = estimator.predict(X)
    np.testing.assert_array_equal(load("model.npz").predict(X), expected)
    X.to_csv("t.csv", index=False)
    X.to_parquet("t.parquet")
    for path in ("t.csv", "t.parquet"):
        np.testing.assert_allclose(np.array(predicted(path), float), expected, atol=1e-4)

    numbers = X[["count", "single"]].to_numpy("f")
    unnamed = GEAFRegressor(settings=SETTINGS, random_state=0).fit(numbers, expected)
    unnamed.save("unnamed.npz")
    with MLflowLogger() as logger, logger.child("unnamed") as child:
        log_model(logger, "model.npz")
        log_model(child, "unnamed.npz")
    mlflow.set_tracking_uri(store().tracking_uri)
    served = mlflow.pyfunc.load_model(f"runs:/{logger.run_id}/model")
    for rows in (
        X,
        pd.read_csv("t.csv"),
        json.loads(X.to_json(orient="records", date_format="iso")),
    ):
        np.testing.assert_allclose(served.predict(rows), expected, atol=1e-4)
    served = mlflow.pyfunc.load_model(f"runs:/{child.run_id}/model")
    for rows in (numbers, numbers.astype(int), numbers.tolist(), pd.DataFrame(numbers)):
        np.testing.assert_allclose(served.predict(rows), unnamed.predict(rows), atol=1e-4)


def test_keras_on_jax_saves_an_activation_and_exports_to_tflite(X):
    GEAFRegressor(settings=SETTINGS, random_state=0).fit(X, X.iloc[:, 1]).save("model.npz")
    script = """if True:
        import keras, numpy as np
        from deap_geaf import load
        from deap_geaf.activations.export import export, to_numpy_source
        from deap_geaf.expressions import to_keras
        dense = keras.layers.Dense(3, activation=to_keras("sin(2 * x) + learn(0.5)"))
        model, x = keras.Sequential([keras.Input((2,)), dense]), np.ones((1, 2))
        model.save("own.keras")
        assert (keras.saving.load_model("own.keras")(x) == model(x)).all()
        export(load("model.npz"), "tflite", "model.tflite")
    """
    subprocess.run(
        [sys.executable, "-c", script], check=True, env=os.environ | {"KERAS_BACKEND": "jax"}
    )
    import tensorflow as tf

    columns = runpy.run_path("model_tflite_inputs.py")["inputs"](X)
    (said,) = tf.lite.Interpreter("model.tflite").get_signature_runner()(columns=columns).values()
    np.testing.assert_allclose(said, load("model.npz").outputs(X), atol=1e-4)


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

"""Logged models, against the saved models that they were made of."""

import ast
import json
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_geaf import GEAFClassifier, behaviors, serving
from deap_geaf.behaviors import Evaluator, Settings, Task, boolean_tasks
from deap_geaf.exporting.python_source import bundle
from deap_geaf.serving.packing import pack
from deap_geaf.tracking import MLflowLogger
from tests.helpers import store

PROBABILITIES = {"predict_method": "predict_proba"}
RNG = np.random.default_rng(0)
X = pd.DataFrame({"size": RNG.normal(size=60), "kind": RNG.choice(["a", "b", "c"], 60)})
TARGETS = {"big": np.where(X["size"] > 0, "yes", "no"), "kind": X["kind"], "twice": 2 * X["size"]}
POINTS = RNG.normal(size=(50, 2)).astype("f")
LEVELS = Task("levels", POINTS, POINTS[:, 0] > 0, nt=(0.2, 0.9, 0.4, 0.3), activation="1 / x")
CASES = {
    "substrate": (boolean_tasks("xor,nand,0010"), Settings(), POINTS),
    "padding outside the domain": ([LEVELS], behaviors.PRESETS["paper"], POINTS),
    "recurrent layers": (
        boolean_tasks("xor,nor"),
        Settings(encoding="direct", hidden=(5, 3), recurrent=True),
        POINTS,
    ),
    "links that skip": (
        boolean_tasks("xor"),
        Settings(substrate={"hidden": [3, 2], "links": "all"}),
        POINTS,
    ),
    "table": (behaviors.table_tasks(X, TARGETS), Settings(encoding="direct"), X),
    "location": ([behaviors.boxes_task(5, 9)], Settings(), RNG.random((9, 5, 5))),
    "neat": (boolean_tasks("xor,and"), behaviors.NEAT.changed(neat={"num_hidden": 2}), POINTS),
    "recurrent neat": (
        boolean_tasks("xor"),
        behaviors.NEAT.changed(neat={"feed_forward": False, "output_activation": "sigmoid"}),
        POINTS,
    ),
}


def random_model(tasks, settings):
    evaluator = Evaluator(tasks, settings)
    return evaluator.model(evaluator.toolbox().individual())


@pytest.mark.parametrize("case", CASES)
def test_a_served_model_of_behaviors_answers_as_the_saved_one(case):
    tasks, settings, rows = CASES[case]
    model = random_model(tasks, settings)
    loader, text = pack(model)
    served = import_module(loader).served(text)
    for head in model.heads:
        said, expected = served.predict(rows)[head.columns], model.predict(rows, head.task)
        if not (classes := head.target.classes):
            np.testing.assert_allclose(said.squeeze(axis=1), expected, rtol=1e-4, atol=1e-5)
            continue
        assert said.squeeze(axis=1).tolist() == expected.tolist()
        shares = served.predict(rows, PROBABILITIES)[[f"P({head.task}={c})" for c in classes]]
        np.testing.assert_allclose(shares, model.predict_proba(rows, head.task), atol=2e-4)


def test_what_cannot_be_answered_is_refused():
    tasks = [replace(LEVELS, kind="regression", activation="tanh")]
    random_model(tasks, Settings()).save("model.npz")
    served = serving._load_pyfunc("model.npz")
    with pytest.raises(ValueError, match="no probabilities"):
        served.predict(POINTS, PROBABILITIES)
    with pytest.raises(ValueError, match="not 'transform'"):
        served.predict(POINTS, {"predict_method": "transform"})
    with pytest.raises(ValueError, match="2 inputs, not 3"):
        served.predict(np.ones((1, 3)))


@pytest.mark.parametrize(
    "module", ["serving.dense", "serving.modulated", "serving.plain", "control.controller"]
)
def test_no_module_of_a_bundle_hides_another_s_name(module):
    names = Counter()
    for node in ast.parse(bundle(f"deap_geaf.{module}")).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names[node.name] += 1
        elif isinstance(node, ast.Assign):
            names.update(n.id for n in ast.walk(node.targets[0]) if isinstance(n, ast.Name))
    assert max(names.values()) == 1


def test_logged_models_need_neither_this_package_nor_a_compiler():
    classifier = GEAFClassifier(hidden_layers=1, generations=0, random_state=0)
    models = {
        "dense": classifier.fit(X, TARGETS["big"]).model_,
        "modulated": random_model(behaviors.table_tasks(X, {"big": TARGETS["big"]}), Settings()),
        "plain": random_model(behaviors.table_tasks(X, {"big": TARGETS["big"]}), behaviors.NEAT),
    }
    with MLflowLogger() as logger:
        children = [logger.child(name) for name in models]
        for child, model in zip(children, models.values(), strict=True):
            model.save("model.npz")
            with child:
                serving.log_model(child, "model.npz")
    X.to_csv("X.csv", index=False)
    script = """if True:
        import json, sys
        sys.modules.update(dict.fromkeys(["deap_geaf", "deap", "jax", "numba"]))
        import mlflow, numpy, pandas
        for run in sys.argv[1:]:
            model = mlflow.pyfunc.load_model(f"runs:/{run}/model")
            shares = model.predict(pandas.read_csv("X.csv"), {"predict_method": "predict_proba"})
            print(json.dumps(numpy.array(shares).tolist()))
    """
    line = [sys.executable, "-c", script, *(child.run_id for child in children)]
    printed = subprocess.check_output(line, text=True).splitlines()
    for text, model in zip(printed, models.values(), strict=True):
        np.testing.assert_allclose(json.loads(text), model.predict_proba(X), atol=1e-4)
    assert len(store().search_logged_models(["1"])) == 3
    for path in Path("mlruns").rglob("requirements.txt"):
        needed = {line.split("==")[0] for line in path.read_text().split()}
        assert {"numpy", "pandas"} <= needed <= {"mlflow", "numpy", "pandas", "neat-python"}
        assert len([*path.parent.rglob("*.py")]) == 1

"""The C header under the sanitizers, and the ONNX graph under onnxruntime, against the model."""

import re
import runpy
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from deap_geaf import GEAFClassifier, GEAFRegressor
from deap_geaf.activations import PRESETS, Network
from deap_geaf.activations.export import export, to_keras_model
from deap_geaf.activations.export.rows import graph_inputs
from deap_geaf.activations.member import Member
from deap_geaf.data.encoding import VALUES
from deap_geaf.errors import InputError
from deap_geaf.expressions import parse
from tests.activations.test_export import EVERYTHING, SETTINGS, X, every_dtype  # noqa: F401
from tests.data.models import trained
from tests.helpers import command

STRICT = ["gcc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
SANITIZED = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
#: Reads rows of doubles, and writes each one's answer and outputs.
PREDICT = """
#include <stdio.h>
#include "model.h"
int main(void) {
    double columns[MODEL_COLUMNS], answer[1 + MODEL_OUTPUTS] = {0};
    while (fread(columns, sizeof columns, 1, stdin)) {
        answer[0] = model_predict(columns, answer + 1);
        fwrite(answer, sizeof answer, 1, stdout);
    }
    return 0;
}
"""


def run_c(source, given=b""):
    Path("main.c").write_text(source)
    subprocess.run([*STRICT, *SANITIZED, "main.c", "-o", "main", "-lm"], check=True)
    # The leak checker needs ptrace, which containers may forbid; the header has no heap to leak.
    return subprocess.check_output("./main", input=given, env={"ASAN_OPTIONS": "detect_leaks=0"})


def assert_both_match(model, frame, tolerance=1e-4):
    export(model, "c", "model.h")
    export(model, "onnx", "model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    columns, expected = (
        runpy.run_path("model_onnx_inputs.py")["inputs"](frame),
        model.outputs(frame),
    )
    (outputs,) = onnxruntime.InferenceSession("model.onnx").run(None, {"columns": columns})
    defined = np.isfinite(expected).all(axis=1)
    np.testing.assert_array_equal(np.isfinite(outputs).all(axis=1), defined)
    np.testing.assert_allclose(outputs[defined], expected[defined], tolerance, tolerance)

    answers = np.frombuffer(run_c(PREDICT, columns.tobytes())).reshape(len(frame), -1)
    np.testing.assert_array_equal(
        answers[:, 0], np.where(defined, answers[:, 1:].argmax(axis=1), -1)
    )
    np.testing.assert_array_equal(answers[:, 0] >= 0, defined)
    np.testing.assert_allclose(answers[defined, 1:], expected[defined], tolerance, tolerance)


OPTIONS = {"settings": SETTINGS, "activations": EVERYTHING, "random_state": 0}


def test_every_type_of_column_with_missing_values(every_dtype):  # noqa: F811
    every_dtype["when"] -= pd.Timedelta(days=19_000)  # on both sides of 1970
    model = GEAFClassifier(**OPTIONS).fit(every_dtype, every_dtype["unix"] > 1_700_000_150).model_
    every_dtype.loc[0, "word"], every_dtype.loc[1, "spiky"] = "unseen", -1e300
    assert_both_match(model, every_dtype)


@pytest.mark.parametrize("kind", ["classes", "values", "logs", "paper", "text alone"])
def test_every_kind_of_model(kind, X):  # noqa: F811
    b, paper = X.iloc[:, 1], PRESETS["paper"].changed(evolve_output=True, generations=0)
    estimator, frame, y = {
        "classes": (GEAFClassifier(**OPTIONS), X, b.round().astype(str)),
        "values": (GEAFRegressor(**OPTIONS), X, 3 + b),
        "logs": (GEAFRegressor(**OPTIONS, log_target=True), X, b.clip(0)),
        "paper": (
            GEAFClassifier(settings=paper, population=8, random_state=0),
            X.iloc[:, 1:],
            b > 0,
        ),
        "text alone": (GEAFClassifier(**OPTIONS), X[["kind"]], b > 0),
    }[kind]
    model = estimator.fit(frame, y).model_
    assert_both_match(model, frame.replace("green", "unseen"))


def test_a_large_value_keeps_its_digits(X):  # noqa: F811
    model = trained(X, 1e9 + X.iloc[:, 1])
    assert_both_match(model, X, tolerance=1e-12)  # as a share of the value, that is 0.001


@pytest.mark.parametrize(
    "name", ["log(x)", "sqrt(x)", "pow(x, 0.5)", "1 / relu(x)", "log(softplus(9 * x))"]
)
def test_both_agree_on_where_an_activation_is_undefined(name):
    frame = pd.DataFrame({"x": np.linspace(-3, 3, 41)})
    model = trained(frame, frame.x)
    identity = np.array([[1], [0]], "f")
    network = Network((parse(name),), (1,))
    assert_both_match(
        replace(model, network=network, members=[Member(network, network, [identity] * 2)]), frame
    )


def test_names_labels_and_categories_stay_text_and_two_headers_share_a_program():
    odd = ['*/ "a" \\', "??/", "größe\n$prefix"]
    frame = pd.DataFrame({odd[0]: np.arange(40.0) % 7, odd[1]: [*odd, None] * 10})
    model = trained(frame, [odd[2], "%s"] * 20)
    export(model, "c", "model.h")
    export(model, "c", "2nd-try.h")
    levels = model.preprocessor.categories[0]
    asked = [*levels, "??", "unseen"]
    escaped = ("".join(f"\\{byte:03o}" for byte in text.encode()) for text in asked)
    lookups = "".join(f'printf("|%g", model_category(1, "{text}"));' for text in escaped)
    printed = run_c(
        '#include <stdio.h>\n#include "model.h"\n#include "2nd-try.h"\nint main(void) {\n'
        'printf("%s|%s|%s", model_column_name(0), model_label(0), model_2nd_try_label(1));'
        f'{lookups} printf("|%g|%g", model_category(1, 0), model_category(0, "")); return 0; }}\n'
    )
    indices = [*range(len(levels)), -1, -1, levels.index(""), -1]
    assert printed.decode().split("|") == [odd[0], "%s", odd[2], *map(str, indices)]


def test_the_command_writes_a_header_that_states_its_size(X):  # noqa: F811
    model = trained(X, X.iloc[:, 1] > 0)
    model.save("model.npz")
    assert command("export", "model.npz", "--format", "c").stdout == "model.h\n"
    header = Path("model.h").read_text()
    assert re.findall(r"#include (\S+)", header) == ["<math.h>"]
    flash, ram = (
        int(re.search(rf"MODEL_{kind}_BYTES (\d+)", header)[1]) for kind in ("FLASH", "RAM")
    )
    scalings = 2 * 24  # of the two numeric columns
    assert 4 * model.parameters < flash - scalings < 4 * model.parameters + 200
    assert ram == 4 * (2 + model.n_inputs + 2 * 8)


def test_a_companion_that_exists_is_kept_and_nothing_is_written(X):  # noqa: F811
    Path("model.onnx.json").write_text("mine")
    with pytest.raises(InputError, match=r"model\.onnx\.json exists"):
        export(trained(X, X.iloc[:, 1]), "onnx", "model.onnx")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [
        ("model.onnx.json", "mine")
    ]


def test_a_blend_with_every_primitive_in_its_input_neurons(X):  # noqa: F811
    banks = [f"3 of {f} on {v} into 2" for f, v in zip(EVERYTHING, VALUES, strict=True)]
    models = []
    for inputs in ("; ".join(["quantile", *banks]), "raw"):
        settings = SETTINGS.changed(input_grammar=f"<inputs> ::= {inputs}")
        estimator = GEAFClassifier(settings=settings, random_state=0)
        models.append(estimator.fit(X, X.iloc[:, 1] > 0).model_)
    model = replace(models[0], members=[*models[0].members, *models[1].members])
    frame = X.replace("green", "unseen")
    assert_both_match(model, frame)
    export(model, "numpy", "model.py")
    for said in (
        runpy.run_path("model.py")["predict_proba"](frame),
        to_keras_model(model)(graph_inputs(model.preprocessor, frame)),
    ):
        np.testing.assert_allclose(said, model.outputs(frame), atol=1e-4)

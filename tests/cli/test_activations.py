import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_geaf import load
from deap_geaf.data import hold_out
from deap_geaf.data.named import spirals
from tests.helpers import command, history, refusal, report, store

SMALL = ("--generations", 3, "--population", 8, "--hidden-layers", 1)


@pytest.fixture
def table():
    frame = spirals(200)
    frame["spiral"] = frame["spiral"].map({0: "[b]left", 1: "right"})
    frame.to_csv("table.csv", index=False)
    return frame


def test_a_tracked_run_equals_an_untracked_one_and_is_logged_in_full(table):
    tracked = report("activations", "table.csv", *SMALL, "--jobs", 2)
    plain = report("activations", "table.csv", *SMALL, "--jobs", 1, "--no-tracking")
    differing = {name for name in tracked if tracked[name] != plain[name]}
    assert differing == {"run_id", "model", "search_seconds"}
    assert (plain["n_rows"], plain["generations"], plain["parameters"] // 10) == (200, 3, 10)

    _, X, _, y = hold_out(table[["x", "y"]], table["spiral"])
    assert (load(plain["model"]).predict(X) == y).mean() == plain["test"]["accuracy"]

    run_id = tracked["run_id"]
    for name in ("fitness_best", "invalid", "diversity", "evaluations", "cache_hits", "seconds"):
        assert [step for step, _ in history(run_id, name)] == [0, 1, 2, 3]
    assert {"seed", "data/fingerprint", "version/numba"} <= {*store().get_run(run_id).data.params}
    files = {artifact.path for artifact in store().list_artifacts(run_id)}
    assert files >= {"activations.txt", "activations.png", "fitness.png", "model.npz"}


def test_test_rows_touch_nothing(table):
    before = report("activations", "table.csv", *SMALL, "--no-tracking")
    _, test, _, _ = hold_out(table[["x", "y"]], table["spiral"])
    table.loc[test.index, "x"] += 100
    table.to_csv("table.csv", index=False)
    after = report("activations", "table.csv", *SMALL, "--no-tracking")
    X = table[["x", "y"]]
    assert (load(before["model"]).predict_proba(X) == load(after["model"]).predict_proba(X)).all()


def test_the_summary_tells_the_paper_s_two_figures_apart(table):
    arguments = ("--preset", "paper", "--positive", "[b]left", "--no-tracking")
    text = command("activations", "table.csv", *SMALL, *arguments).stdout
    for part in (
        "200 rows",
        "positive '[b]left'",
        "untouched rows",
        "rows that selected it",
        "ReLU",
    ):
        assert part in text


def test_the_summary_shows_a_tiny_error_and_any_name_in_any_locale(table):
    table.assign(größe=table["x"] * 1e-12).to_csv("table.csv", index=False)
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    text = command("activations", "table.csv", *SMALL, "--no-tracking", env=ascii_only).stdout
    assert r"target 'gr\xf6\xdfe'" in text
    assert re.search(r"This model +\d\.\d\de-1\d", text)


@pytest.mark.parametrize(
    ("arguments", "grammar", "cause"),
    [
        (["nowhere.csv"], None, "nowhere.csv: no such file"),
        (["table.csv", "--target", "kind"], None, "no column 'kind'"),
        (["one.csv"], None, "one class only"),
        (["table.csv", "--grammar", "g.bnf"], None, "g.bnf: No such file"),
        (["table.csv", "--grammar", "g.bnf"], "<f> ::= sin(<f>)", "<f> can never end"),
        (["table.csv", "--grammar", "g.bnf"], "<f> ::= sin(<g>)", "<g> is used but never defined"),
        (["table.csv", "--grammar", "g.bnf"], "<f> ::= x | wobble(x)", "unknown function 'wobble'"),
        (["table.csv", "--metric", "auc"], None, "unknown metric 'auc'"),
        (["table.csv", "--class-weight", "up=2"], None, "the class 'up' is not one of"),
    ],
)
def test_bad_input_gives_one_line_and_leaves_nothing(table, arguments, grammar, cause):
    pd.DataFrame({"x": table["x"], "kind": "same"}).to_csv("one.csv", index=False)
    if grammar:
        Path("g.bnf").write_text(grammar)
    assert cause in refusal("activations", *arguments, "--out", "out")
    assert not Path("out").exists()


def test_a_metric_class_weights_and_a_skewed_target():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=400)})
    frame["ill"] = np.where(frame.a + rng.normal(size=400) > 1.5, "yes", "no")
    frame["cost"] = np.exp(2 * frame.a)
    frame.to_csv("t.csv", index=False)
    line = ("activations", "t.csv", "--hidden-layers", 0, "--generations", 0, "--no-tracking")

    weighted = ("--metric", "recall", "--class-weight", "YES=50", "--drop", "cost")
    result = report(*line, "--target", "ill", *weighted)
    assert min(result["best_fitness"], result["test"]["recall"], result["baseline"]["recall"]) > 0.9

    model = load(report(*line, "--drop", "ill", "--log-target", "--loss", "absolute")["model"])
    assert np.median(abs(model.predict(frame) / frame.cost - 1)) < 0.1


def test_the_report_has_rivals_a_verdict_and_pictures(table):
    table.rename(columns={"x": r"$\x$"}).to_csv("table.csv", index=False)
    found = report("activations", "table.csv", "--generations", 0, "--population", 3)
    for name, gap in found["differences"].items():
        assert gap["loss"] == pytest.approx(found["test"]["log_loss"] - found[name]["log_loss"])
        assert gap["low"] < gap["loss"] < gap["high"]
    assert {*found["differences"]} == {"baseline", "linear", "boosting"}
    assert "a linear model" in found["verdict"]
    assert {*found["importance"]} == {r"$\x$", "y"}
    files = {artifact.path for artifact in store().list_artifacts(found["run_id"])}
    assert files >= {"errors.png", "importance.png", "inputs.png", "blend.json"}

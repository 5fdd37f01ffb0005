import io
import json
from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest

from deap_geaf import load
from tests.helpers import command, history, refusal, report, store

PATTERNS = [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_one_seed_is_logged_with_its_pictures_and_predicts_by_task():
    result = report("behaviors", "--seed", 2, "--out", "out")
    (run,) = result["runs"]
    assert (run["solved"], run["seed"], set(run["accuracy"].values())) == (True, 2, {1})
    assert load(run["model"]).predict(PATTERNS, task="xor").tolist() == [0, 1, 1, 0]
    for name in ("accuracy/xor", "species", "cppn_links/best", "hidden/mean", "substrates/cut"):
        assert [step for step, _ in history(run["run_id"], name)] == [*range(run["generation"] + 1)]
    files = {artifact.path for artifact in store().list_artifacts(run["run_id"])}
    assert files >= {
        f"{name}.png" for name in ("substrate", "weights", "cppn", "decisions", "neurons")
    }

    Path("bits.csv").write_text("0,1\n1,1\n")
    assert (
        command("predict", "out", "bits.csv").stdout
        == "xor,and,or,nand,nor\n1,0,1,1,0\n0,1,1,0,0\n"
    )
    mlflow.set_tracking_uri(store().tracking_uri)
    served = mlflow.pyfunc.load_model(f"runs:/{run['run_id']}/model")
    assert served.predict(np.array(PATTERNS, float))["nor"].tolist() == [1, 0, 0, 0]


def test_sparse_finds_few_links_and_reports_them():
    line = "behaviors", "--tasks", "xor,and", "--sparse", "--generations", 300, "--no-tracking"
    (run,) = report(*line)["runs"]
    model = load(run["model"])
    assert (run["solved"], run["possible_links"]) == (True, 2 * 16 + 16 * 8 + 8)
    assert run["links"] == model.links < 0.4 * run["possible_links"]


def test_seeds_are_children_of_one_run_and_do_not_depend_on_the_jobs():
    line = ("behaviors", "--tasks", "xor,0010", "--encoding", "direct", "--population", 30)
    many = report(*line, "--seeds", 3, "--seed", 5, "--jobs", 2)
    assert store().get_run(many["run_id"]).data.metrics["success_rate"] == many["success_rate"]
    parents = {store().get_run(r["run_id"]).data.tags["mlflow.parentRunId"] for r in many["runs"]}
    assert parents == {many["run_id"]}
    (alone,) = report(*line, "--seed", 6, "--no-tracking")["runs"]
    assert {key for key in alone if alone[key] != many["runs"][1][key]} == {"model", "run_id"}


def test_a_table_s_targets_are_scored_on_held_out_rows():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["a", "b"])
    frame = frame.assign(side=np.where(frame.a > 0, "=right", "left"), total=frame.a + frame.b)
    frame.to_csv("t.csv", index=False)
    line = ("--data", "t.csv", "--targets", "side, total", "--generations", 5, "--no-tracking")
    (run,) = report("behaviors", *line)["runs"]
    assert min(run["test"]["side"]["accuracy"], run["test"]["total"]["r2"]) > 0.9
    said = pd.read_csv(io.StringIO(command("predict", run["model"], "t.csv").stdout))
    assert set(said["side"]) == {"'=right", "left"}  # a spreadsheet must not run a label


def test_environments_are_logged_with_their_returns_and_a_film_and_exported():
    names = ["CartPole-v1", "Pendulum-v1,g=5", "Pendulum-v1,g=8"]
    line = [word for name in names for word in ("--env", name)]
    line += ["--threshold", "Pendulum-v1=-50", "--generations", 3, "--population", 8]
    (run,) = report("behaviors", *line, "--out", "out")["runs"]
    assert run["thresholds"] == dict(zip(names, (475, -50, -50), strict=True))
    assert [*run["returns"]] == names
    assert [step for step, _ in history(run["run_id"], "returns/CartPole-v1")] == [0, 1, 2, 3]
    assert history(run["run_id"], "unseen_return/CartPole-v1")[0][1] == run["returns"][names[0]]
    files = {artifact.path for artifact in store().list_artifacts(run["run_id"])}
    assert files >= {"winner.gif", "returns.png", "model.npz"}
    assert load("out").controller(description={"g": 6})([1, 0, 0]).shape == (1,)
    assert command("export", "out", "--format", "c").stdout == "out/model.h\n"

    many = report("behaviors", *line, "--seeds", 2, "--jobs", 2, "--no-tracking")
    assert many["runs"][0]["returns"] == run["returns"] != many["runs"][1]["returns"]


def test_what_a_neat_python_file_sets_runs_or_is_named():
    search = "pop_size = 20\nseed = 7\nfitness_threshold = 0.01\nreset_on_extinction = True"
    Path("c.ini").write_text(f"[NEAT]\n{search}\n[DefaultGenome]\nnum_inputs = 5\n")
    done = command("behaviors", "--config", "c.ini", "--out", "out", "--no-tracking", "--json")
    (run,) = json.loads(done.stdout)["runs"]
    assert (run["seed"], run["stopped_by"], run["generation"]) == (7, "target", 0)
    assert done.stderr == "No counterpart here, in --config: reset_on_extinction.\n"
    header = json.loads(np.load("out/checkpoint.npz")["header"].tobytes())
    assert len(header["document"]["population"]) == 20


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--tasks", "xor,maybe"], "unknown task 'maybe'"),
        (["--config", "c.ini"], "num_inputs = 2"),
        (["--depth", "13"], "depth must be between 0 and 12"),
        (["--encoding", "direct", "--depth", "2"], "for a substrate"),
        (["--env", "Nowhere-v0"], "cannot make the environment Nowhere-v0"),
        (["--env", "CartPole-v1", "--tasks", "xor"], "one of --tasks and --env"),
        (["--encoding", "direct", "--sparse"], "--sparse is for a substrate"),
        (["--memory", "plastic"], "--memory is for --env"),
        (["--activation", "import os"], "invalid syntax"),
    ],
)
def test_bad_input_gives_one_line_and_leaves_nothing(arguments, cause):
    Path("c.ini").write_text("[DefaultGenome]\nnum_inputs = 2\n")
    assert cause in refusal("behaviors", *arguments, "--out", "out")
    assert not Path("out").exists()

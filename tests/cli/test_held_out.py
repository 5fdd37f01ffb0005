"""The reported score is that of rows which are really new."""

import numpy as np
import pandas as pd
import pytest

from deap_geaf import load
from tests.helpers import command, refusal, report

QUICK = ("--generations", 1, "--population", 6, "--no-tracking")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def noise(rng, rows):
    frame = pd.DataFrame(rng.normal(size=(rows, 8))).add_prefix("x")
    return frame.assign(label=rng.choice(["a", "b"], rows))


def test_copied_random_labels_score_as_chance(rng):
    pd.concat([noise(rng, 200)] * 4).sample(frac=1, random_state=0).to_csv("t.csv", index=False)
    result = report("activations", "t.csv", *QUICK)
    assert result["held_out"] == "random rows, each with its copies"
    assert result["test"]["accuracy"] < 0.68
    assert result["best_fitness"] < 0.1


def test_unrelated_random_walks_score_as_chance(rng):
    pd.DataFrame(rng.normal(size=(800, 6)).cumsum(axis=0)).add_prefix("x").to_csv("t.csv")
    assert report("activations", "t.csv", *QUICK)["test"]["r2"] < 0.1
    assert report("activations", "t.csv", *QUICK, "--shuffle")["test"]["r2"] > 0.7


def test_the_latest_rows_are_the_test_and_the_command_says_so(rng):
    frame = noise(rng, 100).assign(step=rng.permutation(100) + 0.5)
    frame.to_csv("t.csv", index=False)
    text = command("activations", "t.csv", "--order", "step", "--out", "out", *QUICK).stdout
    assert "Testing on 25 rows: the latest rows by 'step'" in text
    assert "folds hold out the latest rows" in text
    later = frame[frame["step"] > 75]
    scores = load("out").assess(later, later["label"])
    assert report("resume", "out")["test"].items() > scores.items()


def test_groups_are_held_out_whole_and_are_no_input(rng):
    frame = noise(rng, 120).assign(patient=range(120)).sample(600, replace=True, random_state=0)
    frame["x0"] += rng.normal(0, 0.01, 600)
    frame.to_csv("t.csv", index=False)
    result = report("activations", "t.csv", "--groups", "patient", *QUICK)
    assert (result["target"], result["held_out"]) == ("label", "whole groups of 'patient'")
    assert result["test"]["accuracy"] < 0.72
    assert "patient" not in load(result["model"]).preprocessor.names


def test_a_test_file_is_scored_whole_and_its_copies_do_not_train(rng):
    frame = noise(rng, 100)
    frame[:70].to_csv("t.csv", index=False)
    frame[60:].to_csv("test.csv", index=False, sep=";", decimal=",")
    result = report("activations", "t.csv", "--test", "test.csv", *QUICK)
    assert result["notes"] == ["left out 10 row(s) that are copies of test rows"]
    assert result["n_test_rows"] == 40
    scores = load(result["model"]).assess(frame[60:], frame["label"][60:])
    assert result["test"].items() > scores.items()
    frame[70:].assign(label=1).to_csv("other.csv", index=False)
    assert "label that training lacks" in refusal("activations", "t.csv", "--test", "other.csv")
    assert "in the --test file too" in refusal("activations", "t.csv", "--test", "t.csv")

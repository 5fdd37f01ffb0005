"""Users' names stay apart from ours and from each other."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlflow.utils.validation import _validate_metric

from deap_geaf import behaviors, plots
from deap_geaf.algorithms import Interruption, records_of
from deap_geaf.algorithms.progress import logbook_of
from deap_geaf.cli.seeds import SeedTrial
from deap_geaf.plots.behaviors import plot_accuracy
from deap_geaf.studies import Study
from deap_geaf.tracking import MLflowLogger
from deap_geaf.tracking.values import as_metrics, as_tags
from tests.tracking.runs import runs_in, steps

NAMES = st.text("a_/.>< \0é\ud800", max_size=4) | st.sampled_from(
    [1, "1", "a" * 300, "b" + "a" * 299, "a" * 299 + "b", "a" * 150 + "b" + "a" * 149, "a/" * 200]
)
TASKS = ["species", "solved", "gen", "self", "population", "seconds", "x>5", "x<5", "km/h"]


@given(st.dictionaries(NAMES, st.dictionaries(NAMES, st.just(1), min_size=1) | st.just(1)))
def test_every_name_gets_a_valid_key_of_its_own(record):
    metrics = as_metrics(record)
    assert len(metrics) == sum(len(v) if isinstance(v, dict) else 1 for v in record.values())
    for key in metrics:
        _validate_metric(key, 1, 0, 0)
    assert as_tags(metrics).keys() == metrics.keys()


def test_a_key_does_not_depend_on_its_neighbours_and_ordinary_ones_are_plain():
    keys = [key for name in ("x>5", "x<5", "x_5", ".5", "_5") for key in as_metrics({name: 1})]
    assert len(set(keys)) == 5
    record = {"accuracy": {"xor": 1, "pm2.5": 2, "km/h": 3, "größe 1": 4}, "train/loss": 5}
    assert set(as_metrics(record)) == {
        *("accuracy/xor", "accuracy/pm2.5", "accuracy/km/h", "accuracy/größe 1", "train/loss")
    }


def test_tasks_of_any_name_reach_the_logbook_the_picture_and_mlflow(inline, client, name, tmp_path):
    tasks = [behaviors.Task(task, [[0], [0]], [0, 1], activation="tanh") for task in TASKS]
    settings = behaviors.Settings(encoding="direct", population=4, generations=1)
    SeedTrial(tasks, settings, None, None, None).run(0, tmp_path, Interruption())
    with MLflowLogger(name) as logger:
        trial = SeedTrial(tasks, settings.changed(generations=2), None, None, None)
        history = trial.run(0, tmp_path, Interruption(), [logger])["history"]
        logbook = logbook_of(history)
        with logger.child("seed 0") as child:
            child.log_logbook(logbook)

    # No network can tell two equal patterns apart.
    assert [record["accuracy"] for record in history] == [dict.fromkeys(TASKS, 0.5)] * 3
    assert records_of(pickle.loads(pickle.dumps(logbook))) == history
    assert logbook.chapters["hidden"].select("gen") == [0, 1, 2]
    axes = plot_accuracy(logbook).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == TASKS
    assert (axes.images[0].get_array() == 0.5).all()
    for run_id in (logger.run_id, child.run_id):
        metrics = client.get_run(run_id).data.metrics
        assert [x for key, x in metrics.items() if key.startswith("accuracy/")] == [0.5] * 9
        assert metrics["solved"] == 0
    assert steps(client, child.run_id, "accuracy/gen") == [0, 1, 2]


def trial(seed):
    return {"history": [{"self": 1, "population": 2}]}


def test_a_study_s_history_may_have_any_names(inline, client, name):
    with MLflowLogger(name) as logger:
        Study("study", {"one": trial}, [0]).run("out", jobs=1, logger=logger)
    assert {"self": 1, "population": 2} in [run.data.metrics for run in runs_in(client, name)]


@pytest.mark.parametrize("condition", ["_plain", r"$\nonsense$"])
def test_a_legend_shows_a_condition_s_name_as_it_is(condition):
    figure = plots.plot_means({condition: np.ones((2, 3))}, "score")
    figure.draw_without_rendering()
    assert [text.get_text() for text in figure.axes[0].get_legend().get_texts()] == [condition]


def test_tags_and_params_of_any_name_or_value(inline, client, name, caplog):
    tags = {"seed": 0, "no": None, "a>b": [1], 7: "\ud800", "long": "x" * 9000}
    tags |= {"deap_geaf.key": "mine", "deap_geaf.root": "mine"}
    run_ids = set()
    for _ in range(2):
        with MLflowLogger(name, tags=tags, params={"version": 3}, directory="history") as logger:
            logger.log_generation(0, self=1)
        run_ids.add(logger.run_id)
    (run_id,) = run_ids
    data = client.get_run(run_id).data
    assert {"0", "None", "[1]", r"\ud800", "x" * 8000, "mine"} <= set(data.tags.values())
    assert (data.tags["seed"], data.params["version"], data.metrics) == ("0", "3", {"self": 1})
    assert data.params["version/numpy"] == np.__version__
    assert not caplog.messages

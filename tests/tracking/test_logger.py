import math
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from deap import algorithms, tools

from deap_geaf.algorithms import eaElitist
from deap_geaf.tracking import MLflowLogger, upload
from tests.algorithms.onemax import make
from tests.helpers import free_port, history, store, wait_until


@pytest.fixture
def uri(tmp_path):
    return f"sqlite:///{tmp_path / 'mlflow.db'}"


def test_a_run_with_every_kind_of_content(uri):
    state = random.getstate()
    with MLflowLogger("mine", params={"a": {"b": 1}, "größe (%)": "x"}, tracking_uri=uri) as logger:
        assert random.getstate() == state
        _, logbook = eaElitist(*make(), 0.5, 0.5, 30, verbose=False, callbacks=[logger])
        # It shows while the run is open.
        wait_until(lambda: len(history(logger.run_id, "fitness_best")) == 31)
        logger.log_params({"a": {"b": 2}})
        logger.log_metrics({"test": {"f1": 0.5, "bad": math.nan, "worse": math.inf, "no": None}})
        logger.log_text("é", "notes/winner.txt")
        with logger.child("seed 1") as child:
            child.log_generation(0, make()[0], vector=np.array([1, 2]))

    run = store().get_run(logger.run_id)
    assert history(logger.run_id, "fitness_best") == [*enumerate(logbook.select("fitness_best"))]
    assert (run.info.status, run.data.params["a/b"]) == ("FINISHED", "1")
    assert run.data.params["version/numpy"] == np.__version__
    assert [name for name in run.data.metrics if name.startswith("test")] == ["test/f1"]
    assert [a.path for a in store().list_artifacts(logger.run_id, "notes")] == ["notes/winner.txt"]
    nested = store().get_run(child.run_id)
    assert nested.data.tags["mlflow.parentRunId"] == logger.run_id
    assert nested.data.metrics == {"vector/0": 1, "vector/1": 2}


def test_a_stock_logbook_with_chapters_and_a_failing_script(uri):
    stats = tools.MultiStatistics(ones=tools.Statistics(sum))
    stats.register("max", max)
    _, logbook = algorithms.eaSimple(*make(), 0.5, 0.5, 3, stats, verbose=False)
    logger = MLflowLogger(tracking_uri=uri)

    def script():
        with logger:
            logger.log_logbook(logbook)
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        script()
    run = store().get_run(logger.run_id)
    assert (run.info.status, set(run.data.metrics)) == ("FAILED", {"nevals", "ones/max"})
    assert history(logger.run_id, "ones/max") == [
        *enumerate(logbook.chapters["ones"].select("max"))
    ]


def test_it_nests_inside_the_user_s_run():
    script = """if True:
        import mlflow
        from deap_geaf.tracking import MLflowLogger
        with mlflow.start_run() as outer, MLflowLogger() as logger:
            assert mlflow.active_run().info.run_id == outer.info.run_id
        print(outer.info.run_id, logger.run_id)
    """
    outer, inner = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert store().get_run(inner).data.tags["mlflow.parentRunId"] == outer


def test_a_dead_server_warns_once_and_the_history_is_logged_later(uri, caplog):
    dead = f"http://someone:secret@127.0.0.1:{free_port()}"
    with MLflowLogger(directory="history", tracking_uri=dead) as logger:
        for gen in range(5):
            logger.log_generation(gen, loss=gen)
        assert logger.run_id is None
    (warning,) = caplog.messages
    assert "history" in warning
    files = filter(Path.is_file, Path("history").rglob("*"))
    assert "secret" not in warning + "".join(p.read_text("latin-1") for p in files)

    assert upload("history", uri)
    assert upload("history", uri)
    (run,) = store().search_runs([store().get_experiment_by_name("deap_geaf").experiment_id])
    assert history(run.info.run_id, "loss") == [(gen, gen) for gen in range(5)]

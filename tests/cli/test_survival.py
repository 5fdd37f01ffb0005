"""Runs that are killed, interrupted, spread over Dask, or deprived of their server."""

import json
import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from deap_geaf.data.named import spirals
from deap_geaf.storage import read_archive
from tests.helpers import (
    BIN,
    command,
    free_port,
    history,
    listening,
    refusal,
    report,
    started,
    store,
    timeless,
    wait_until,
)

JOBS = {
    "activations": ("activations", "spirals", "--preset", "paper", "--population", 30),
    "behaviors": ("behaviors", "--preset", "paper", "--activation", "tanh", "--population", 100),
    "episodes": (
        *(
            "behaviors",
            "--env",
            "Pendulum-v1",
            "--env",
            "gymnasium:Pendulum-v1,max_episode_steps=9",
        ),
        *("--population", 20, "--memory", "plastic", "--threshold", 0),
    ),
}


def outcome(folder):
    """The winner and the history, without timings."""
    records = read_archive(Path(folder, "checkpoint.npz"), "checkpoint").document["history"]
    model = np.load(Path(folder, "model.npz"))
    return timeless(records), {name: array.tobytes() for name, array in model.items()}


def logged(folder):
    journal = Path(folder, "history", "journal.jsonl")
    return journal.read_text().count('"generation"') if journal.exists() else 0


@pytest.mark.parametrize(
    ("job", "sent"),
    [("activations", signal.SIGINT), ("behaviors", signal.SIGTERM)],
)
def test_a_killed_and_then_interrupted_run_ends_as_an_unbroken_one(job, sent):
    line = (*JOBS[job], "--generations", 400)
    report(*line, "--out", "whole", "--no-tracking")

    with started("deap-geaf", *line, "--out", "broken") as process:
        wait_until(lambda: logged("broken") > 20)
        process.kill()
    with started("deap-geaf", "resume", "broken", "--json", stdout=subprocess.PIPE) as process:
        wait_until(lambda: logged("broken") > 60)
        process.send_signal(sent)
        so_far = json.loads(process.communicate()[0])
    assert process.returncode == 128 + sent
    assert len(outcome("broken")[0]) < 401

    run_id = report("resume", "broken")["run_id"]
    assert outcome("broken") == outcome("whole")
    assert (run_id, store().get_run(run_id).info.status) == (so_far["run_id"], "FINISHED")
    assert [step for step, _ in history(run_id, "fitness_best")] == [*range(401)]


def test_a_folder_is_guarded_and_takes_a_larger_budget():
    spirals(100).to_csv("t.csv", index=False)
    line = ("activations", "t.csv", "--hidden-layers", 1, "--population", 6, "--no-tracking")
    report(*line, "--generations", 4, "--out", "whole")
    report(*line, "--generations", 2, "--out", "out")
    earlier = outcome("out")
    assert "deap-geaf resume" in refusal(*line, "--out", "out")

    full_disk = ["sh", "-c", 'ulimit -f 8; "$0" resume out --generations 4', BIN / "deap-geaf"]
    done = subprocess.run(full_disk, capture_output=True, text=True)
    assert done.stderr == "Error: out/checkpoint.npz: File too large\n"
    assert outcome("out") == earlier

    report("resume", "out", "--generations", 4)
    assert outcome("out") == outcome("whole")

    Path("out/checkpoint.npz").write_bytes(Path("out/checkpoint.npz").read_bytes()[:500])
    assert "checkpoint.npz is damaged" in refusal("resume", "out")
    assert Path("out/model.npz").read_bytes()
    spirals(101).to_csv("t.csv", index=False)
    assert "the data changed" in refusal("resume", "whole")


@pytest.mark.parametrize("job", JOBS)
def test_a_cluster_gives_the_local_result_although_a_worker_is_killed(job):
    line, port = (*JOBS[job], "--generations", 40), free_port()
    report(*line, "--out", "local", "--no-tracking")
    address, loopback = f"tcp://127.0.0.1:{port}", ("--host", "127.0.0.1", "--no-dashboard")
    loopback += ("--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:
        stack.enter_context(started("dask", "scheduler", "--port", port, *loopback))
        wait_until(lambda: listening(port))
        worker = ("dask", "worker", address, "--no-nanny", "--nthreads", 1, *loopback)
        victim, _ = (stack.enter_context(started(*worker)) for _ in range(2))
        with started("deap-geaf", *line, "--scheduler", address, "--out", "spread") as process:
            wait_until(lambda: logged("spread") > 10)
            victim.kill()
            assert process.wait(120) == 0
        if job == "behaviors":
            report(*line, "--seeds", 2, "--scheduler", address, "--out", "seeds", "--no-tracking")
            model = np.load("seeds/seed-0/model.npz")
            assert {name: array.tobytes() for name, array in model.items()} == outcome("local")[1]
    assert outcome("spread") == outcome("local")


def test_four_commands_in_an_empty_folder_all_log_in_full():
    line = ("deap-geaf", *JOBS["activations"], "--generations", 5, "--json")
    with ExitStack() as stack:
        processes = [stack.enter_context(started(*line, stdout=subprocess.PIPE)) for _ in range(4)]
        results = [json.loads(process.communicate()[0]) for process in processes]
    assert len({result["model"] for result in results}) == 4
    for result in results:
        assert len(history(result["run_id"], "fitness_best")) == 6
        assert store().get_run(result["run_id"]).info.status == "FINISHED"


def test_a_run_outlives_its_server_and_is_logged_afterwards(monkeypatch):
    port = free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    server = ("mlflow", "server", "--port", port, "--workers", 1)
    server += ("--backend-store-uri", "sqlite:///mlflow.db")
    line = ("deap-geaf", *JOBS["activations"], "--generations", 100_000, "--out", "out", "--json")
    with ExitStack() as stack:
        with started(*server):
            wait_until(lambda: listening(port) and Path("mlflow.db").exists())
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            process = stack.enter_context(started(*line, **pipes))
            wait_until(lambda: [r for r in store().search_runs(["1"]) if r.data.metrics])
        time.sleep(0.5)
        process.terminate()
        output, errors = process.communicate(timeout=60)
    assert errors.count("Tracking failed") == 1

    with started(*server):
        wait_until(lambda: listening(port))
        wait_until(lambda: command("upload", "out").returncode == 0)
    result = json.loads(output)
    steps = [step for step, _ in history(result["run_id"], "fitness_best")]
    assert steps == [*range(result["generations"] + 1)]

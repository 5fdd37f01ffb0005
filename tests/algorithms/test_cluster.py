import os
import random
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client, get_worker

from deap_geaf.algorithms import DaskMap
from tests.algorithms.onemax import count_ones
from tests.algorithms.test_batching import run_with
from tests.helpers import wait_until

ONE_THREAD = {
    "n_workers": 1,
    "threads_per_worker": 1,
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
}


def test_dask_gives_the_same_run_and_sends_the_function_once():
    sent = []

    class Counted:
        def __call__(self, individual):
            assert individual.fitness.weights == (1.0,)
            return (sum(individual),)

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=1, threads_per_worker=3, **local) as client:
        submit = client.submit
        client.submit = lambda f, *a, **k: (sent.append(f.__name__), submit(f, *a, **k))[1]
        assert run_with(DaskMap(client), Counted()) == run_with(map, count_ones)
        assert sent.count("_unpack") == 1

        state = random.getstate()
        assert DaskMap(client)(abs, range(12)) == [*range(12)]
        time.sleep(0.1)  # in which Dask would send the release of those twelve tasks
        assert random.getstate() == state


def test_nothing_in_a_dask_worker_draws_from_a_run_s_random():
    def undisturbed(_):
        state = random.getstate()
        time.sleep(0.4)
        return random.getstate() == state

    def modules_with_another_random():
        return [
            name
            for name, module in list(sys.modules.items())
            if name.partition(".")[0] in ("dask", "distributed", "tornado")
            if getattr(vars(module).get("random"), "__name__", "") == "random"
            if vars(module)["random"] not in (random, random.random)
        ]

    with Client(**ONE_THREAD) as client:
        assert list(DaskMap(client).each(undisturbed, range(6))) == [True] * 6

        @dataclass
        class Trainer:  # as a KerasEvaluator's, which `==` cannot compare with another
            rows: np.ndarray

            def __call__(self, place):
                return self.rows[place]

        cluster = DaskMap(client)
        assert [cluster(Trainer(np.arange(3) * n), [2]) for n in (1, 2)] == [[2], [4]]
        assert cluster(lambda _: get_worker().address, [0]) == [*client.nthreads()]
        assert client.submit(modules_with_another_random).result() == []


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_thread_keeps_its_child_through_prints_and_errors(tmp_path, monkeypatch):
    def noisy(_):
        print("from Python", flush=True)
        os.write(1, b"from C")
        return os.getpid()

    with Client(processes=False, protocol="tcp://", **ONE_THREAD) as client:
        cluster = DaskMap(client)
        (child,) = set(cluster.each(noisy, range(3)))
        assert child != os.getpid()

        Path("late_trial.py").write_text("def invert(x): return 1 / x")
        monkeypatch.syspath_prepend(tmp_path)
        with pytest.raises(ZeroDivisionError) as raised:
            list(cluster.each(lambda x: __import__("late_trial").invert(x), [0]))
        assert "in invert" in raised.value.__notes__[0]
        assert list(cluster.each(noisy, [0])) == [child]

        with pytest.raises(ChildProcessError, match="status 3"):
            list(cluster.each(lambda status: os._exit(status), [3]))
        (successor,) = cluster.each(noisy, [0])
        assert not has_ended(successor)
    wait_until(lambda: has_ended(successor))


def test_a_busy_child_ends_with_its_killed_worker_and_the_item_runs_again(tmp_path):
    note = tmp_path / "pid"

    def kill_the_worker_once(item):
        if not note.exists():
            note.write_text(str(os.getpid()))
            psutil.Process().parent().kill()
            time.sleep(600)
        return item

    with Client(**ONE_THREAD) as client:
        assert list(DaskMap(client).each(kill_the_worker_once, [7])) == [7]
        wait_until(lambda: has_ended(int(note.read_text())))

import random
import time
from dataclasses import dataclass

import numpy as np

from deap_geaf.algorithms import DaskMap
from tests.algorithms.onemax import count_ones
from tests.algorithms.test_batching import run_with


def test_dask_gives_the_same_run_and_sends_the_function_once():
    from distributed import Client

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
    from distributed import Client

    def undisturbed(_):
        state = random.getstate()
        time.sleep(0.4)
        return random.getstate() == state

    with Client(n_workers=1, threads_per_worker=1, dashboard_address="127.0.0.1:0") as client:
        assert list(DaskMap(client).each(undisturbed, range(6))) == [True] * 6

        @dataclass
        class Trainer:  # as a KerasEvaluator's, which `==` cannot compare with another
            rows: np.ndarray

            def __call__(self, place):
                return self.rows[place]

        cluster = DaskMap(client)
        assert [cluster(Trainer(np.arange(3) * n), [2]) for n in (1, 2)] == [[2], [4]]

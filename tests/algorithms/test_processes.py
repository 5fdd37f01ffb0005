import multiprocessing
import os
import time
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from functools import partial

import pytest

from deap_geaf.algorithms import map_in_processes

# Built-in functions, which a spawned worker can import.
SQUARE = partial(pow, exp=2)


@pytest.mark.parametrize("jobs", [1, 3])
def test_every_item_comes_back_once(jobs):
    assert sorted(map_in_processes(SQUARE, range(200), jobs)) == [n**2 for n in range(200)]


def test_a_worker_s_error_or_death_reaches_the_caller():
    with pytest.raises(TypeError):
        list(map_in_processes(SQUARE, ["one", 2], 2))
    with pytest.raises(BrokenProcessPool):
        list(map_in_processes(eval, ["__import__('os')._exit(1)", "1", "2"], 2))


def test_this_process_works_too_and_closing_ends_the_others():
    before = {*multiprocessing.active_children()}
    with closing(map_in_processes(time.sleep, [600, 0], 2)) as results:
        assert next(results) is None
    assert {*multiprocessing.active_children()} <= before
    pids = map_in_processes(eval, ["__import__('os').getpid()"] * 2, 2)
    assert len({*pids} - {os.getpid()}) == 1

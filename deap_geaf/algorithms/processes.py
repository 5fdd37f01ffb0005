"""Whole runs side by side, in processes of their own."""

import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import Pipe, get_context
from queue import SimpleQueue
from typing import Any

from deap_geaf.algorithms.batching import thread_count
from deap_geaf.importing import import_for_good

#: Workers, and the end of a pipe whose closing ends them.
Workers = tuple[ProcessPoolExecutor, Any]
_started: list[Workers] = []


def map_in_processes(
    function: Callable[[Any], Any], items: Sequence[Any], jobs: int | None = None
) -> Generator[Any]:
    """Yield results as they finish, in any order. This process is one of the ``jobs``.

    The others are spawned, because JAX hangs after a fork. Closing the iterator early ends them.
    """
    others = min(thread_count(jobs), len(items)) - 1
    if others < 1:
        yield from map(function, items)
        return
    waiting = iter(range(len(items)))  # shared with the pool's thread; `next` is atomic
    finished: SimpleQueue[Future[Any]] = SimpleQueue()

    def hand_out() -> None:
        if (index := next(waiting, None)) is not None:
            try:
                future = pool.submit(function, items[index])
            except RuntimeError as error:  # the pool has closed or broken
                future = Future()
                future.set_exception(error)
            future.add_done_callback(collect)

    def collect(future: Future[Any]) -> None:
        finished.put(future)
        if not future.exception():
            hand_out()

    pool, holder = _started.pop() if _started else _workers(others)
    with pool, holder:
        for _ in range(others):
            hand_out()
        for _ in items:
            if finished.empty() and (index := next(waiting, None)) is not None:
                yield function(items[index])
            else:
                yield finished.get().result()


@contextmanager
def workers_started_early(module: str, items: int, jobs: int | None) -> Iterator[None]:
    """The first ``map_in_processes`` inside ``with`` finds workers that have imported a module."""
    others = min(thread_count(jobs), items) - 1
    if not others:
        yield
        return
    pool, holder = _workers(others)
    with pool, holder:
        for _ in range(others):
            pool.submit(_import, module)
        _started[:] = [(pool, holder)]
        try:
            yield
        finally:
            _started.clear()


def _workers(count: int) -> Workers:
    lifeline, holder = Pipe(duplex=False)
    return ProcessPoolExecutor(count, get_context("spawn"), _serve, (lifeline,)), holder


def _import(module: str) -> None:
    import_for_good(module)


def ignore_signals() -> None:
    """For a worker, whose parent decides when to stop."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


def _serve(lifeline: Any) -> None:
    """A worker ends when its parent lets go or is killed."""
    ignore_signals()

    def end_with_parent() -> None:
        lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()

"""Whole runs side by side, in processes of their own."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from queue import SimpleQueue
from typing import Any

from deap_geaf.algorithms.batching import thread_count


def map_in_processes(
    function: Callable[[Any], Any], items: Sequence[Any], jobs: int | None = None
) -> Generator[Any, None, None]:
    """Yield results as they finish, in any order. This process is one of the ``jobs``.

    The others are spawned, because JAX hangs after a fork. Closing the iterator early ends them.
    """
    others = min(thread_count(jobs), len(items)) - 1
    if others < 1:
        yield from map(function, items)
        return
    context = multiprocessing.get_context("spawn")
    lifeline, holder = context.Pipe(duplex=False)
    waiting = iter([*items])  # shared with the pool's thread; taking from it is atomic
    finished: SimpleQueue[Future[Any]] = SimpleQueue()

    def hand_out() -> None:
        for item in islice(waiting, 1):
            try:
                pool.submit(function, item).add_done_callback(collect)
            except RuntimeError as error:  # the pool has closed or broken
                refused: Future[Any] = Future()
                refused.set_exception(error)
                finished.put(refused)

    def collect(future: Future[Any]) -> None:
        finished.put(future)
        if not future.exception():
            hand_out()

    with ProcessPoolExecutor(others, context, _serve, (lifeline,)) as pool, holder:
        for _ in range(others):
            hand_out()
        for _ in items:
            own = [*islice(waiting, finished.empty())]
            yield function(*own) if own else finished.get().result()


def _serve(lifeline: Any) -> None:
    """A worker leaves signals to its parent, and ends when that lets go or is killed."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)

    def end_with_parent() -> None:
        lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()

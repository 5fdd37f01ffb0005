"""Whole runs side by side, in processes of their own."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import Any

from deap_geaf.algorithms.batching import thread_count


def map_in_processes(
    function: Callable[[Any], Any], items: Sequence[Any], jobs: int | None = None
) -> Generator[Any, None, None]:
    """Yield results as they finish, in any order. With one job or one item it runs in this process.

    Workers are spawned, because JAX hangs after a fork. Closing the iterator early ends them.
    """
    jobs = min(thread_count(jobs), len(items))
    if jobs <= 1:
        yield from map(function, items)
        return
    context = multiprocessing.get_context("spawn")
    lifeline, holder = context.Pipe(duplex=False)
    with ProcessPoolExecutor(jobs, context, _serve, (lifeline,)) as pool, holder:
        for future in as_completed([pool.submit(function, item) for item in items]):
            yield future.result()


def _serve(lifeline: Any) -> None:
    """A worker leaves signals to its parent, and ends when that lets go or is killed."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)

    def end_with_parent() -> None:
        lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()

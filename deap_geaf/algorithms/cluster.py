"""A ``toolbox.map`` over a Dask cluster."""

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import MethodType
from typing import Any, Self

import cloudpickle

from deap_geaf.algorithms.batching import batched_map
from deap_geaf.algorithms.child_process import call_in_child
from deap_geaf.errors import InputError, import_extra
from deap_geaf.seeding import preserving_random

_TASKS_PER_THREAD = 4
_REMEMBERED_FUNCTIONS = 8
_SECONDS_TO_CONNECT = 5
_SECONDS_FOR_A_WORKER = 30


class DaskMap:
    """``toolbox.register("map", DaskMap(client))`` spreads evaluations over Dask workers.

    The function, with the data that it holds, is sent once, so it must not change afterwards.
    A cached evaluator stays in this process, and sends only the phenotypes that are new.
    """

    def __init__(self, client: Any) -> None:
        self._client = client
        self._sent: list[tuple[Any, Any]] = []

    @classmethod
    @contextmanager
    def connect(cls, address: str) -> Iterator[Self]:
        """A map over the scheduler at ``address``, once it has a worker."""
        distributed = import_extra("distributed", "dask")
        try:
            client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except OSError, ValueError:
            raise InputError(f"no Dask scheduler answers at {address}") from None
        with client:
            try:
                client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
            except TimeoutError:
                raise InputError(
                    f"the scheduler has no worker; run `dask worker {address}`"
                ) from None
            yield cls(client)

    def __call__(self, function: Any, items: Iterable[Any]) -> list[Any]:
        return batched_map(function, items, self.spread)

    @preserving_random()  # Dask draws from it
    def spread(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """``map`` in chunks on the workers, with the results in order."""
        tasks = _TASKS_PER_THREAD * max(sum(self._client.nthreads().values()), 1)
        futures = self._submit(_map_chunk, function, items, -(-len(items) // tasks) or 1)
        results = [result for packed in self._client.gather(futures) for result in _unpack(packed)]
        self._release(futures)
        return results

    def each(self, function: Callable[[Any], Any], items: Sequence[Any]) -> Generator[Any]:
        """Yield results as they finish, in any order, with a task for each item.

        Each runs in a child process of its worker, whose event loop draws from ``random`` at any
        moment and would derail a seeded run.
        """
        as_completed = import_extra("distributed", "dask").as_completed
        futures = self._submit(_map_chunk_in_child, function, items, 1)
        for future in as_completed(futures, loop=self._client.loop):
            yield from _unpack(future.result())

    def _release(self, futures: list[Any]) -> None:
        """Dask's thread draws from ``random`` to size a long message, such as this release.

        An empty task is queued behind it, so that it has gone before the caller draws again.
        """
        for future in futures:
            future.release()
        if futures:
            self._client.submit(int, pure=False).result()

    def _submit(
        self,
        task: Callable[..., bytes],
        function: Callable[[Any], Any],
        items: Sequence[Any],
        chunk: int,
    ) -> list[Any]:
        remote = self._send(function)
        return [
            self._client.submit(task, remote, _pack(items[start : start + chunk]), pure=False)
            for start in range(0, len(items), chunk)
        ]

    def _send(self, function: Callable[[Any], Any]) -> Any:
        for sent, future in self._sent:
            if _is_same(sent, function):
                return future
        # A task and not `scatter`: the scheduler can then restore it if every worker dies.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            future = self._client.submit(_unpack, _pack(function), pure=False)
        self._sent = [(function, future), *self._sent][:_REMEMBERED_FUNCTIONS]
        return future


def _is_same(one: object, other: object) -> bool:
    """Not ``==``, which may compare arrays; and a bound method is a new object each time."""
    if isinstance(one, MethodType) and isinstance(other, MethodType):
        return one.__self__ is other.__self__ and one.__func__ is other.__func__
    return one is other


def _pack(value: Any) -> bytes:
    """Dask would walk through plain lists, and rebuild individuals without their class."""
    return cloudpickle.dumps(value)


def _unpack(packed: bytes) -> Any:
    return cloudpickle.loads(packed)


def _map_chunk(function: Callable[[Any], Any], packed: bytes) -> bytes:
    return _pack([function(item) for item in _unpack(packed)])


def _map_chunk_in_child(function: Callable[[Any], Any], packed: bytes) -> bytes:
    return call_in_child(partial(_map_chunk, function, packed))

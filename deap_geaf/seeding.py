"""Seeding DEAP's operators without disturbing the caller."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# `random` is global, so runs in two threads would otherwise draw from each other's stream.
_TURN = threading.RLock()


@contextmanager
def preserving_random() -> Iterator[None]:
    """Whatever draws from ``random`` inside ``with`` leaves no trace."""
    state = random.getstate()
    try:
        yield
    finally:
        random.setstate(state)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed ``random`` inside ``with``, and put its state back afterwards."""
    with _TURN, preserving_random():
        random.seed(seed)
        yield

"""Seeding DEAP's operators without disturbing the caller.

They draw from ``random``, and a few, such as CMA-ES and NSGA-III, from NumPy's global generator.
"""

import json
import random
import threading
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any, cast

import numpy as np

# `random` is global, so runs in two threads would otherwise draw from each other's stream.
_TURN = threading.RLock()
_SEED: ContextVar[int | None] = ContextVar("seed", default=None)
_SHARED = cast(random.Random, random)  # the module has a generator's methods

#: What the operators of ``ge`` and the loop draw from: ``random``, but inside ``seeded_apart``.
_GENERATOR = ContextVar("generator", default=_SHARED)
generator = _GENERATOR.get


def random_states() -> dict[str, Any]:
    """The states of both generators, as JSON data."""
    numpy_state = np.random.get_state(legacy=False)  # noqa: NPY002
    plain = json.loads(json.dumps(numpy_state, default=np.ndarray.tolist))
    return {"python": generator().getstate(), "numpy": plain}


def set_random_states(states: Mapping[str, Any]) -> None:
    """Take back what ``random_states`` returned, or its part for ``random`` alone."""
    version, words, gauss = states["python"]
    generator().setstate((version, tuple(words), gauss))
    if "numpy" in states:
        np.random.set_state(states["numpy"])  # noqa: NPY002


@contextmanager
def preserving_random() -> Iterator[None]:
    """Whatever draws from either generator inside ``with`` leaves no trace."""
    states = random_states()
    try:
        yield
    finally:
        set_random_states(states)


def seed_generators(seed: int) -> None:
    """Seed ``random`` and NumPy's global generator."""
    random.seed(seed)
    np.random.seed(random.Random(seed).getrandbits(32))  # noqa: NPY002


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed ``random`` and NumPy's global generator inside ``with``, and put both back after."""
    with _TURN, _drawing_from(_SHARED, seed), preserving_random():
        seed_generators(seed)
        yield


def seeded_apart(seed: int) -> AbstractContextManager[None]:
    """The draws of ``seeded``, from a generator that no other thread shares.

    Only operators that draw from ``generator()`` follow it, and DEAP's do not.
    """
    return _drawing_from(random.Random(seed), seed)


@contextmanager
def _drawing_from(source: random.Random, seed: int) -> Iterator[None]:
    outer_source, outer_seed = _GENERATOR.set(source), _SEED.set(seed)
    try:
        yield
    finally:
        _GENERATOR.reset(outer_source)
        _SEED.reset(outer_seed)


def present_seed() -> int | None:
    """The seed of the innermost ``seeded``, if there is one."""
    return _SEED.get()

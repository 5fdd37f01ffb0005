"""Python's ``random`` inside a kernel: the same numbers, from the same state.

Numba has a generator of its own, which neither ``random.seed`` nor a checkpoint reaches.
"""

import math
import random
import struct
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from deap_geaf.jit import helper

# The Mersenne Twister (Matsumoto and Nishimura, 1998). Its state is the words and a place in them.
_WORDS, _MIDDLE = 624, 397
_STATE = struct.Struct(f"{_WORDS + 1}I")

#: That state, and the second normal number of the last pair, or NaN.
Chance = tuple[np.ndarray, np.ndarray]


@contextmanager
def borrowed_random() -> Iterator[Chance]:
    """Afterwards, ``random`` goes on from where the kernels have left off."""
    version, words, spare = random.getstate()
    state = np.frombuffer(bytearray(_STATE.pack(*words)), np.uint32)
    normal = np.array([math.nan if spare is None else spare])
    yield state, normal
    random.setstate(
        (version, _STATE.unpack(state), None if math.isnan(normal[0]) else normal.item())
    )


@helper
def _word(state: np.ndarray) -> int:
    if state[_WORDS] >= _WORDS:
        for i in range(_WORDS):
            y = (state[i] & 0x80000000) | (state[(i + 1) % _WORDS] & 0x7FFFFFFF)
            state[i] = state[(i + _MIDDLE) % _WORDS] ^ (y >> 1) ^ (0x9908B0DF * (y & 1))
        state[_WORDS] = 0
    y = int(state[state[_WORDS]])
    state[_WORDS] += 1
    y ^= y >> 11
    y ^= (y << 7) & 0x9D2C5680
    y ^= (y << 15) & 0xEFC60000
    return y ^ (y >> 18)


@helper
def draw(chance: Chance) -> float:
    """``random.random()``."""
    high, low = _word(chance[0]) >> 5, _word(chance[0]) >> 6
    return (high * 2.0**26 + low) / 2.0**53


@helper
def below(chance: Chance, count: int) -> int:
    """``random.randrange(count)``, for fewer than 2^32."""
    bits = 1
    while count >> bits:
        bits += 1
    while True:
        drawn = _word(chance[0]) >> (32 - bits)
        if drawn < count:
            return drawn


@helper
def gauss(chance: Chance, mean: float, deviation: float) -> float:
    """``random.gauss(mean, deviation)``."""
    spare = chance[1]
    normal, spare[0] = spare[0], math.nan
    if math.isnan(normal):
        angle = draw(chance) * (2 * math.pi)
        radius = math.sqrt(-2.0 * math.log(1.0 - draw(chance)))
        normal, spare[0] = math.cos(angle) * radius, math.sin(angle) * radius
    return mean + normal * deviation

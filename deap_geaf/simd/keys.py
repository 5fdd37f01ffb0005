"""JAX's default random keys on vectors: Threefry 2×32 with 20 rounds (Salmon et al., 2011)."""

from dataclasses import dataclass

from deap_geaf.simd.vectors import Value

_PARITY = 0x1BD11BDA
_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))


@dataclass(frozen=True)
class Key:
    """A key in each lane."""

    high: Value
    low: Value

    def child(self, number: Value | int) -> Key:
        """What ``fold_in`` gives for a number, and ``split`` at that place."""
        words = self.high, self.low, self.high ^ self.low ^ _PARITY
        a, b = self.high, self.low + number
        for group in range(1, 6):
            for bits in _ROTATIONS[1 - group % 2]:
                a += b
                b = (b << bits | b.combine("lshr", 32 - bits)) ^ a
            a, b = a + words[group % 3], b + words[(group + 1) % 3] + group
        return Key(a, b)

    def bits(self, place: int) -> Value:
        """32 random bits, as ``jax.random.bits`` has them at this place of an array."""
        child = self.child(place)
        return child.high ^ child.low

"""A list of codons with a fitness."""

from collections.abc import Iterable, Sequence
from typing import Self

from deap_geaf.fitness import Fitness, copy_attributes


class Individual(list[int]):
    """Codons with a DEAP fitness. Unlike a ``creator`` class, any process can import it.

    It holds no phenotype, which a stock operator would leave stale.

    Args:
        codons: Integers.
        weights: One for each objective; negative to minimise.
    """

    def __init__(self, codons: Iterable[int] = (), weights: Sequence[float] = (1.0,)) -> None:
        super().__init__(codons)
        if not hasattr(self, "fitness"):  # a creator subclass has set its own by now
            self.fitness = Fitness(weights)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        twin = list.__new__(type(self))
        twin[:] = self
        copy_attributes(self, twin, memo)
        return twin

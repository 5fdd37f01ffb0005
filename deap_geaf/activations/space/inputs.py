"""Input neurons: what a network makes of each numeric column before its first dense layer."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from deap_geaf.data.encoding import VALUES
from deap_geaf.errors import InputError, check_choice, check_range
from deap_geaf.expressions import Expression
from deap_geaf.expressions.definitions import DEFINED, Definition, Definitions
from deap_geaf.expressions.parser import parse_with

MAX_NEURONS = 256

_BANK = re.compile(r"(\d+)\s+of\s+(.+)\s+on\s+(\w+)\s+into\s+(\d+)", re.DOTALL)


class Bank(NamedTuple):
    """Neurons of one function, of which every numeric column has its own.

    Each computes ``function(slope * value + shift)``, and the next layer reads a few weighted
    sums of them. The slopes, the shifts and the sums' weights are learned.
    """

    neurons: int
    function: Expression
    value: str
    sums: int

    def __str__(self) -> str:
        return f"{self.neurons} of {self.function} on {self.value} into {self.sums}"


@dataclass(frozen=True)
class InputNeurons:
    """One value of each numeric column that passes straight on, and banks of neurons beside it.

    >>> print(InputNeurons.parse("raw; 8 of sin(x * 4) on quantile into 2"))
    raw; 8 of sin(4 * x) on quantile into 2
    """

    value: str
    banks: tuple[Bank, ...] = ()

    def __post_init__(self) -> None:
        for value in (self.value, *(bank.value for bank in self.banks)):
            check_choice("value of a column", value, VALUES)
        for bank in self.banks:
            check_range("a bank's neurons", bank.neurons, 1, MAX_NEURONS)
            check_range("a bank's sums", bank.sums, 1, MAX_NEURONS)

    def __str__(self) -> str:
        return "; ".join(map(str, (self.value, *self.banks)))

    @staticmethod
    def parse(text: str, definitions: Definitions = DEFINED) -> InputNeurons:
        """Read what ``str`` writes."""
        return _parse(text, definitions.entries)


@lru_cache(maxsize=4096)
def _parse(text: str, definitions: tuple[Definition, ...]) -> InputNeurons:
    value, *parts = (part.strip() for part in text.split(";"))
    banks = []
    for part in parts:
        if not (found := _BANK.fullmatch(part)):
            raise InputError(f"a bank reads like '8 of sin(x) on quantile into 2', not {part!r}")
        function = parse_with(found[2], ("x",), definitions)
        banks.append(Bank(int(found[1]), function, found[3], int(found[4])))
    return InputNeurons(value, tuple(banks))

"""Functions that are expressions of the primitives: ours, and those that users define."""

from dataclasses import dataclass
from typing import NamedTuple


class Definition(NamedTuple):
    """``name(x, *parameters)`` stands for ``body``."""

    name: str
    body: str
    parameters: tuple[str, ...] = ()


#: Activations by their usual names.
COMPOSITES = (
    Definition("identity", "x"),
    Definition("linear", "x"),
    Definition("leaky_relu", "max(x, 0.01 * x)"),
    Definition("selu", "1.0507009873554805 * (relu(x) + 1.6732632423543772 * elu(min(x, 0)))"),
    Definition("gauss", "exp(-square(x))"),
    Definition("gcu", "x * cos(x)"),
    Definition("dampened_sin", "sin(x) / (1 + 0.1 * abs(x))"),
)


@dataclass
class Definitions:
    """The user's functions.

    An object that parses text later keeps a reference to ``DEFINED``. It then follows new
    definitions here, and takes a copy along when it is pickled for a worker.
    """

    #: Replaced and never changed, so that caches can have it in their keys.
    entries: tuple[Definition, ...] = ()


DEFINED = Definitions()

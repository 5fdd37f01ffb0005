"""From what a grammar writes to an activation that is worth trying."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from deap_geaf.errors import InputError
from deap_geaf.expressions.backends import to_numpy
from deap_geaf.expressions.definitions import DEFINED, Definition, Definitions
from deap_geaf.expressions.parser import ExpressionError, parse, parse_with
from deap_geaf.expressions.tree import Expression

_PROBES = np.array([-20, -5, -2, -1, -0.5, -1e-3, 0, 1e-3, 0.5, 1, 2, 5, 20], np.float32)


def parse_examples(texts: Iterable[str]) -> list[Expression]:
    """Parse a grammar's examples, so that an unknown function is refused before a search."""
    try:
        return [parse(text) for text in texts]
    except ExpressionError as error:
        raise InputError(f"the grammar writes what is not an activation: {error}") from None


def as_activation(
    text: str | None, screen: bool = True, *, definitions: Definitions = DEFINED
) -> Expression | None:
    """A phenotype's tree. As in the GEAF paper, a function without ``x`` is multiplied by it.

    None if there is no phenotype, it is too long, or it is screened and not finite at a probe.
    """
    return _as_activation(text or "", screen, definitions.entries)


@lru_cache(maxsize=2**15)
def _as_activation(text: str, screen: bool, entries: tuple[Definition, ...]) -> Expression | None:
    try:
        expression = parse_with(text, ("x",), entries)
        if not expression.uses_x:
            expression = parse_with(f"({expression}) * x", ("x",), entries)
    except ExpressionError:
        return None
    return None if screen and not np.isfinite(to_numpy(expression)(_PROBES)).all() else expression

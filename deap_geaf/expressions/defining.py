"""The user's own functions: adding one, and taking them along to another process."""

import keyword
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from deap_geaf.expressions.definitions import DEFINED, Definition
from deap_geaf.expressions.parser import RESERVED, ExpressionError, parse_with


def define(name: str, body: str, parameters: Sequence[str] = ()) -> None:
    """Make ``name(x, *parameters)`` stand for ``body``, in grammars and as an activation.

    Parsing writes the body out, so models and exports need no definition. Defining a name again
    replaces it, in the other definitions that use it too.

    Args:
        name: Any identifier that is not built in.
        body: An expression of ``x`` and the parameters.
        parameters: Names for the arguments after ``x``.

    Example:
        >>> from deap_geaf.expressions import parse
        >>> define("mish", "x * tanh(softplus(x))")
        >>> print(parse("mish(x)"))
        x * tanh(softplus(x))
    """
    if not isinstance(body, str):
        raise ExpressionError(f"the body of {name} must be text such as 'x * x', not {body!r}")
    if isinstance(parameters, str) or not isinstance(parameters, Sequence):
        raise ExpressionError(f"parameters must be a list of names, not {parameters!r}")
    for word in (name, *parameters):
        if not isinstance(word, str) or not word.isidentifier() or keyword.iskeyword(word):
            raise ExpressionError(f"{word!r} is not a name: use letters, digits and underscores")
    if name in RESERVED:
        raise ExpressionError(f"{name} is built in; choose another name")
    if "x" in parameters or len(set(parameters)) < len(parameters):
        raise ExpressionError(f"the parameters of {name} must differ from x and from each other")

    new = Definition(name, body, tuple(parameters))
    entries = _replacing([new])
    for entry in (new, *entries):  # the others may use this name
        variables = ("x", *entry.parameters)
        try:
            parse_with(f"{entry.name}({', '.join(variables)})", variables, entries)
        except ExpressionError as error:
            raise ExpressionError(f"cannot define {name} as {body!r}: {error}") from None
    DEFINED.entries = entries


def with_definitions[Item, Result](function: Callable[[Item], Result]) -> Callable[[Item], Result]:
    """The function, with the definitions made so far, for a worker process or for Dask.

    Calling it makes those definitions in the process that calls it.
    """
    return _Carrier(function, DEFINED.entries) if DEFINED.entries else function


@dataclass(frozen=True)
class _Carrier[Item, Result]:
    function: Callable[[Item], Result]
    entries: tuple[Definition, ...]

    def __call__(self, item: Item) -> Result:
        adopt(self.entries)
        return self.function(item)


def adopt(entries: Iterable[Definition]) -> None:
    """Make another process's definitions in this one."""
    DEFINED.entries = _replacing(entries)


def _replacing(new: Iterable[Definition]) -> tuple[Definition, ...]:
    by_name = {entry.name: entry for entry in (*DEFINED.entries, *new)}
    return tuple(sorted(by_name.values()))

"""The expression tree and its text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

INFIX = {"add": " + ", "sub": " - ", "mul": " * ", "div": " / "}
_PRECEDENCE = {"add": 1, "sub": 1, "mul": 2, "div": 2}
_VARIABLES = ("x", "variable")


@dataclass(frozen=True, slots=True)
class Expression:
    """A function of ``x``, or of other variables. Equal text means an equal tree.

    ``name`` is a primitive, or one of four leaves: ``x``; ``variable``, any other input, called
    ``label``; ``constant``; and ``learn``, a constant that starts at ``value`` and is then fitted.
    """

    name: str = field(compare=False)
    arguments: tuple[Expression, ...] = field(default=(), compare=False)
    value: float = field(default=0.0, compare=False)
    text: str = field(init=False)
    #: Whether ``x``, or another variable, occurs at all.
    uses_x: bool = field(init=False, compare=False)
    #: The number of nodes.
    size: int = field(init=False, compare=False)
    label: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", self._spell())
        uses_x = self.name in _VARIABLES or any(argument.uses_x for argument in self.arguments)
        object.__setattr__(self, "uses_x", uses_x)
        object.__setattr__(self, "size", 1 + sum(argument.size for argument in self.arguments))

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"parse({self.text!r})"

    def nodes(self) -> Iterator[Expression]:
        """Every node, arguments before the primitive that takes them."""
        for argument in self.arguments:
            yield from argument.nodes()
        yield self

    @property
    def variables(self) -> list[str]:
        """The names of the inputs that it uses, sorted."""
        return sorted({node.text for node in self.nodes() if node.name in _VARIABLES})

    def with_learned(self, values: Iterator[float]) -> Expression:
        """Replace each ``learn`` leaf, left to right, by the next of ``values``."""
        if self.name == "learn":
            return constant(next(values))
        arguments = tuple(argument.with_learned(values) for argument in self.arguments)
        return Expression(self.name, arguments, self.value, self.label)

    def needs_brackets(self, side: Literal["left", "right"]) -> bool:
        """Whether this operator's argument on one side would regroup without brackets."""
        argument = self.arguments[0 if side == "left" else -1]
        inner, outer = _PRECEDENCE.get(argument.name, 3), _PRECEDENCE.get(self.name, 2)
        return inner < outer or (side == "right" and inner == outer)

    def _spell(self) -> str:
        if self.name == "variable":
            return self.label
        if not self.arguments:
            number = repr(self.value).removesuffix(".0")
            return {"x": "x", "constant": number, "learn": f"learn({number})"}[self.name]
        if self.name not in INFIX and self.name != "neg":
            return f"{self.name}({', '.join(map(str, self.arguments))})"
        left, right = self.arguments[0].text, self.arguments[-1].text
        if self.needs_brackets("right"):
            right = f"({right})"
        if self.name == "neg":
            return f"-{right}"
        return (f"({left})" if self.needs_brackets("left") else left) + INFIX[self.name] + right


X = Expression("x")


def variable(name: str) -> Expression:
    """An input."""
    return X if name == "x" else Expression("variable", label=name)


def constant(value: float) -> Expression:
    """A fixed number."""
    return Expression("constant", value=float(value) + 0.0)  # the sum turns -0.0 into 0.0

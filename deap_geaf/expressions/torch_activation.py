"""An expression as a PyTorch module. PyTorch is not among this package's dependencies."""

from types import SimpleNamespace
from typing import Any

import torch

from deap_geaf.expressions.opcodes import postfix
from deap_geaf.expressions.parser import parse
from deap_geaf.expressions.primitives import run_postfix

_SAME_NAMES = (
    "cos", "exp", "expm1", "isnan", "log", "log1p", "logical_or", "ones_like", "sign", "sin",
    "sqrt", "tanh", "where",
)  # fmt: skip
_NAMESPACE = SimpleNamespace(
    **{name: getattr(torch, name) for name in _SAME_NAMES},
    equal=torch.eq,
    power=torch.pow,
    full_like=lambda x, value: torch.ones_like(x) * value,  # the value may be a parameter
)


class TorchActivation(torch.nn.Module):
    """Its parameters, ``learned``, are the expression's ``learn`` constants from left to right."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text, self._instructions = text, postfix(parse(text))
        starts = [value for name, value in self._instructions if name == "learn"]
        self.learned = torch.nn.ParameterList(map(torch.tensor, starts))

    def forward(self, x: Any) -> Any:
        learned = iter(self.learned)
        own = [(name, next(learned) if name == "learn" else v) for name, v in self._instructions]
        return run_postfix(own, _NAMESPACE, x)

    def extra_repr(self) -> str:
        return self.text

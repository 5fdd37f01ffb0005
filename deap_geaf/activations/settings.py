"""Everything that shapes a search. A preset is one set of these values."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any, Literal, Self

from deap_geaf.errors import InputError, check_choice, check_range

MAX_LAYERS = 64
MAX_WIDTH = 4096
#: Where a search that keeps gaining ends, unless ``generations`` is given.
MAX_GENERATIONS = 25

#: What an evolved activation has to beat.
STANDARD_ACTIVATIONS = ("relu", "tanh", "elu", "swish")

#: The settings that evolve, each with the least and the most that it may be.
CHOICES = {
    "layers": (1, MAX_LAYERS),
    "widths": (1, MAX_WIDTH),
    "learning_rates": (1e-12, 10),
    "weight_decays": (0, 100),
    "batch_sizes": (1, 2**20),
    "epochs": (1, 100_000),
}

_LEAST = {"population": 2, "ensemble": 1, "codons": 1, "finalists": 0}

_PAPER_NETWORK: dict[str, Any] = {
    "layers": (2,),
    "widths": (8,),
    "learning_rates": (0.001,),
    "weight_decays": (0.0,),
    "batch_sizes": (4,),
    "epochs": (50,),
    "patience": 5,
    "anneal": False,
    "ensemble": 1,
}


def _grammar(name: str) -> str:
    return (files(__package__) / "grammars" / f"{name}.bnf").read_text(encoding="utf-8")


_INPUT_GRAMMAR = _grammar("inputs")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How networks are written, trained, scored and delivered.

    The six tuples are what evolution chooses from; give one value to fix a setting.

    Attributes:
        grammar: The BNF text that writes activations.
        activations: Fixed activations instead: one for all layers, or one for each.
        input_grammar: The BNF text that writes input neurons, or ``""`` for none. By default
            ours, unless the activations are fixed or the inputs are not scaled.
        evolve_output: Evolve a binary classifier's output function in place of the sigmoid.
        layers: Dense layers before the output layer.
        widths: Units in each of those layers.
        patience: Stop training after this many epochs without a lower loss.
        anneal: Lower the learning rate to zero over the epochs.
        max_parameters: A bound on the delivered model, ensemble included.
        max_work: A bound on one full evaluation (see ``Network.work``), kept by cutting epochs.
        codons: Codons for each layer, or for all of them with ``shared_codons``.
        shared_codons: Read on from one layer's function to the next, wrapping round.
        screen: Fail functions that are not finite at probe points, without training them.
        scale_inputs: Standardise numeric inputs, on the training rows.
        protocol: ``folds`` scores on cross-validation; ``paper`` is validation accuracy × test
            F1 on one split.
        algorithm: ``race`` is (μ + λ) with cheap first rungs. ``team`` is that race, but keeps the
            networks that make up for each other's errors, where the model is a blend. ``paper``
            is ``eaElitist`` with the paper's operators. ``random`` is ``team`` with unrelated
            offspring, as a control.
        against: Also minimise ``parameters`` or inference ``operations``, and return the front.
        generations: The last generation. By default the search ends when it stops gaining, or
            has done twelve times ``max_work``.
        finalists: How many of the best are scored again, and may join the model.
        ensemble: The most trained networks that are averaged in the model.
    """

    grammar: str = _grammar("default")
    activations: tuple[str, ...] = ()
    input_grammar: str | None = None
    evolve_output: bool = False
    layers: tuple[int, ...] = (1, 2, 3)
    widths: tuple[int, ...] = (4, 8, 12, 16, 32, 64, 128)
    learning_rates: tuple[float, ...] = (0.001, 0.003, 0.01, 0.03)
    weight_decays: tuple[float, ...] = (0.0, 0.03, 0.1, 0.3, 1.0, 3.0)
    batch_sizes: tuple[int, ...] = (16, 32, 64, 128, 256)
    epochs: tuple[int, ...] = (10, 25, 50, 100, 200, 400)
    patience: int | None = None
    anneal: bool = True
    max_parameters: int | None = None
    max_work: float | None = 1.5e10
    codons: int = 16
    shared_codons: bool = False
    max_codon: int = 9999
    max_wraps: int = 0
    screen: bool = True
    scale_inputs: bool = True
    protocol: Literal["folds", "paper"] = "folds"
    algorithm: Literal["team", "race", "paper", "random"] = "team"
    against: Literal["parameters", "operations"] | None = None
    population: int = 16
    generations: int | None = None
    cxpb: float = 0.25
    mutpb: float = 0.75
    finalists: int = 7
    ensemble: int = 16

    def __post_init__(self) -> None:
        for name in (*CHOICES, "activations"):
            value = getattr(self, name)
            several = isinstance(value, Iterable) and not isinstance(value, str)
            object.__setattr__(self, name, tuple(value) if several else (value,))
        for name, (low, high) in CHOICES.items():
            if not getattr(self, name):
                raise InputError(f"{name} needs at least one value")
            for value in getattr(self, name):
                check_range(name, value, low, high)
        for name, low in _LEAST.items():
            check_range(name, getattr(self, name), low)
        check_range("generations", self.generations or 0, 0)
        for name in ("patience", "max_parameters", "max_work"):
            if getattr(self, name) is not None:
                check_range(name, getattr(self, name), 1)
        check_choice("protocol", self.protocol, ("folds", "paper"))
        check_choice("algorithm", self.algorithm, ("team", "race", "paper", "random"))
        check_choice("second objective", self.against, (None, "parameters", "operations"))

    @property
    def input_bnf(self) -> str:
        """The grammar of input neurons that holds; empty if there are none."""
        if self.input_grammar is not None:
            return self.input_grammar
        return _INPUT_GRAMMAR if self.scale_inputs and not self.activations else ""

    @property
    def last_generation(self) -> int:
        return MAX_GENERATIONS if self.generations is None else self.generations

    def with_hidden_layers(self, count: int) -> Self:
        """The paper's network, in which only the activations evolve.

        That is an input Dense(8) and ``count`` more, trained as in the paper, with no ensemble.
        """
        check_range("the number of hidden layers", count, 0, MAX_LAYERS - 1)
        own = {"input_grammar": self.input_grammar or "", "generations": self.last_generation}
        return self.changed(**_PAPER_NETWORK | own | {"layers": count + 1})

    def changed(self, **changes: Any) -> Self:
        """A copy with other values. One value stands for a tuple of it."""
        return replace(self, **changes)


PRESETS: Mapping[str, Settings] = {
    "default": Settings(),
    "paper": Settings(
        grammar=_grammar("paper"),
        input_grammar="",
        **_PAPER_NETWORK,
        max_work=None,
        codons=30,
        shared_codons=True,
        max_codon=100,
        max_wraps=2,
        screen=False,
        scale_inputs=False,
        protocol="paper",
        algorithm="paper",
        population=100,
        generations=500,
        cxpb=0.9,
        mutpb=0.2,
        finalists=0,
    ),
}

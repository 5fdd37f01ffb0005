"""Everything that shapes a search. A preset is one set of these values."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any, Literal, Self, get_args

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
    "first_scales": (1e-6, 1e6),
    "later_scales": (1e-6, 1e6),
}
_MAY_BE_EMPTY = ("widths", "first_scales", "later_scales")

Optimiser = Literal["adam", "levenberg-marquardt"]

_LEAST = {"population": 2, "ensemble": 1, "codons": 1, "finalists": 0, "stagnation": 1}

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


def packaged_grammar(name: str) -> str:
    return (files(__package__) / "grammars" / f"{name}.bnf").read_text(encoding="utf-8")


#: For each portfolio, the input grammar that writes its networks.
_INPUT_GRAMMARS = {
    "tables": packaged_grammar("inputs"),
    "simulators": "",
    "signals": packaged_grammar("signal_inputs"),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How networks are written, trained, scored and delivered.

    Evolution chooses from the tuples, ``layers`` to ``later_scales``; one value fixes a setting.

    Attributes:
        grammar: The BNF text that writes activations. If it has a rule ``<first-layer>``, that
            writes the first layer's.
        activations: Fixed activations instead: one for all layers, or one for each.
        input_grammar: The BNF text that writes input neurons, or ``""`` for none. By default
            the portfolio's, unless the activations are fixed or the inputs are not scaled.
        evolve_output: Evolve a binary classifier's output function in place of the sigmoid.
        layers: Dense layers before the output layer.
        widths: Units in each of those layers; ``()`` for as many as ``max_parameters`` allows.
        first_scales: What the first layer's initial weights are multiplied by; see ``Network``.
        later_scales: The same for the other layers, but the output layer.
        optimiser: ``adam`` or ``levenberg-marquardt``. By default a trial on held-out rows
            chooses, for a regression whose training settings are the default ones.
        patience: Stop training after this many epochs without a lower loss.
        anneal: Lower the learning rate to zero over the epochs.
        max_parameters: A bound on the delivered model, ensemble included.
        max_work: A bound on one full evaluation (see ``Network.work``), kept by cutting epochs.
        codons: Codons for each layer, or for all of them with ``shared_codons``.
        shared_codons: Read on from one layer's function to the next, wrapping round.
        screen: Fail functions that are not finite at probe points, without training them.
        scale_inputs: Standardise numeric inputs, on the training rows.
        bend_inputs: Then keep them within ±4, so that outliers do no harm.
        protocol: ``folds`` scores on cross-validation, ``holdout`` on one of its folds, and ``fit``
            on the training rows themselves. ``paper`` is validation accuracy × test F1.
        algorithm: ``race`` is (μ + λ) with cheap first rungs. ``paper`` is ``eaElitist`` with the
            paper's operators. ``random`` is the race with unrelated offspring, as a control.
        race_epochs: Race on short trainings: the share of a network's epochs for each rung, and
            then for its fitness. Finalists train for all.
        portfolio: The networks to start from: those for ``tables``, ``simulators`` or ``signals``.
        against: Also minimise ``parameters`` or inference ``operations``, and return the front.
        generations: The last generation. By default the search ends by the next two.
        stagnation: It ends after this many generations without a gain.
        search_work: It ends when it has done this many times ``max_work``.
        finalists: How many of the best are scored again, and may join the model.
        ensemble: The most trained networks that are averaged in the model.

    Example:
        >>> Settings(layers=2, widths=(8, 16)).changed(generations=5).layers
        (2,)
    """

    grammar: str = packaged_grammar("default")
    activations: tuple[str, ...] = ()
    input_grammar: str | None = None
    evolve_output: bool = False
    layers: tuple[int, ...] = (1, 2, 3)
    widths: tuple[int, ...] = (4, 8, 12, 16, 32, 64, 128)
    learning_rates: tuple[float, ...] = (0.001, 0.003, 0.01, 0.03)
    weight_decays: tuple[float, ...] = (0.0, 0.03, 0.1, 0.3, 1.0, 3.0)
    batch_sizes: tuple[int, ...] = (16, 32, 64, 128, 256)
    epochs: tuple[int, ...] = (10, 25, 50, 100, 200, 400)
    first_scales: tuple[float, ...] = ()
    later_scales: tuple[float, ...] = ()
    optimiser: Optimiser | None = None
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
    bend_inputs: bool = True
    protocol: Literal["folds", "holdout", "fit", "paper"] = "folds"
    algorithm: Literal["race", "paper", "random"] = "race"
    race_epochs: tuple[float, ...] = ()
    portfolio: Literal["tables", "simulators", "signals"] = "tables"
    against: Literal["parameters", "operations"] | None = None
    population: int = 16
    generations: int | None = None
    stagnation: int = 3
    search_work: float = 12
    cxpb: float = 0.25
    mutpb: float = 0.75
    finalists: int = 7
    ensemble: int = 16

    def __post_init__(self) -> None:
        for name in (*CHOICES, "activations", "race_epochs"):
            value = getattr(self, name)
            several = isinstance(value, Iterable) and not isinstance(value, str)
            object.__setattr__(self, name, tuple(value) if several else (value,))
        for name, (low, high) in CHOICES.items():
            if not getattr(self, name) and name not in _MAY_BE_EMPTY:
                raise InputError(f"{name} needs at least one value")
            for value in getattr(self, name):
                check_range(name, value, low, high)
        if not (self.widths or self.max_parameters):
            raise InputError("widths needs at least one value, or max_parameters to fill")
        for share in self.race_epochs:
            check_range("race_epochs", share, 1e-6, 1)
        check_range("search_work", self.search_work, 0)
        for name, low in _LEAST.items():
            check_range(name, getattr(self, name), low)
        check_range("generations", self.generations or 0, 0)
        for name in ("patience", "max_parameters", "max_work"):
            if getattr(self, name) is not None:
                check_range(name, getattr(self, name), 1)
        check_choice("protocol", self.protocol, ("folds", "holdout", "fit", "paper"))
        check_choice("optimiser", self.optimiser, (None, *get_args(Optimiser)))
        check_choice("portfolio", self.portfolio, _INPUT_GRAMMARS)
        check_choice("algorithm", self.algorithm, ("race", "paper", "random"))
        check_choice("second objective", self.against, (None, "parameters", "operations"))

    @property
    def input_bnf(self) -> str:
        """The grammar of input neurons that holds; empty if there are none."""
        if self.input_grammar is not None:
            return self.input_grammar
        return _INPUT_GRAMMARS[self.portfolio] if self.scale_inputs and not self.activations else ""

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


#: The settings named ``default``, ``paper`` and ``signal``.
PRESETS: Mapping[str, Settings] = {
    "default": Settings(),
    "paper": Settings(
        grammar=packaged_grammar("paper"),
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
    "signal": Settings(
        grammar=packaged_grammar("signal"),
        layers=(2, 3, 4, 5, 6),
        widths=(),
        learning_rates=(0.0005, 0.001, 0.002, 0.003, 0.005, 0.007, 0.01, 0.014, 0.02, 0.03),
        weight_decays=(0.0,),
        batch_sizes=(64, 128, 256, 512),
        epochs=(1600,),
        first_scales=(0.5, 0.7, 1, 1.4, 2, 3, 5, 7, 10, 14, 20, 30, 50, 70, 100, 200),
        later_scales=(0.25, 0.35, 0.5, 0.7, 1, 1.4, 2),
        optimiser="adam",
        max_parameters=5000,
        max_work=1e11,
        bend_inputs=False,
        protocol="fit",
        race_epochs=(1 / 24, 1 / 6),
        portfolio="signals",
        stagnation=8,
        search_work=10,
        finalists=3,
        ensemble=1,
    ),
}

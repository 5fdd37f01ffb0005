"""A dense network before training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from deap_geaf.activations.problem import Loss, Shape
from deap_geaf.activations.settings import MAX_LAYERS, MAX_WIDTH, Optimiser
from deap_geaf.activations.space.inputs import Bank, InputNeurons
from deap_geaf.errors import InputError, check_range
from deap_geaf.expressions import Expression


@dataclass(frozen=True)
class Network:
    """A dense network before training: everything that a genome may decide.

    Attributes:
        activations: One for each layer before the output layer.
        widths: The units of those layers.
        output: The output layer's activation, where it is evolved.
        patience: Stop after this many epochs without a lower training loss; None never stops.
        weight_decay: Decoupled, as in AdamW; biases and learned constants are exempt.
        anneal: Lower the learning rate steadily, to zero at the end of the last epoch.
        inputs: The input neurons; without them, the first layer reads the scaled columns.
        initial_scales: What the Glorot-uniform weights of the first layer, and of the later ones
            before the output layer, are multiplied by. Their biases are then random too, not zero.
        optimiser: Under ``levenberg-marquardt`` an epoch is one step, each on the same
            ``batch_size`` rows, and there is no learning rate, decay, annealing or patience.
    """

    activations: tuple[Expression, ...]
    widths: tuple[int, ...]
    output: Expression | None = None
    epochs: int = 50
    batch_size: int = 4
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    patience: int | None = 5
    anneal: bool = False
    inputs: InputNeurons | None = None
    initial_scales: tuple[float, float] | None = None
    optimiser: Optimiser = "adam"

    def __post_init__(self) -> None:
        if len(self.activations) != len(self.widths):
            raise InputError(f"{len(self.activations)} activations for {len(self.widths)} layers")
        check_range("the number of layers", len(self.widths), 0, MAX_LAYERS)
        for width in self.widths:
            check_range("a layer's width", width, 1, MAX_WIDTH)
        check_range("epochs", self.epochs, 0)
        check_range("batch_size", self.batch_size, 1)
        check_range("learning_rate", self.learning_rate, 1e-12)
        check_range("weight_decay", self.weight_decay, 0)

    @property
    def expressions(self) -> tuple[Expression, ...]:
        """The activations, followed by the output's if it has one."""
        return (*self.activations, self.output) if self.output else self.activations

    @property
    def training(self) -> dict[str, object]:
        """The settings that its optimiser reads, of those that may evolve."""
        names = ["optimiser", "initial_scales", "epochs"]
        names += ["batch_size", "learning_rate", "weight_decay"] if self.optimiser == "adam" else []
        return {name: getattr(self, name) for name in names}

    @property
    def spelled(self) -> str:
        """The ``expressions`` on one line."""
        return " | ".join(map(str, self.expressions))

    def with_expressions(self, expressions: Sequence[Expression]) -> Network:
        """The same network with other ``expressions``."""
        count = len(self.widths)
        output = expressions[count] if len(expressions) > count else None
        return replace(self, activations=tuple(expressions[:count]), output=output)

    def with_activation(self, activation: Expression) -> Network:
        """The same network with one activation throughout, and the usual output."""
        return self.with_expressions([activation] * len(self.widths))

    def with_width(self, width: int) -> Network:
        """The same network with so many units in each layer."""
        return replace(self, widths=(width,) * len(self.widths))

    def loss(self, usual: Loss) -> Loss:
        """An evolved output gives the probability itself, not its logit."""
        return Loss.CLIPPED if self.output and usual == Loss.LOGISTIC else usual

    @property
    def banks(self) -> tuple[Bank, ...]:
        return self.inputs.banks if self.inputs else ()

    def sizes(self, shape: Shape) -> tuple[int, ...]:
        """The inputs of the first dense layer, and then the units of each."""
        added = shape.numeric * sum(bank.sums for bank in self.banks)
        return shape.inputs + added, *self.widths, shape.outputs

    def parameters(self, inputs: int, outputs: int, numeric: int = 0) -> int:
        """Weights, biases and learned constants.

        The columns' scales do not count, since they end up in the first layer's weights.
        """
        functions = (*self.expressions, *(bank.function for bank in self.banks))
        learned = sum(function.text.count("learn") for function in functions)
        banks = numeric * sum(bank.neurons * (2 + bank.sums) for bank in self.banks)
        dense = sum((a + 1) * b for a, b in pairwise(self.sizes(Shape(inputs, outputs, numeric))))
        return learned + banks + dense

    def operations(self, inputs: int, outputs: int, numeric: int = 0) -> int:
        """The cost of one prediction: a multiply-add for each weight, plus functions' nodes."""
        layers = [*zip(self.expressions, (*self.widths, outputs), strict=False)]
        layers += [(bank.function, bank.neurons * numeric) for bank in self.banks]
        nodes = sum((function.size - 1) * units for function, units in layers)
        return self.parameters(inputs, outputs, numeric) + nodes

    def work(self, shape: Shape, rows: int) -> int:
        """A measure of training time that needs no clock. A core does some 3e10 a second."""
        parameters = self.parameters(*shape)
        if self.optimiser == "levenberg-marquardt":
            errors = min(rows, self.batch_size) * shape.outputs
            algebra = errors * parameters * (parameters // 2 + 40) + parameters**3 // 2
            return self.epochs * (algebra + 5_000_000)
        layers = [*zip(self.activations, self.widths, strict=True)]
        layers += [(bank.function, bank.neurons * shape.numeric) for bank in self.banks]
        functions = sum(n * (8 + 4 * f.size) * (1 + f.text.count("learn")) for f, n in layers)
        steps = -(-rows // self.batch_size)
        return self.epochs * (rows * (parameters + functions) + steps * (8 * parameters + 5000))

    def within(self, work: float | None, shape: Shape, rows: int) -> Network:
        """The same network with as many of its epochs as the work allows, and at least one."""
        return self if work is None else self.shortened(work / self.work(shape, rows))

    def shortened(self, share: float) -> Network:
        """The same network with a share of its epochs, and at least one."""
        return self if share >= 1 else replace(self, epochs=max(int(self.epochs * share), 1))

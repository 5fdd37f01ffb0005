"""How codons become a network."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from deap_geaf.activations.problem import Shape
from deap_geaf.activations.settings import CHOICES, MAX_WIDTH, Settings
from deap_geaf.activations.space.inputs import InputNeurons
from deap_geaf.activations.space.network import Network
from deap_geaf.errors import InputError
from deap_geaf.expressions import Expression, parse
from deap_geaf.expressions.definitions import DEFINED
from deap_geaf.expressions.screening import as_activation, parse_examples
from deap_geaf.ge import Grammar, GrammarError

# Sixteen replicates of such a network take 1.3 GB.
MAX_PARAMETERS = 20_000_000
_INPUT_CODONS = 32
_FIRST_RULE = "<first-layer>"
#: What an input grammar writes for a network without input neurons.
_NO_INPUTS = "none"

#: A phenotype for each layer; None where its mapping did not finish.
Texts = tuple[str | None, ...]


class Genome:
    """A fixed-length list of codons: the evolving settings', the activations', the input neurons'.

    Any operator that keeps the length works on it.

    Args:
        settings: The grammar and the choices.
        shape: A network's inputs and outputs, and how many of the inputs are numeric columns.
        rows: The rows of all trainings in one evaluation, by which ``max_work`` is kept.
    """

    def __init__(self, settings: Settings, shape: tuple[int, ...] = (1, 1), rows: int = 1) -> None:
        self.shape = shape = Shape(*shape)
        self.grammar = first = Grammar(settings.grammar)
        if any(rule.name == _FIRST_RULE for rule in self.grammar.rules):
            first = Grammar(f"<the first layer's start> ::= {_FIRST_RULE}\n{settings.grammar}")
        parse_examples([*self.grammar.examples(), *first.examples()])
        self._definitions = DEFINED  # so that they go along to a worker
        fixed = [parse(text) for text in settings.activations]
        if len(fixed) > 1:
            settings = replace(settings, layers=(len(fixed) - settings.evolve_output,))
        self.settings, self._rows = settings, rows
        #: The settings that the first codons choose.
        self.genes = [name for name in CHOICES if len(getattr(settings, name)) > 1]
        self._options = [getattr(settings, name) for name in self.genes]
        functions = max(settings.layers) + settings.evolve_output
        count = 0 if fixed else 1 if settings.shared_codons else functions
        starts = [len(self.genes) + i * settings.codons for i in range(count + 1)]
        #: Where the activations' codons are.
        self.segments = [slice(start, start + settings.codons) for start in starts[:-1]]
        #: What writes each layer's function.
        self.grammars = [first, *[self.grammar] * (functions - 1)]
        if settings.input_grammar and not shape.numeric:
            raise InputError("an input grammar needs a column of numbers or dates")
        #: What writes the input neurons, if there are any, and where their codons are.
        self.input_grammar = _input_grammar(settings.input_bnf) if shape.numeric else None
        self.length = starts[-1] + (
            max(settings.codons, _INPUT_CODONS) if self.input_grammar else 0
        )
        self.input_segment = slice(starts[-1], self.length)

        self._widths = sorted(settings.widths) or range(1, MAX_WIDTH + 1)
        smallest = _parameters(min(settings.layers), self._widths[0], shape)
        largest = _parameters(max(settings.layers), self._widths[-1], shape)
        limit = settings.max_parameters or largest
        if smallest > limit:
            raise InputError(
                f"max_parameters is {limit}, but the smallest network for these columns has "
                f"{smallest}"
            )
        if min(largest, limit) > MAX_PARAMETERS:
            raise InputError(
                f"the largest network for these columns has {largest:,} parameters, and the limit "
                f"is {MAX_PARAMETERS:,}; set max_parameters, or fewer layers or narrower widths"
            )

    def decode(self, codons: Sequence[int]) -> Network | None:
        """The network, or None if a function does not map or fails the screen."""
        return self._decode(tuple(codons), self._definitions.entries)

    # Operators, the cache and the log each decode an individual. New definitions make a new key.
    @lru_cache(maxsize=4096)  # noqa: B019
    def _decode(self, codons: tuple[int, ...], definitions: object) -> Network | None:
        settings = self.settings
        choices = tuple(
            [
                options[codon % len(options)]
                for options, codon in zip(self._options, codons, strict=False)
            ]
        )
        layers = choices[0] if len(settings.layers) > 1 else settings.layers[0]
        texts = self._texts(codons, layers + settings.evolve_output)
        inputs: str | None = _NO_INPUTS
        if self.input_grammar and (own := codons[self.input_segment]):
            inputs = self.input_grammar.phenotype(own, settings.max_wraps)
        return self._network(choices, texts, inputs, definitions)

    # Many codons write the same texts.
    @lru_cache(maxsize=4096)  # noqa: B019
    def _network(
        self, choices: tuple[float, ...], texts: Texts, inputs_text: str | None, definitions: object
    ) -> Network | None:
        settings = self.settings
        chosen: dict[str, Any] = {
            name: own[0] for name in CHOICES if (own := getattr(settings, name))
        }
        chosen |= zip(self.genes, choices, strict=False)
        expressions, layers = [*filter(None, map(self._activation, texts))], chosen["layers"]
        inputs = None if inputs_text == _NO_INPUTS else self._input_neurons(inputs_text)
        if len(expressions) < len(texts) or not (inputs or inputs_text == _NO_INPUTS):
            return None
        scales = chosen.get("first_scales", 1.0), chosen.get("later_scales", 1.0)
        network = Network(
            tuple(expressions[:layers]),
            (chosen.get("widths", MAX_WIDTH),) * layers,
            expressions[layers] if settings.evolve_output else None,
            epochs=chosen["epochs"],
            batch_size=chosen["batch_sizes"],
            learning_rate=chosen["learning_rates"],
            weight_decay=chosen["weight_decays"],
            patience=settings.patience,
            anneal=settings.anneal,
            inputs=inputs,
            initial_scales=scales if settings.first_scales or settings.later_scales else None,
            optimiser=settings.optimiser or "adam",
        )
        return self.bounded(network)

    def bounded(self, network: Network) -> Network | None:
        """Narrowed and with fewer epochs as far as the bounds ask, rather than wasted."""
        limit = min(self.settings.max_parameters or MAX_PARAMETERS, MAX_PARAMETERS)

        def size(width: int) -> int:
            return network.with_width(width).parameters(*self.shape)

        if network.parameters(*self.shape) > limit:
            if not (fitting := bisect_right(self._widths, limit, key=size)):
                return None
            network = network.with_width(self._widths[fitting - 1])
        return network.within(self.settings.max_work, self.shape, self._rows)

    def writes(self, network: Network) -> bool:
        """Whether the grammar writes each of the network's functions, spelled as it is there."""
        try:
            for i, expression in enumerate(network.expressions):
                (self.grammar if i else self.grammars[0]).parse(expression.text)
        except GrammarError:
            return False
        return bool(network.output) == self.settings.evolve_output

    def _texts(self, codons: Sequence[int], count: int) -> Texts:
        """Each layer's function, as it is fixed or as the codons write it."""
        settings = self.settings
        if fixed := settings.activations:
            return fixed if len(fixed) > 1 else fixed * count
        texts, offset = [], 0
        for i in range(count):
            segment = codons[self.segments[0 if settings.shared_codons else i]]
            derivation = self.grammars[i].map(segment, settings.max_wraps, offset=offset)
            texts.append(derivation.phenotype)
            if settings.shared_codons:
                offset += derivation.used_codons or 0
        return tuple(texts)

    def _activation(self, text: str | None) -> Expression | None:
        if self.settings.activations:
            return parse(str(text), definitions=self._definitions)
        return as_activation(text, self.settings.screen, definitions=self._definitions)

    def _input_neurons(self, text: str | None) -> InputNeurons | None:
        try:
            inputs = InputNeurons.parse(text or "", self._definitions)
        except InputError:  # unfinished, or too long
            return None
        functions = (bank.function.text for bank in inputs.banks)
        return inputs if all(as_activation(f, self.settings.screen) for f in functions) else None


def _input_grammar(text: str) -> Grammar | None:
    """Checked now, so that a mistake in it is refused before a search."""
    if not text:
        return None
    grammar = Grammar(text)
    try:
        for example in grammar.examples():
            if example != _NO_INPUTS:
                InputNeurons.parse(example)
    except InputError as error:
        raise InputError(f"the input grammar writes what are not input neurons: {error}") from None
    return grammar


def _parameters(layers: int, width: int, shape: Shape) -> int:
    return Network((parse("x"),) * layers, (width,) * layers).parameters(*shape)

"""The default search's operators, which know where a genome's settings and segments are."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from deap_geaf import ge
from deap_geaf.activations.portfolio import Start
from deap_geaf.activations.space import Genome
from deap_geaf.seeding import generator

_ATTEMPTS = 20
# Of mutations, the share that changes the input neurons.
_INPUTS_SHARE = 0.4


def initNetwork(container: Callable[[list[int]], Any], genome: Genome) -> Any:
    """Random codons that are likely to decode; half of the time, one function for all layers."""
    for _ in range(_ATTEMPTS):
        codons = ge.initRandom(list, genome.length, genome.settings.max_codon)
        if genome.segments and generator().random() < 0.5:
            for layer in range(len(genome.segments)):
                _spread(codons, genome, layer)
        if genome.decode(codons):
            break
    return container(codons)


def initStart(individual: Callable[[], Any], genome: Genome, start: Start) -> Any:
    """A network of the portfolio. What the grammars cannot write of it stays random."""
    codons = individual()
    for position, name in enumerate(genome.genes):
        if name in start.choices:
            options = getattr(genome.settings, name)
            codons[position] = options.index(nearest(options, start.choices[name]))
    for i, segment in enumerate(genome.segments):
        text = start.activation if i else start.first or start.activation
        _write(codons, segment, genome.grammars[i], text)
    if genome.input_grammar:
        _write(codons, genome.input_segment, genome.input_grammar, start.inputs)
    return codons


def individual_of(start: Start, genome: Genome) -> Any:
    """``initStart`` without chance."""
    return initStart(lambda: ge.Individual([0] * genome.length), genome, start)


def nearest(options: Sequence[Any], wanted: float) -> Any:
    return min(options, key=lambda option: abs(option - wanted))


def cxGenes(ind1: Any, ind2: Any, genome: Genome) -> tuple[Any, Any]:
    """Swap each setting, each layer's function and the input neurons, each half of the time."""
    inputs = [genome.input_segment] if genome.input_grammar else []
    for part in (*range(len(genome.genes)), *genome.segments, *inputs):
        if generator().random() < 0.5:
            ind1[part], ind2[part] = ind2[part], ind1[part]
    return ind1, ind2


def mutNetwork(individual: Any, genome: Genome) -> tuple[Any]:
    """Move a setting to a neighbouring choice, or change a function, until the network differs."""
    before, max_codon = genome.decode(individual), genome.settings.max_codon
    only_inputs = not (genome.genes or genome.segments)
    for _ in range(_ATTEMPTS if genome.length else 0):
        if genome.input_grammar and (only_inputs or generator().random() < _INPUTS_SHARE):
            _redraw(individual, genome.input_segment, genome.input_grammar, max_codon)
        elif genome.genes and (not genome.segments or generator().random() < 0.5):
            position = generator().randrange(len(genome.genes))
            count = len(getattr(genome.settings, genome.genes[position]))
            moved = individual[position] % count + generator().choice((-1, 1))
            individual[position] = min(max(moved, 0), count - 1)
        else:
            used = genome.segments[: len(before.expressions)] if before else genome.segments
            layer = generator().randrange(len(used))
            _redraw(individual, used[layer], genome.grammars[layer], max_codon)
            if generator().random() < 0.3:
                _spread(individual, genome, layer)
        if genome.decode(individual) not in (before, None) and generator().random() < 0.6:
            break
    return (individual,)


def selDistinct(
    individuals: Sequence[Any], k: int, genome: Genome, select: Callable[..., list[Any]]
) -> list[Any]:
    """``select`` among one individual for each network, so that copies crowd nothing out."""
    distinct = list({genome.decode(individual): individual for individual in individuals}.values())
    return select(distinct if len(distinct) > 1 else individuals, k)


def _write(codons: list[int], segment: slice, grammar: ge.Grammar, text: str) -> None:
    with suppress(ge.GrammarError):
        codons[segment] = (grammar.encode(text) + codons[segment])[: len(codons[segment])]


def _redraw(codons: list[int], segment: slice, grammar: ge.Grammar, max_codon: int) -> None:
    (codons[segment],) = ge.mutOneCodon(codons[segment], max_codon, within=grammar)


def _spread(codons: list[int], genome: Genome, layer: int) -> None:
    """Give a layer's function to all that have its grammar."""
    for segment, grammar in zip(genome.segments, genome.grammars, strict=False):
        if grammar is genome.grammars[layer]:
            codons[segment] = codons[genome.segments[layer]]

"""The default search's operators, which know where a genome's settings and segments are."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from deap_geaf import ge
from deap_geaf.activations.settings import CHOICES
from deap_geaf.activations.space import Genome
from deap_geaf.seeding import generator

# Where the search starts: settings that suit many tables. Each takes the nearest choice.
_STARTS = [
    # activation, then layers, width, learning rate, weight decay, batch size and epochs
    ("relu(x)", 2, 64, 0.01, 0.1, 64, 100),
    ("relu(x)", 1, 32, 0.01, 1.0, 32, 50),
    ("swish(x)", 2, 32, 0.003, 0.3, 32, 25),
    ("tanh(x)", 1, 16, 0.01, 0.3, 32, 25),
    ("gelu(x)", 3, 32, 0.01, 0.03, 64, 200),
    ("sin(2 * x)", 2, 32, 0.01, 0.1, 64, 100),
]
_ATTEMPTS = 20


def initNetwork(container: Callable[[list[int]], Any], genome: Genome) -> Any:
    """Random codons that are likely to decode; half of the time, one function for all layers."""
    for _ in range(_ATTEMPTS):
        codons = ge.initRandom(list, genome.length, genome.settings.max_codon)
        if genome.segments and generator().random() < 0.5:
            _spread(codons, genome, genome.segments[0])
        if genome.decode(codons):
            break
    return container(codons)


def starting_points(individual: Callable[[], Any], genome: Genome) -> Iterator[Any]:
    """Individuals with tried settings, and a standard activation if the grammar can write it."""
    for activation, *values in _STARTS:
        codons, start = individual(), dict(zip(CHOICES, values, strict=True))
        for position, name in enumerate(genome.genes):
            distances = [abs(option - start[name]) for option in getattr(genome.settings, name)]
            codons[position] = distances.index(min(distances))
        with suppress(ge.GrammarError):
            for segment in genome.segments[:1]:
                written = genome.grammar.encode(activation)
                codons[segment] = (written + codons[segment])[: genome.settings.codons]
                _spread(codons, genome, segment)
        yield codons


def cxGenes(ind1: Any, ind2: Any, genome: Genome) -> tuple[Any, Any]:
    """Swap each setting, and each layer's whole function, with probability one half."""
    for part in (*range(len(genome.genes)), *genome.segments):
        if generator().random() < 0.5:
            ind1[part], ind2[part] = ind2[part], ind1[part]
    return ind1, ind2


def mutNetwork(individual: Any, genome: Genome) -> tuple[Any]:
    """Move a setting to a neighbouring choice, or change a function, until the network differs."""
    before = genome.decode(individual)
    for _ in range(_ATTEMPTS if genome.length else 0):
        if genome.genes and (not genome.segments or generator().random() < 0.5):
            position = generator().randrange(len(genome.genes))
            count = len(getattr(genome.settings, genome.genes[position]))
            moved = individual[position] % count + generator().choice((-1, 1))
            individual[position] = min(max(moved, 0), count - 1)
        else:
            used = genome.segments[: len(before.expressions)] if before else genome.segments
            segment = generator().choice(used)
            codons, max_codon = individual[segment], genome.settings.max_codon
            (individual[segment],) = ge.mutOneCodon(codons, max_codon, within=genome.grammar)
            if generator().random() < 0.3:
                _spread(individual, genome, segment)
        if genome.decode(individual) not in (before, None) and generator().random() < 0.6:
            break
    return (individual,)


def selDistinct(
    individuals: Sequence[Any], k: int, genome: Genome, select: Callable[..., list[Any]]
) -> list[Any]:
    """``select`` among one individual for each network, so that copies crowd nothing out."""
    distinct = list({genome.decode(individual): individual for individual in individuals}.values())
    return select(distinct if len(distinct) > 1 else individuals, k)


def _spread(codons: list[int], genome: Genome, source: slice) -> None:
    for segment in genome.segments:
        codons[segment] = codons[source]

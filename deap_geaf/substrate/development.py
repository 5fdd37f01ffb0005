"""CPPNs to padded arrays of neurons and weight patterns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from neat import DefaultGenome

from deap_geaf.cppn import Programs
from deap_geaf.substrate.design import TOPOLOGIES, Pair, Substrate
from deap_geaf.substrate.discovery import Found
from deap_geaf.substrate.drawing import NO_SWITCH, Neurons, Rules, draw_links, draw_traits
from deap_geaf.substrate.outputs import Outputs
from deap_geaf.substrate.pattern import rewired

# Genomes are placed in slices whose scratch arrays stay within about this many bytes.
_SCRATCH_BYTES = 2**25
#: A batch holds about this many weights, or one substrate.
_BATCH_LINKS = 2**23


class Developed(NamedTuple):
    """Substrates padded to one size. The first axis of each array is the substrate."""

    #: Their places among the genomes, and how many a full batch of this size has.
    members: np.ndarray
    full: int
    #: The real neurons of each sheet, and whether a bound cut them short.
    counts: np.ndarray
    cut: np.ndarray
    #: The neurons of each sheet with its padding, which comes last.
    sizes: Sequence[int]
    #: Of the hidden neurons, one sheet after another.
    positions: np.ndarray
    #: For each pair of sheets: the CPPN's weights, unscaled, and 0 where there is no link.
    patterns: Mapping[Pair, np.ndarray]
    #: The links that the design allows between the real neurons.
    possible_links: np.ndarray
    #: The CPPN's first outputs for each hidden and each output neuron, queried against itself.
    traits: np.ndarray
    output_traits: np.ndarray

    @property
    def hidden(self) -> np.ndarray:
        """The real hidden neurons of all sheets."""
        return self.counts[:, 1:-1].sum(axis=1)

    @property
    def input_pattern(self) -> np.ndarray:
        """From the inputs to the next sheet."""
        return self.patterns[0, 1]

    @property
    def output_pattern(self) -> np.ndarray:
        """From the last sheet but one to the outputs."""
        return self.patterns[len(self.sizes) - 2, len(self.sizes) - 1]

    @property
    def recurrent_pattern(self) -> np.ndarray | None:
        """Within the first hidden sheet."""
        return self.patterns.get((1, 1))

    def among_hidden(self, sheet: int) -> slice:
        """Where a hidden sheet's neurons are in ``positions`` and ``traits``."""
        return slice(sum(self.sizes[1:sheet]), sum(self.sizes[1 : sheet + 1]))


def develop(
    genomes: Sequence[DefaultGenome] | Programs,
    substrate: Substrate,
    cppn_outputs: int = 1,
    batch_size: Callable[[int], int] = lambda size: 256,
) -> Iterator[Developed]:
    """Develop CPPNs, and yield them in batches of similar size.

    Args:
        genomes: CPPNs with the substrate's ``features`` as inputs, compiled or not.
        substrate: The design.
        cppn_outputs: Those that are asked about each neuron. Further patterns, and the outputs
            that express links, come after them: see ``Outputs``.
        batch_size: The most substrates in a batch, for the padded neurons of the widest sheet.
    """
    outputs = Outputs(substrate, cppn_outputs)
    step = max(_SCRATCH_BYTES // _scratch_bytes(substrate), 1)
    if not isinstance(genomes, Programs):
        genomes = Programs.of(genomes, len(substrate.features), len(outputs))
    programs = rewired(genomes, substrate.features)
    for start in range(0, programs.genomes, step):
        placed = _Placed(programs.part(start, start + step), outputs)
        for sizes, alike in placed.by_size():
            full = min(batch_size(max(sizes[1:])), _BATCH_LINKS // substrate.weights_held(sizes))
            full = max(full, 1)
            for members in np.split(alike, range(full, len(alike), full)):
                yield placed.drawn(members, sizes, full)._replace(members=start + members)


def _scratch_bytes(substrate: Substrate) -> int:
    room, total = substrate.max_hidden, 1
    for sheet in substrate.discovered:
        before, after = (substrate.most_neurons[n] for n in substrate.neighbours(sheet))
        chosen = (before + room) * (room + after) if substrate.discovery == "quadtree" else 0
        total += 24 * room + chosen
    return total


class _Placed:
    """Some genomes, with the neurons that each has discovered."""

    def __init__(self, programs: Programs, outputs: Outputs) -> None:
        self._programs, self._outputs = programs, outputs
        self._substrate = substrate = outputs.substrate
        self._found: dict[int, Found] = {}
        self._counts = np.tile(substrate.most_neurons, (programs.genomes, 1))
        self._cut = np.zeros(programs.genomes, bool)
        for sheet in substrate.discovered:
            pattern = outputs.weight(next(pair for pair in substrate.pairs if pair[1] == sheet))
            found = self._found[sheet] = substrate.discover(
                programs, substrate.site(sheet, pattern)
            )
            self._counts[:, sheet], self._cut = found.counts, self._cut | found.cut

    def by_size(self) -> Iterator[tuple[list[int], np.ndarray]]:
        """The padded size of each sheet, and the genomes that have those sizes."""
        sizes, discovered = self._counts.copy(), self._substrate.discovered
        if discovered:  # all alike, or each mixture of sizes would be compiled for
            largest = sizes[:, discovered].max(axis=1, keepdims=True)
            sizes[:, discovered] = self._substrate.discover.padded(largest)
        totals = sizes.sum(axis=1)
        for total in np.unique(totals):
            alike = np.flatnonzero(totals == total)
            yield sizes[alike[0]].tolist(), alike

    def drawn(self, members: np.ndarray, sizes: list[int], full: int) -> Developed:
        programs, substrate = self._programs, self._substrate
        sheets = [self._neurons(sheet, members, size) for sheet, size in enumerate(sizes)]
        patterns, possible = {}, np.zeros(len(members), np.int64)
        for pair in substrate.pairs:
            ends, chosen = (sheets[n] for n in pair), self._chosen(pair, members)
            patterns[pair], count = draw_links(programs, members, *ends, self._rules(pair), chosen)
            possible += count
        traits = [draw_traits(programs, members, one, self._outputs.traits) for one in sheets[1:]]
        positions = [
            np.broadcast_to(sheet.positions, (len(members), *sheet.positions.shape[1:]))
            for sheet in sheets[1:]
        ]
        hidden = np.s_[:, : sum(sizes[1:-1])]
        return Developed(
            members, full, self._counts[members], self._cut[members], sizes,
            np.concatenate(positions, axis=1)[hidden][..., : substrate.dimensions], patterns,
            possible, np.concatenate(traits, axis=1)[hidden], traits[-1],
        )  # fmt: skip

    def _neurons(self, sheet: int, members: np.ndarray, size: int) -> Neurons:
        found, counts = self._found.get(sheet), self._counts[members, sheet]
        if found is None:
            return Neurons(self._substrate.fixed_points(sheet)[None], counts)
        positions = found.positions[members, :size]
        positions[np.arange(size) >= counts[:, None]] = 0
        return Neurons(np.ascontiguousarray(positions), counts)

    def _rules(self, pair: Pair) -> Rules:
        substrate, switch = self._substrate, self._outputs.switch(pair)
        topology = TOPOLOGIES[substrate.topology if pair[0] == pair[1] else "full_recurrent"]
        switch = NO_SWITCH if switch is None else switch
        return Rules(self._outputs.weight(pair), switch, float(substrate.link_threshold), topology)

    def _chosen(self, pair: Pair, members: np.ndarray) -> np.ndarray:
        """The links that a discovery has chosen between two sheets; empty if it leaves them all."""
        room = self._substrate.max_hidden
        for sheet in {*pair} & self._found.keys():
            if (links := self._found[sheet].links) is not None:
                before, after = self._substrate.neighbours(sheet)
                rows = {before: np.s_[:-room], sheet: np.s_[-room:]}.get(pair[0])
                columns = {sheet: np.s_[:room], after: np.s_[room:]}.get(pair[1])
                if rows and columns:
                    return np.ascontiguousarray(links[members, rows, columns])
        return np.zeros((0, 0, 0), bool)

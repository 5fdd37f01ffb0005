"""CPPNs to padded arrays of neurons and weight patterns."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from neat import DefaultGenome

from deap_geaf.cppn import Programs
from deap_geaf.jit import kernel
from deap_geaf.substrate import emr, quadtree
from deap_geaf.substrate.design import CPPN_INPUTS, TOPOLOGIES, Substrate, Topology
from deap_geaf.substrate.pattern import SOURCES, allows, ask, weight_program

# Genomes are placed in slices whose scratch arrays stay within about this many bytes.
_SCRATCH_BYTES = 2**25


class Developed(NamedTuple):
    """Substrates padded to one size. The first axis of each array is the substrate.

    The patterns are the CPPN's first output, unscaled, and 0 where there is no link.
    """

    #: Their places among the genomes.
    members: np.ndarray
    #: Their real numbers of hidden neurons, and whether a bound cut them short.
    hidden: np.ndarray
    cut: np.ndarray
    positions: np.ndarray
    input_pattern: np.ndarray
    output_pattern: np.ndarray
    recurrent_pattern: np.ndarray | None
    #: All the CPPN's outputs for each hidden and each output neuron, queried against itself.
    traits: np.ndarray
    output_traits: np.ndarray


def _padded_size(hidden: np.ndarray) -> np.ndarray:
    """8, 32, 128 and so on: few sizes keep the evaluator's compilations few."""
    return 8 * 4 ** np.ceil(np.log2(np.maximum(hidden, 8) / 8) / 2).astype(int)


def develop(
    genomes: Sequence[DefaultGenome],
    substrate: Substrate,
    cppn_outputs: int = 1,
    batch_size: Callable[[int], int] = lambda size: 256,
) -> Iterator[Developed]:
    """Develop CPPNs, and yield them in batches of similar size.

    ``batch_size`` gives the most substrates in a batch, for a padded number of hidden neurons.
    """
    inputs, outputs = np.array(substrate.inputs), np.array(substrate.outputs)
    room, topology = substrate.max_hidden, TOPOLOGIES[substrate.topology]
    scratch = 16 * room
    if substrate.discovery == "quadtree":
        scratch += (len(inputs) + room) * (room + len(outputs))
    step = max(_SCRATCH_BYTES // scratch, 1)
    for start in range(0, len(genomes), step):
        programs = Programs.of(genomes[start : start + step], CPPN_INPUTS, cppn_outputs)
        positions, counts, cut, links = _place(programs, substrate)
        sizes = counts if substrate.discovery == "grid" else np.minimum(_padded_size(counts), room)
        for size in np.unique(sizes).tolist():
            alike, limit = np.flatnonzero(sizes == size), batch_size(size)
            for members in np.split(alike, range(limit, len(alike), limit)):
                own = np.ascontiguousarray(positions[members, :size])
                into, between, onto, traits = _connect(
                    programs, members, counts[members], own, inputs, outputs, links, topology
                )
                yield Developed(
                    start + members, counts[members], cut[members], own, into, onto,
                    between if substrate.recurrent else None, traits[:, :size], traits[:, size:],
                )  # fmt: skip


def _place(programs: Programs, substrate: Substrate) -> tuple[np.ndarray, ...]:
    """Positions, their counts, which were cut, and for a quadtree which links exist."""
    count, room = len(programs.first_done), substrate.max_hidden
    positions, counts = np.zeros((count, room, 2)), np.zeros(count, np.int64)
    cut, links = np.zeros(count, bool), np.zeros((0, 0, 0), bool)
    threshold = float(substrate.variance_threshold)
    if substrate.discovery == "emr":
        source = substrate.inputs[0]
        emr.discover(programs, source, substrate.depth, threshold, positions, counts, cut)
    elif substrate.discovery == "grid":
        side = 2 ** (substrate.depth + 1)
        centres = (np.arange(side) + 0.5) * 2 / side - 1
        positions[:, : side**2] = np.stack(np.meshgrid(centres, centres), -1).reshape(-1, 2)
        counts[:] = side**2
    else:
        inputs, outputs = np.array(substrate.inputs), np.array(substrate.outputs)
        links = np.zeros((count, len(inputs) + room, room + len(outputs)), bool)
        rules = quadtree.Rules(
            substrate.depth,
            substrate.initial_depth,
            substrate.iterations if substrate.recurrent else 0,
            threshold,
            float(substrate.band_threshold),
            TOPOLOGIES[substrate.topology],
        )
        quadtree.discover(programs, inputs, outputs, rules, positions, counts, cut, links)
    return positions, counts, cut, links


@kernel(*SOURCES)
def _connect(
    programs: Programs,
    members: np.ndarray,
    counts: np.ndarray,
    positions: np.ndarray,
    inputs: np.ndarray,
    outputs: np.ndarray,
    links: np.ndarray,
    topology: Topology,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Query the links that ``links`` has, or if it is empty, all that the topology allows."""
    batch, size, dense = len(members), positions.shape[1], len(links) == 0
    linked = size if topology[0] else 0
    into = np.zeros((batch, len(inputs), size), np.float32)
    between = np.zeros((batch, linked, linked), np.float32)
    onto = np.zeros((batch, size, len(outputs)), np.float32)
    traits = np.zeros((batch, size + len(outputs), programs.outputs), np.float32)
    values = np.zeros(programs.width)
    first_output = links.shape[2] - len(outputs)
    for b in range(batch):
        g = members[b]
        program = weight_program(programs, g, values)
        whole = programs.nodes[programs.starts[g] : programs.starts[g + 1]], programs.links, values
        for h in range(counts[b]):
            x, y = positions[b, h, 0], positions[b, h, 1]
            for i in range(len(inputs)):
                if dense or links[g, i, h]:
                    into[b, i, h] = ask(program, inputs[i, 0], inputs[i, 1], x, y)
            for o in range(len(outputs)):
                if dense or links[g, len(inputs) + h, first_output + o]:
                    onto[b, h, o] = ask(program, x, y, outputs[o, 0], outputs[o, 1])
            for other in range(min(counts[b], linked)):
                x2, y2 = positions[b, other, 0], positions[b, other, 1]
                if allows(topology, x, y, x2, y2) if dense else links[g, len(inputs) + h, other]:
                    between[b, h, other] = ask(program, x, y, x2, y2)
        for n in range(size + len(outputs)):
            if n >= size:
                x, y = outputs[n - size, 0], outputs[n - size, 1]
            elif n < counts[b]:
                x, y = positions[b, n, 0], positions[b, n, 1]
            else:
                continue
            ask(whole, x, y, x, y)
            for k in range(programs.outputs):
                trait = np.float32(values[CPPN_INPUTS + k])
                traits[b, n, k] = trait if np.isfinite(trait) else 0
    return into, between, onto, traits

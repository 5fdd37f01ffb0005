"""A network's weights seen as links between numbered neurons."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from deap_geaf.behaviors.network.equations import Weights


class Block(NamedTuple):
    """Weights (networks, sources, targets). The inputs are numbered first, then the outputs."""

    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


def blocks_of(modules: Sequence[Weights]) -> Iterator[Block]:
    """All the links of some modules, with the padding's."""
    inputs = np.arange(modules[0].inputs)
    outputs = len(inputs) + np.arange(modules[0].readout.shape[2])
    numbered = len(inputs) + len(outputs)
    for module in modules:
        earlier = inputs
        for layer in module.layers:
            own = numbered + np.arange(layer.bias.shape[1])
            yield Block(earlier[-layer.weights.shape[1] :], own, layer.weights)
            if layer.recurrent is not None:
                yield Block(own, own, layer.recurrent)
            earlier, numbered = np.concatenate([earlier, own]), numbered + len(own)
        yield Block(earlier[-module.readout.shape[1] :], outputs, module.readout)


def count_links(modules: Sequence[Weights]) -> np.ndarray:
    """For each network, the weights that are not 0."""
    return np.sum([np.count_nonzero(b.weights, axis=(1, 2)) for b in blocks_of(modules)], axis=0)


def count_weights(modules: Sequence[Weights]) -> int:
    """Of one network, whether they are 0 or not."""
    return sum(block.weights[0].size for block in blocks_of(modules))


def link_ends(modules: Sequence[Weights], count: int) -> Iterator[np.ndarray]:
    """For each of the first networks, the source and the target of each link: (links, 2)."""
    blocks = [*blocks_of(modules)]
    sources = np.concatenate([b.sources.repeat(len(b.targets)) for b in blocks])
    targets = np.concatenate([np.tile(b.targets, len(b.sources)) for b in blocks])
    exists = np.hstack([b.weights[:count].reshape(count, -1) != 0 for b in blocks])
    ends = np.stack([sources, targets], axis=1)
    return (ends[own] for own in exists)


def read_the_inputs(matrices: Sequence[np.ndarray]) -> list[bool]:
    """Which of a module's matrices, from the first layer's to the readout, reach back that far."""
    hidden = np.cumsum([0, *(matrix.shape[-1] for matrix in matrices[:-1])]).tolist()
    return [matrix.shape[-2] > before for matrix, before in zip(matrices, hidden, strict=True)]

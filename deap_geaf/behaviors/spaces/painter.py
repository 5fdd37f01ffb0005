"""From a substrate's patterns to the weights, biases and receptors of a network."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from deap_geaf.behaviors.network import Layer, Weights
from deap_geaf.cppn import CPPN, Programs
from deap_geaf.errors import InputError
from deap_geaf.storage import to_plain
from deap_geaf.substrate import Developed, Grid, Outputs, Substrate, develop
from deap_geaf.substrate.design import Pair

#: What the outputs of a CPPN mean, unless the decoder is tied to the first.
TRAITS = ("weight", "bias", "DA", "5HT", "NE", "gain")
#: The further outputs of a CPPN that writes a learning rule.
RULE_TRAITS = ("A", "B", "C", "D", "release")

# The largest weights are these times tanh(1). The paper has 8 throughout.
_INPUT_SCALE, _READOUT_SCALE, _PAPER_SCALE = 3, 8, 8
_RULE_SCALE = np.float32(0.25)
# On the paper's scale.
_WEAKEST_LINK, _WEAKEST_RECURRENT_LINK = 0.1, 0.3


@dataclass(frozen=True)
class Painter:
    """A substrate, and what its CPPN's outputs mean."""

    substrate: Substrate
    tied: bool
    is_plastic: bool
    #: When a winner is drawn again: the neurons that each sheet had in evolution.
    evolved: Sequence[int] | None = None

    def __post_init__(self) -> None:
        last = len(self.substrate.sheets) - 1
        sources = [source for source, target in self.substrate.pairs if target == last]
        if self.is_plastic and self.tied:
            raise InputError("the paper's tied decoder has no outputs for a learning rule")
        if self.is_plastic and (last == 1 or sources != [last - 1]):
            raise InputError("a learning rule needs outputs that read the last hidden sheet alone")

    @classmethod
    def of(cls, drawing: Mapping[str, Any]) -> Self:
        """The one that made a ``drawing``."""
        substrate = Substrate(**drawing["substrate"])
        return cls(substrate, drawing["tied"], drawing["is_plastic"], drawing["evolved"])

    @property
    def traits(self) -> tuple[str, ...]:
        """The outputs that are asked about each neuron."""
        if self.tied:
            return TRAITS[:1]
        if len(self.substrate.sheets) == 2:  # nothing is modulated
            return TRAITS[:2]
        return TRAITS + RULE_TRAITS if self.is_plastic else TRAITS

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs(self.substrate, len(self.traits))

    def develop(
        self, genomes: Sequence[CPPN] | Programs, batch_size: Callable[[int], int] = lambda _: 1
    ) -> Iterator[Developed]:
        return develop(genomes, self.substrate, len(self.traits), batch_size)

    def weights(self, batch: Developed) -> Weights:
        traits = batch.traits if self.tied else np.tanh(batch.traits)
        last = len(batch.sizes) - 1
        layers = tuple(
            self._layer(batch, sheet, traits[:, batch.among_hidden(sheet)])
            for sheet in range(1, last)
        )
        readout = self._into(batch, last)
        if self.tied:
            return Weights(layers, readout, np.zeros_like(batch.output_traits[..., 0]))
        weights = Weights(layers, readout, 3 * np.tanh(batch.output_traits[..., 1]))
        if not self.is_plastic:
            return weights
        # A neuron's rule reaches each of its links in proportion to that link's weight.
        traits = traits[:, batch.among_hidden(last - 1)]
        terms = traits[..., len(TRAITS) : -1].swapaxes(1, 2)[..., None] * readout[:, None]
        return weights._replace(rule=_RULE_SCALE * terms, release=traits[..., -1])

    def drawing(self, genome: CPPN, own: Developed) -> dict[str, Any]:
        """What a model keeps, to show its neurons' places and to be drawn again."""
        substrate, counts = self.substrate, own.counts[0].tolist()
        hidden = (
            own.positions[0, own.among_hidden(sheet)][: counts[sheet]].tolist()
            for sheet in range(1, len(counts) - 1)
        )
        return {
            "inputs": substrate.inputs,
            "outputs": substrate.outputs,
            "hidden": [point for points in hidden for point in points],
            "cppn": genome.to_json(),
            "features": substrate.features,
            "traits": self.outputs.names(self.traits),
            "possible_links": int(own.possible_links[0]),
            "substrate": json.loads(json.dumps(substrate.arguments, default=_plain)),
            "tied": self.tied,
            "is_plastic": self.is_plastic,
            "evolved": self.evolved or counts,
        }

    def _layer(self, batch: Developed, sheet: int, traits: np.ndarray) -> Layer:
        if self.tied:
            query = traits[..., 0]
            t, m = np.tanh(query), np.tanh(abs(query) - 0.5)
            receptors, gain = np.stack([t, -t, m], axis=-1), 0.5 + abs(query) / 2
            bias = np.zeros_like(t)
        else:
            receptors, gain, bias = traits[..., 2:5], 1 + traits[..., 5], 3 * traits[..., 1]
        recurrent = self._links(batch, (sheet, sheet)) if self.substrate.recurrent else None
        real = np.arange(bias.shape[1]) < batch.counts[:, sheet, None]
        return Layer(self._into(batch, sheet), bias, gain, receptors[:, None], recurrent, real)

    def _into(self, batch: Developed, sheet: int) -> np.ndarray:
        """The weights from every sheet between its first source and itself."""
        first = min(source for source, target in batch.patterns if target == sheet)
        blocks = [
            self._links(batch, (source, sheet))
            if (source, sheet) in batch.patterns
            else np.zeros((len(batch.members), batch.sizes[source], batch.sizes[sheet]), np.float32)
            for source in range(first, sheet)
        ]
        return np.concatenate(blocks, axis=1) if blocks[1:] else blocks[0]

    def _links(self, batch: Developed, pair: Pair) -> np.ndarray:
        squashed, counts = np.tanh(batch.patterns[pair]), batch.counts[:, pair[0], None, None]
        weakest = _WEAKEST_RECURRENT_LINK if pair[0] == pair[1] else _WEAKEST_LINK
        squashed *= abs(squashed) > weakest / _PAPER_SCALE
        if self.evolved is None:
            return squashed * self._scale(pair, counts)
        # More neurons share the weight that fewer had, so that their sum stays as it was.
        evolved = self.evolved[pair[0]]
        share = (max(evolved, 1) / np.maximum(counts, 1)).astype(np.float32)
        return squashed * (self._scale(pair, evolved) * share)

    def _scale(self, pair: Pair, sources: np.ndarray | int) -> np.ndarray | np.float32:
        if self.tied:
            return np.float32(_PAPER_SCALE)
        # Sums over many neurons would otherwise saturate whatever they reach.
        spread = np.sqrt(4 / np.maximum(sources, 4), dtype=np.float32)
        source, target = pair
        if source == target:
            return spread**2
        if source > 0 or target == len(self.substrate.sheets) - 1:
            return _READOUT_SCALE * spread
        return _INPUT_SCALE * spread if self.substrate.sheets[0].grid else np.float32(_INPUT_SCALE)


def _plain(value: object) -> object:
    return asdict(value) if isinstance(value, Grid) else to_plain(value)

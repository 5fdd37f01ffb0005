"""The substrate encoding: a CPPN draws the neurons, their weights and their receptors."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from deap import base

from deap_geaf import cppn
from deap_geaf.behaviors.network import Layer, Weights
from deap_geaf.behaviors.settings import Settings
from deap_geaf.behaviors.spaces.protocol import Decoded
from deap_geaf.errors import InputError
from deap_geaf.substrate import Developed, Substrate, develop
from deap_geaf.substrate.design import CPPN_INPUTS

#: What the outputs of a CPPN mean, unless the decoder is tied to the first.
TRAITS = ("weight", "bias", "DA", "5HT", "NE", "gain")
#: The further outputs of a CPPN that writes a learning rule.
RULE_TRAITS = ("A", "B", "C", "D", "release")

# The largest weights are these times tanh(1). The paper has 8 throughout.
_INPUT_SCALE, _READOUT_SCALE = 3, 8
_RULE_SCALE = np.float32(0.25)
_WEAKEST_LINK, _WEAKEST_RECURRENT_LINK = 0.1, 0.3


class SubstrateSpace:
    """CPPNs as networks of one hidden layer."""

    def __init__(self, settings: Settings, inputs: int, outputs: int, tasks: int) -> None:
        self.tied, self._nudges = settings.tied, settings.nudges
        self._is_plastic = settings.memory == "plastic"
        untied = TRAITS + RULE_TRAITS if self._is_plastic else TRAITS
        self.traits = TRAITS[:1] if self.tied else untied
        topology = "full_recurrent" if settings.memory == "recurrent" else "feedforward"
        usual = {"inputs": inputs, "outputs": outputs, "topology": topology}
        self.substrate = Substrate(**{**usual, **settings.substrate})
        if settings.memory == "recurrent" and not self.substrate.recurrent:
            raise InputError("recurrent memory needs a topology that links hidden neurons")
        if self.tied and self._is_plastic:
            raise InputError("the paper's tied decoder has no outputs for a learning rule")
        cells = 4 ** (self.substrate.depth + 2) // 3  # of all levels
        self.widest = min(self.substrate.max_hidden, cells)
        placed = len(self.substrate.inputs), len(self.substrate.outputs)
        if placed != (inputs, outputs):
            raise InputError(
                f"the substrate has {placed[0]} inputs and {placed[1]} outputs, but the tasks "
                f"need {inputs} and {outputs}"
            )
        self.config = cppn.Config(**{**settings.cppn, "num_outputs": len(self.traits)})
        if self.config.num_inputs != CPPN_INPUTS:
            raise InputError(
                f"the CPPN config has num_inputs = {self.config.num_inputs}, but the substrate "
                f"asks with {CPPN_INPUTS}: x1, y1, x2, y2 and a constant 1"
            )

    def register(self, toolbox: base.Toolbox, weights: Sequence[float]) -> None:
        cppn.register(toolbox, self.config, weights)
        if self._nudges:
            toolbox.register("mutate", self._mutate)

    def decode(self, genomes: Sequence[Any], batch_size: Callable[[int], int]) -> Iterator[Decoded]:
        for batch in develop(genomes, self.substrate, self.config.num_outputs, batch_size):
            weights = self._weights(batch)
            yield Decoded(batch.members, weights, batch.hidden, batch.cut, batch.positions)

    def describe(self, population: Sequence[Any], best: Any) -> dict[str, Any]:
        """The CPPNs' sizes, counting disabled links too."""
        sizes = {}
        for name, genes in {"cppn_nodes": "nodes", "cppn_links": "connections"}.items():
            mean = sum([len(getattr(genome, genes)) for genome in population]) / len(population)
            sizes[name] = {"mean": mean, "best": len(getattr(best, genes))}
        return sizes

    def drawing(self, genome: cppn.CPPN, decoded: Decoded) -> dict[str, Any]:
        assert decoded.positions is not None
        return {
            "inputs": self.substrate.inputs,
            "outputs": self.substrate.outputs,
            "hidden": decoded.positions[0, : decoded.hidden[0]].tolist(),
            "cppn": genome.to_json(),
            "traits": self.traits,
        }

    def _mutate(self, individual: cppn.CPPN) -> tuple[cppn.CPPN]:
        mutate = cppn.mutNudge if random.random() < self._nudges else cppn.mutCPPN
        return mutate(individual, self.config)

    def _weights(self, batch: Developed) -> Weights:
        traits = batch.traits
        if self.tied:
            query = traits[..., 0]
            t, m = np.tanh(query), np.tanh(abs(query) - 0.5)
            receptors, gain = np.stack([t, -t, m], axis=-1), 0.5 + abs(query) / 2
            bias, readout_bias = np.zeros_like(t), np.zeros_like(batch.output_traits[..., 0])
            into = onto = between = np.float32(8)
        else:
            traits = np.tanh(traits)
            receptors, gain = traits[..., 2:5], 1 + traits[..., 5]
            bias, readout_bias = 3 * traits[..., 1], 3 * np.tanh(batch.output_traits[..., 1])
            # Sums over many neurons would otherwise saturate whatever they reach.
            spread = np.sqrt(4 / np.maximum(batch.hidden, 4), dtype=np.float32)[:, None, None]
            into, onto, between = np.float32(_INPUT_SCALE), _READOUT_SCALE * spread, spread**2
        recurrent = batch.recurrent_pattern
        if recurrent is not None:
            recurrent = _links(recurrent, between, _WEAKEST_RECURRENT_LINK)
        real = np.arange(bias.shape[1]) < batch.hidden[:, None]
        incoming = _links(batch.input_pattern, into, _WEAKEST_LINK)
        layer = Layer(incoming, bias, gain, receptors[:, None], recurrent, real)
        readout = _links(batch.output_pattern, onto, _WEAKEST_LINK)
        if not self._is_plastic:
            return Weights((layer,), readout, readout_bias)
        # A neuron's rule reaches each of its links in proportion to that link's weight.
        terms = traits[..., len(TRAITS) : -1].swapaxes(1, 2)[..., None] * readout[:, None]
        return Weights((layer,), readout, readout_bias, _RULE_SCALE * terms, traits[..., -1])


def _links(pattern: np.ndarray, scale: np.ndarray | np.float32, weakest: float) -> np.ndarray:
    """``weakest`` is on the paper's scale of 8."""
    squashed = np.tanh(pattern)
    return squashed * (abs(squashed) > weakest / 8) * scale

"""What each output of a substrate's CPPN means, and the seed for locality."""

import random
from dataclasses import dataclass

from deap_geaf.cppn import CPPN
from deap_geaf.substrate.design import Pair, Substrate

#: How fast a seed's links fade with their length: they reach about 1 / this far.
_SHARPNESS = (1.0, 3.0)


@dataclass(frozen=True)
class Outputs:
    """The first weight pattern and the neurons' traits, any further patterns, then any switches.

    A switch is the output that decides whether a link exists. Each pattern has its own.
    """

    substrate: Substrate
    #: The outputs that are asked about each neuron, the first weight pattern among them.
    traits: int

    def __len__(self) -> int:
        return self.traits + self._patterns - 1 + len(self.switches)

    @property
    def switches(self) -> range:
        first = self.traits + self._patterns - 1
        return range(first, first + self._patterns if self.substrate.expression == "output" else 0)

    def weight(self, pair: Pair) -> int:
        pattern = self.substrate.patterns[pair]
        return self.traits + pattern - 1 if pattern else 0

    def switch(self, pair: Pair) -> int | None:
        return self.switches[self.substrate.patterns[pair]] if self.switches else None

    def names(self, traits: tuple[str, ...]) -> tuple[str, ...]:
        """From those of the traits."""
        weights = (f"weight {n}" for n in range(2, self._patterns + 1))
        switches = (f"link {n}" for n, _ in enumerate(self.switches, 1))
        return (*traits, *weights, *switches)

    @property
    def _patterns(self) -> int:
        return len({*self.substrate.patterns.values()})


def seed_locality(genome: CPPN, outputs: Outputs) -> CPPN:
    """Make each switch a bell curve of a link's length (Verbancsics and Stanley, 2011)."""
    axes, features = sorted({*outputs.substrate.locality}), outputs.substrate.features
    keys = {name: -1 - place for place, name in enumerate(features)}
    links = genome.connections.items()
    genome.connections = {edge: link for edge, link in links if edge[1] not in outputs.switches}
    # The same keys in all genomes, so that crossover and distance match these nodes.
    bell = len(outputs) + 2**29
    for switch in outputs.switches:
        genome.add_node(switch, "plain_tanh", bias=2 / 3 - len(axes))
        for axis in axes:
            bell, sharpness = bell + 1, random.uniform(*_SHARPNESS)
            genome.add_node(bell, "plain_gauss")
            genome.add_link(bell, switch, 1.0)
            if f"d{axis}" in keys:
                genome.add_link(keys[f"d{axis}"], bell, sharpness)
            else:
                genome.add_link(keys[f"{axis}1"], bell, -sharpness)
                genome.add_link(keys[f"{axis}2"], bell, sharpness)
    return genome

"""What each output of a substrate's CPPN means, and the seed for locality."""

from dataclasses import dataclass
from functools import cached_property

from deap_geaf.cppn import CPPN
from deap_geaf.cppn.mutation import NEW_KEYS
from deap_geaf.substrate.design import Pair, Substrate

#: The keys of a seed's nodes begin here in every genome, so that crossover matches them.
SEED_KEYS = NEW_KEYS


@dataclass(frozen=True)
class Outputs:
    """The first weight pattern and the neurons' traits, any further patterns, then any switches.

    A switch is the output that decides whether a link exists. Each pair of sheets has its own.
    """

    substrate: Substrate
    #: The outputs that are asked about each neuron, the first weight pattern among them.
    traits: int

    def __len__(self) -> int:
        return self.traits + self._patterns - 1 + len(self.switches)

    @cached_property
    def switches(self) -> range:
        first = self.traits + self._patterns - 1
        count = len(self.substrate.pairs) if self.substrate.expression == "output" else 0
        return range(first, first + count)

    def weight(self, pair: Pair) -> int:
        pattern = self.substrate.patterns[pair]
        return self.traits + pattern - 1 if pattern else 0

    def switch(self, pair: Pair) -> int | None:
        return self.switches[self.substrate.pairs.index(pair)] if self.switches else None

    def names(self, traits: tuple[str, ...]) -> tuple[str, ...]:
        """From those of the traits."""
        weights = (f"weight {n}" for n in range(2, self._patterns + 1))
        switches = (f"link {n}" for n, _ in enumerate(self.switches, 1))
        return (*traits, *weights, *switches)

    @property
    def _patterns(self) -> int:
        return len({*self.substrate.patterns.values()})


def seed_locality(genome: CPPN, outputs: Outputs, sharpness: float) -> CPPN:
    """Make each switch a bell curve of a link's length (Verbancsics and Stanley, 2011).

    Links then reach about 1 / ``sharpness`` far. A sheet of one neuron has no neighbourhoods, so
    all its links begin switched on.
    """
    substrate = outputs.substrate
    keys = {name: -1 - place for place, name in enumerate(substrate.features)}
    links = genome.connections.items()
    genome.connections = {edge: link for edge, link in links if edge[1] not in outputs.switches}
    bell = SEED_KEYS
    for pair, switch in zip(substrate.pairs, outputs.switches, strict=True):
        is_spread = all(substrate.most_neurons[sheet] > 1 for sheet in pair)
        axes = sorted({*substrate.locality}) if is_spread else []
        genome.add_node(switch, "plain_tanh", bias=2 / 3 - len(axes))
        for axis in axes:
            bell += 1
            genome.add_node(bell, "plain_gauss")
            genome.add_link(bell, switch, 1.0)
            if f"d{axis}" in keys:
                genome.add_link(keys[f"d{axis}"], bell, sharpness)
            else:
                genome.add_link(keys[f"{axis}1"], bell, -sharpness)
                genome.add_link(keys[f"{axis}2"], bell, sharpness)
    return genome

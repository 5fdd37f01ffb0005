"""The substrate encoding: a CPPN draws the neurons, their weights and their receptors."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from deap import base

from deap_geaf import cppn
from deap_geaf.behaviors.settings import Settings
from deap_geaf.behaviors.spaces.genomes import GenomeSpace
from deap_geaf.behaviors.spaces.painter import Painter
from deap_geaf.behaviors.spaces.protocol import Decoded
from deap_geaf.errors import InputError
from deap_geaf.substrate import Substrate
from deap_geaf.substrate.outputs import seed_locality

#: Genes that do nothing pile up by chance, and each costs time in every generation.
_MAX_GROWTH = 32
_SHARPNESS = (1.0, 3.0)


class Canvas:
    """What both spaces of CPPNs share: networks with a layer for each hidden sheet."""

    def __init__(self, settings: Settings, inputs: int, outputs: int, tasks: int) -> None:
        topology = "full_recurrent" if settings.memory == "recurrent" else "feedforward"
        usual: dict[str, Any] = {"inputs": inputs, "outputs": outputs, "topology": topology}
        self.substrate = substrate = Substrate(**{**usual, **settings.substrate})
        if settings.memory == "recurrent" and not substrate.recurrent:
            raise InputError("recurrent memory needs a topology that links hidden neurons")
        placed, *hidden, read = substrate.most_neurons
        if (placed, read) != (inputs, outputs):
            raise InputError(
                f"the substrate has {placed} inputs and {read} outputs, but the tasks need "
                f"{inputs} and {outputs}"
            )
        if tasks > 1 and not hidden:
            raise InputError("several tasks need a hidden sheet, whose neurons they modulate")
        self.widest, self.most_links = max([*hidden, outputs]), substrate.most_links
        self.painter = Painter(substrate, settings.tied, settings.memory == "plastic")

    def paint(
        self, genomes: Sequence[Any] | cppn.Programs, batch_size: Callable[[int], int]
    ) -> Iterator[Decoded]:
        for own in self.painter.develop(genomes, batch_size):
            weights = self.painter.weights(own)
            yield Decoded(
                own.members, weights, own.hidden, own.cut, own.possible_links, own.full, own
            )

    def drawing(self, genome: Any, decoded: Decoded) -> dict[str, Any]:
        assert decoded.developed is not None
        return self.painter.drawing(genome, decoded.developed)


class SubstrateSpace(Canvas, GenomeSpace):
    """CPPNs whose structure evolves, as in NEAT."""

    def __init__(self, settings: Settings, inputs: int, outputs: int, tasks: int) -> None:
        Canvas.__init__(self, settings, inputs, outputs, tasks)
        GenomeSpace.__init__(self, self._config(settings), settings.nudges)

    def register(self, toolbox: base.Toolbox, weights: Sequence[float]) -> None:
        super().register(toolbox, weights)
        if self.substrate.locality:
            toolbox.register("individual", self._local, toolbox.individual)

    def decode(self, genomes: Sequence[Any], batch_size: Callable[[int], int]) -> Iterator[Decoded]:
        return self.paint(genomes, batch_size)

    def _local(self, make: Callable[[], cppn.CPPN]) -> cppn.CPPN:
        return seed_locality(make(), self.painter.outputs, random.uniform(*_SHARPNESS))

    def _config(self, settings: Settings) -> cppn.Config:
        features = self.substrate.features
        usual: dict[str, Any] = {"num_inputs": len(features), "max_growth": _MAX_GROWTH}
        config = cppn.Config(**{**usual, **settings.cppn, "num_outputs": len(self.painter.outputs)})
        hint = 'for a genome that is the network itself, choose the encoding "neat"'
        if config.num_inputs != len(features):
            raise InputError(
                f"the CPPN config has num_inputs = {config.num_inputs}, but the substrate asks "
                f"with {len(features)}: {', '.join(features)}; {hint}"
            )
        if not config.feed_forward:
            raise InputError(f"a CPPN must have feed_forward = True; {hint}")
        return config

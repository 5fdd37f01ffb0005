"""From an environment's observations to a network's inputs, and from its logits to actions."""

import math
from typing import Any, NamedTuple, Self

from deap_geaf.control.circuit import Array


class Space(NamedTuple):
    """Arrays of numbers of some shape, or one of ``choices`` whole numbers from ``first`` on."""

    shape: tuple[int, ...] = ()
    choices: int = 0
    first: int = 0

    @property
    def size(self) -> int:
        """The numbers in one observation or action."""
        return math.prod(self.shape)

    @property
    def neurons(self) -> int:
        """The input or output neurons that stand for it."""
        return self.choices or self.size


class Ranges(NamedTuple):
    """Numbers for each input neuron, and then for each output neuron."""

    #: An input is the observation's distance from its centre, in units of its spread.
    centre: Array
    spread: Array
    #: A continuous action is so many units from the middle, but within its bounds.
    middle: Array
    unit: Array
    low: Array
    high: Array


class Interface(NamedTuple):
    """How a network is wired to an environment. Arrays may have further axes in front."""

    #: The environment's name, which its variants share.
    environment: str
    observations: Space
    actions: Space
    ranges: Ranges

    @property
    def spaces(self) -> tuple[Space, Space]:
        """Of the observations and of the actions."""
        return self.observations, self.actions

    def scaled(self, centre: Array, spread: Array) -> Self:
        """The same with another scale for the observations."""
        return self._replace(ranges=self.ranges._replace(centre=centre, spread=spread))

    def read(self, xp: Any, observation: Array) -> Array:
        """A flat observation with a number for each input neuron; a choice becomes one-hot."""
        if not self.observations.choices:
            return observation
        choices = xp.arange(self.observations.choices, dtype="float32") + self.observations.first
        return xp.where(xp.equal(observation, choices), 1.0, xp.zeros_like(choices))

    def scale(self, reading: Array) -> Array:
        """The network's inputs, from what ``read`` gave."""
        return (reading - self.ranges.centre) / self.ranges.spread

    def action(self, xp: Any, logits: Array) -> Array:
        """The choice with the highest logit, or a flat array of numbers."""
        if self.actions.choices:
            return xp.argmax(logits, axis=-1) + self.actions.first
        ranges = self.ranges
        return xp.clip(ranges.middle + ranges.unit * logits, ranges.low, ranges.high)

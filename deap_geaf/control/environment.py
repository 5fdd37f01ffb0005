"""What every environment answers, and what it is asked."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from deap_geaf.control.circuit import Array
from deap_geaf.control.interface import Interface, Ranges, Space
from deap_geaf.control.players import Players
from deap_geaf.errors import InputError

MAX_NEURONS = 2**13
# Environments spell "no bound" as infinity, or as the largest float.
_NO_BOUND = 1e30


class Episodes(NamedTuple):
    """Some networks, each of which is to play an episode from each seed."""

    players: Players
    seeds: np.ndarray
    interface: Interface


class Played(NamedTuple):
    """Arrays of (networks, seeds), the last three with a further axis for the input neurons."""

    #: NaN where a network's outputs were not finite.
    returns: Array
    steps: Array
    #: The extremes of what was observed, and the observation at the end.
    lowest: Array
    highest: Array
    last: Array

    @staticmethod
    def joined(parts: Iterable[Played], axis: int) -> Played:
        return Played(*(np.concatenate(column, axis) for column in zip(*parts, strict=True)))


class Film(NamedTuple):
    """One episode."""

    observations: np.ndarray
    rewards: np.ndarray
    #: Pictures at even intervals, if the environment can draw itself.
    frames: Sequence[np.ndarray] = ()


class Effort(NamedTuple):
    """Numbers of episodes that suit an environment's speed."""

    #: For each network in each generation.
    training: int
    #: For the choice of the champion, and again for the reported return.
    judging: int
    #: In one piece of work for a core.
    part: int


class Environment(Protocol):
    """A simulator with settled parameters."""

    #: Its id or its class's name, which its variants share.
    name: str
    parameters: dict[str, Any]
    #: Its spaces and the bounds of its actions. Observations are not scaled yet.
    interface: Interface
    #: The mean return at which it counts as solved, if it states one.
    threshold: float | None
    effort: Effort

    def play(self, episodes: Episodes) -> Played:
        """Run them all. An episode depends on nothing but its network and its seed."""

    @staticmethod
    def play_all(work: Sequence[tuple[Environment, Episodes]], jobs: int) -> Iterable[Played]:
        """Play in environments of this kind, on several cores, in the way that speeds them up."""

    def film(self, act: Callable[[Any], Any], seed: int, frames: int) -> Film:
        """One episode under a controller, with at most so many pictures."""


def interface_of(name: str, observations: Any, actions: Any) -> Interface:
    """From the spaces of Gymnasium or of gymnax, which have the same attributes."""
    seen, done = _space(name, "observation", observations), _space(name, "action", actions)
    low, high = np.full((2, done.neurons), [[-np.inf], [np.inf]], np.float32)
    if not done.choices:
        if np.dtype(actions.dtype).kind != "f":
            raise InputError(f"{name} has a Box of {np.dtype(actions.dtype)} actions; use Discrete")
        low, high = _bound(actions.low, done.shape, 1), _bound(actions.high, done.shape, -1)
    bounded = np.maximum(abs(low), abs(high)) < _NO_BOUND
    first, last = np.where(bounded, low, -1), np.where(bounded, high, 1)
    middle = np.clip((first + last) / 2, low, high)
    unscaled = np.zeros(seen.neurons, np.float32), np.ones(seen.neurons, np.float32)
    return Interface(name, seen, done, Ranges(*unscaled, middle, (last - first) / 2, low, high))


def _space(name: str, role: str, space: Any) -> Space:
    kinds = {kind.__name__ for kind in type(space).__mro__}
    if "Discrete" in kinds:
        found = Space((), int(space.n), int(getattr(space, "start", 0)))
    elif "Box" in kinds:
        found = Space(tuple(map(int, np.atleast_1d(space.shape))))
    else:
        remedy = ", which Gymnasium's FlattenObservation makes" if role == "observation" else ""
        kind = type(space).__name__
        raise InputError(f"{name}'s {role} space is a {kind}; it must be Discrete or a Box{remedy}")
    if not 1 <= found.neurons <= MAX_NEURONS:
        raise InputError(
            f"{name}'s {role} space needs {found.neurons:,} neurons; the limit is {MAX_NEURONS:,}"
        )
    return found


def _bound(bound: Any, shape: tuple[int, ...], inwards: int) -> np.ndarray:
    """Flat, and rounded inwards to float32, so that an action at a bound is inside its space."""
    exact = np.broadcast_to(np.asarray(bound, float), shape).ravel()
    with np.errstate(over="ignore"):
        rounded = exact.astype(np.float32)
    is_outside = inwards * rounded < inwards * exact
    return np.where(is_outside, np.nextafter(rounded, np.float32(inwards * np.inf)), rounded)

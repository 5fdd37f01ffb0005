"""Batches of networks play the episodes of their tasks, on all cores or on a cluster."""

from collections.abc import Iterator, Sequence

import numpy as np

from deap_geaf.algorithms.batching import Spread
from deap_geaf.behaviors.network.protocol import Batch
from deap_geaf.control.environment import Environment, Episodes, Played
from deap_geaf.control.interface import Interface

#: A task's place, and some of its episodes.
Work = tuple[int, Episodes]


class Arena:
    """The environments of some tasks. A cluster is sent this once, and then only networks."""

    def __init__(self, environments: Sequence[Environment], jobs: int) -> None:
        self.environments, self._jobs = environments, jobs

    def __call__(self, work: Work) -> Played:
        task, episodes = work
        return self.environments[task].play(episodes)

    def play(
        self,
        networks: Batch,
        interfaces: Sequence[Interface],
        seeds: Sequence[np.ndarray],
        spread: Spread | None = None,
    ) -> list[Played]:
        """For each task, every network's episode from each of the task's seeds."""
        grids = [
            [*self._pieces(networks, task, interface, own)]
            for task, (interface, own) in enumerate(zip(interfaces, seeds, strict=True))
        ]
        work = [(task, piece) for task, grid in enumerate(grids) for row in grid for piece in row]
        results = iter(spread(self, work) if spread else self._play_here(work))
        return [
            Played.joined(
                [Played.joined([next(results) for _ in row], axis=1) for row in grid], axis=0
            )
            for grid in grids
        ]

    def _pieces(
        self, networks: Batch, task: int, interface: Interface, seeds: np.ndarray
    ) -> Iterator[list[Episodes]]:
        """Rows of networks, in columns of seeds. Their sizes do not depend on the cores."""
        part = self.environments[task].effort.part
        height = max(part // len(seeds), 1)
        for first in range(0, len(networks), height):
            players = networks.players(slice(first, first + height), task, interface)
            yield [
                Episodes(players, own, interface)
                for own in np.split(seeds, range(part, len(seeds), part))
            ]

    def _play_here(self, work: Sequence[Work]) -> Iterator[Played]:
        """Each kind of environment uses the cores in its own way."""
        pairs = [(self.environments[task], episodes) for task, episodes in work]
        results = {
            kind: iter(kind.play_all([pair for pair in pairs if type(pair[0]) is kind], self._jobs))
            for kind in {type(environment) for environment in self.environments}
        }
        return (next(results[type(environment)]) for environment, _ in pairs)

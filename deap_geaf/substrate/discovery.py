"""The ways to find a sheet's neurons in a CPPN's pattern."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deap_geaf.cppn import Programs
from deap_geaf.substrate import emr, quadtree
from deap_geaf.substrate.pattern import Topology


class Site(NamedTuple):
    """Where a sheet is to be found."""

    #: The CPPN's output that has its pattern.
    output: int
    z: float
    #: The neurons of the nearest fixed sheets before it and after it.
    before: np.ndarray
    after: np.ndarray


class Found(NamedTuple):
    """A sheet for each genome."""

    #: (genomes, room, 3), of which the first ``counts`` are neurons, and the rest is not set.
    positions: np.ndarray
    counts: np.ndarray
    #: Whether a bound cut it short.
    cut: np.ndarray
    #: Where finding neurons also chooses links: (genomes, before + room, room + after).
    links: np.ndarray | None = None


@dataclass(frozen=True)
class Discovery:
    """A way to place neurons, with its settings, which ``Substrate`` describes."""

    name: str
    depth: int
    room: int
    topology: Topology
    variance_threshold: float
    band_threshold: float
    initial_depth: int
    iterations: int

    def __call__(self, programs: Programs, site: Site) -> Found:
        count = programs.genomes
        positions = np.empty((count, self.room, 3))  # most genomes use little of their room
        blank = Found(positions, np.zeros(count, np.int64), np.zeros(count, bool))
        return _WAYS[self.name](self, programs, site, blank)

    @property
    def most(self) -> int:
        """The most neurons that it places."""
        cells = 4 ** (self.depth + 1) if self.name == "grid" else 4 ** (self.depth + 2) // 3 - 1
        return min(self.room, cells)

    def padded(self, counts: np.ndarray) -> np.ndarray:
        """8, 32, 128 and so on: few sizes keep the evaluator's compilations few."""
        if self.name == "grid":
            return counts
        sizes = 8 * 4 ** np.ceil(np.log2(np.maximum(counts, 8) / 8) / 2).astype(int)
        return np.minimum(sizes, self.room)


def _by_variance(how: Discovery, programs: Programs, site: Site, found: Found) -> Found:
    source, threshold = tuple(site.before[0]), how.variance_threshold
    emr.discover(programs, site.output, source, site.z, how.depth, threshold, *found[:3])
    return found


def _by_bands(how: Discovery, programs: Programs, site: Site, found: Found) -> Found:
    shape = programs.genomes, len(site.before) + how.room, how.room + len(site.after)
    found = found._replace(links=np.zeros(shape, bool))
    rules = quadtree.Rules(
        how.depth,
        how.initial_depth,
        how.iterations if any(how.topology) else 0,
        how.variance_threshold,
        how.band_threshold,
        how.topology,
        site.z,
    )
    found.positions[..., 2] = site.z
    quadtree.discover(programs, site.output, site.before, site.after, rules, *found)
    return found


def _every_cell(how: Discovery, programs: Programs, site: Site, found: Found) -> Found:
    side = 2 ** (how.depth + 1)
    centres = (np.arange(side) + 0.5) * 2 / side - 1
    found.positions[:, : side**2, :2] = np.stack(np.meshgrid(centres, centres), -1).reshape(-1, 2)
    found.positions[..., 2], found.counts[:] = site.z, side**2
    return found


_WAYS: Mapping[str, Callable[[Discovery, Programs, Site, Found], Found]] = {
    "emr": _by_variance,
    "quadtree": _by_bands,
    "grid": _every_cell,
}

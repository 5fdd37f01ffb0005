"""Where a substrate's inputs and outputs are, and how its hidden neurons are found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deap_geaf.errors import InputError, check_choice, check_range

#: A CPPN is asked about a link as (x1, y1, x2, y2, 1).
CPPN_INPUTS = 5
MAX_DEPTH = 12

#: Each way to place neurons, with its default depth.
DISCOVERIES = {"emr": 4, "quadtree": 3, "grid": 1}

#: Whether links between hidden neurons may go up, down, along a row, and back to their source.
Topology = tuple[bool, bool, bool, bool]
TOPOLOGIES: dict[str, Topology] = {
    "feedforward": (False, False, False, False),
    "hidden_only": (True, False, False, False),
    "with_backward": (True, True, False, False),
    "with_lateral": (True, False, True, False),
    "with_self": (True, False, False, True),
    "full_recurrent": (True, True, True, True),
}

Point = tuple[float, float]
Points = Sequence[Point]


@dataclass(frozen=True, init=False)
class Substrate:
    """The square from -1 to 1, in whose cells hidden neurons stand.

    Level ``d`` has 2^(d+1) cells a side.

    Args:
        inputs: Coordinates, or how many to spread along y = 0.
        outputs: Coordinates, or how many to spread along y = 1.
        discovery: ``emr`` is the neuromodulation paper's variance mask, ``quadtree`` classic
            ES-HyperNEAT, and ``grid`` all the cells of the last level.
        depth: The last level; by default as in ``DISCOVERIES``.
        topology: One of ``TOPOLOGIES``. By default ``feedforward``, but ``hidden_only`` for a
            quadtree, whose iterations link hidden neurons.
        max_hidden: The most hidden neurons, coarse cells first. By default 512, or 64 with links
            between them.
        variance_threshold: A cell divides where the weight pattern varies more than this.
        band_threshold: Quadtree: how far a cell must stand out from its neighbours on both sides.
        initial_depth: Quadtree: the level down to which every cell divides.
        iterations: Quadtree: rounds in which hidden neurons look for further ones.
    """

    inputs: Points
    outputs: Points
    discovery: str
    depth: int
    topology: str
    max_hidden: int
    variance_threshold: float
    band_threshold: float
    initial_depth: int
    iterations: int

    def __init__(
        self,
        inputs: Points | int = 2,
        outputs: Points | int = 1,
        *,
        discovery: str = "emr",
        depth: int | None = None,
        topology: str | None = None,
        max_hidden: int | None = None,
        variance_threshold: float = 0.03,
        band_threshold: float = 0.3,
        initial_depth: int = 1,
        iterations: int = 1,
    ) -> None:
        check_choice("discovery", discovery, DISCOVERIES)
        depth = DISCOVERIES[discovery] if depth is None else depth
        check_range("depth", depth, 0, MAX_DEPTH)
        topology = topology or ("hidden_only" if discovery == "quadtree" else "feedforward")
        check_choice("topology", topology, TOPOLOGIES)
        linked = topology != "feedforward" or discovery == "quadtree"
        if max_hidden is None:
            max_hidden = 64 if linked else 512
        check_range("max_hidden", max_hidden, 4, 512 if linked else 8192)
        if discovery == "grid" and 4 ** (depth + 1) > max_hidden:
            raise InputError(
                f"a grid of depth {depth} has {4 ** (depth + 1)} neurons, but max_hidden is "
                f"{max_hidden}"
            )
        vars(self).update(  # a frozen class refuses assignments
            inputs=_points(inputs, 0.0), outputs=_points(outputs, 1.0), discovery=discovery,
            depth=depth, topology=topology, max_hidden=max_hidden,
            variance_threshold=variance_threshold, band_threshold=band_threshold,
            initial_depth=initial_depth, iterations=iterations,
        )  # fmt: skip

    @property
    def recurrent(self) -> bool:
        """Whether hidden neurons may be linked to each other."""
        return self.topology != "feedforward"


def _points(points: Points | int, height: float) -> Points:
    if isinstance(points, int):
        check_range("the number of inputs or outputs", points, 1)
        xs = np.linspace(-1, 1, points).tolist() if points > 1 else [0.0]
        return tuple((x, height) for x in xs)
    array = np.array(points, float)
    if array.ndim != 2 or array.shape[1] != 2 or not np.isfinite(array).all():
        raise InputError(f"expected finite (x, y) pairs, not an array of shape {array.shape}")
    return tuple((x, y) for x, y in array.tolist())

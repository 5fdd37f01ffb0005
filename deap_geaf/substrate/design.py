"""A substrate: its sheets, the links allowed between them, and what its CPPN is asked."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any, Literal

import numpy as np

from deap_geaf.errors import InputError, check_choice, check_range
from deap_geaf.substrate.discovery import Discovery, Site
from deap_geaf.substrate.pattern import FEATURES, Topology
from deap_geaf.substrate.sheets import DISCOVERED, Points, SheetLike, sheet_of

MAX_DEPTH = 12
MAX_SHEETS = 16
#: The weights of one network, at four bytes each.
MAX_LINKS = 2**26

#: Each way to place neurons, with its default depth.
DISCOVERIES = {"emr": 4, "quadtree": 2, "grid": 1}

TOPOLOGIES: dict[str, Topology] = {
    "feedforward": (False, False, False, False),
    "hidden_only": (True, False, False, False),
    "with_backward": (True, True, False, False),
    "with_lateral": (True, False, True, False),
    "with_self": (True, False, False, True),
    "full_recurrent": (True, True, True, True),
}

CPPN_INPUTS = {
    "source": ("x1", "y1", "z1"),
    "target": ("x2", "y2", "z2"),
    "difference": ("dx", "dy", "dz"),
    "distance": ("d",),
}

#: The numbers of two sheets: 0 is the inputs, then come the hidden ones, and last the outputs.
Pair = tuple[int, int]


class Substrate:
    """Sheets of neurons, and the links that a CPPN may draw between them.

    A sheet is a number of neurons to spread in a row, their (x, y) or (x, y, z), or a ``Grid``. The
    rows stand from y = 0 for the inputs to y = 1 for the outputs. If any sheet has a z, those
    without one stand from z = -1 to z = 1.

    A hidden sheet may also be ``"discovered"``: its neurons then stand in cells of the square from
    -1 to 1, of which level ``d`` has 2^(d+1) a side.

    Args:
        inputs: A sheet.
        outputs: A sheet.
        hidden: The sheets between them, in the order in which they are computed.
        links: ``next`` joins each sheet to the one after it, and ``all`` to every later one. Or
            give pairs of sheets, where 0 is the inputs and -1 the outputs.
        topology: The links within each hidden sheet, as one of ``TOPOLOGIES``. By default
            ``feedforward``, but ``hidden_only`` for a quadtree, whose iterations link its neurons.
        cppn_inputs: What the CPPN is told of a link, besides a constant 1: any of ``source``,
            ``target``, ``difference`` and ``distance``.
        expression: ``threshold``: a link exists where the size of the CPPN's weight is over
            ``link_threshold``. ``output``: a further output of the CPPN must also be positive.
        link_threshold: See ``expression``.
        locality: Axes, such as ``"x"`` or ``"xy"``, along which new CPPNs express only short links.
        discovery: ``emr`` is the neuromodulation paper's variance mask, ``quadtree`` classic
            ES-HyperNEAT, and ``grid`` all the cells of the last level.
        depth: The last level; by default as in ``DISCOVERIES``.
        max_hidden: The most neurons of a discovered sheet, coarse cells first. By default 512, or
            64 with links between them.
        variance_threshold: A cell divides where the weight pattern varies more than this.
        band_threshold: Quadtree: how far a cell must stand out from its neighbours on both sides.
        initial_depth: Quadtree: the level down to which every cell divides.
        iterations: Quadtree: rounds in which hidden neurons look for further ones.

    Example:
        >>> Substrate(inputs=4, hidden=[8], outputs=2).most_links
        48
    """

    def __init__(
        self,
        inputs: SheetLike = 2,
        outputs: SheetLike = 1,
        *,
        hidden: Sequence[SheetLike] = (DISCOVERED,),
        links: Literal["next", "all"] | Sequence[Pair] = "next",
        topology: str | None = None,
        cppn_inputs: Sequence[str] = ("source", "target"),
        expression: Literal["threshold", "output"] = "threshold",
        link_threshold: float = 0.0,
        locality: str = "",
        discovery: str = "emr",
        depth: int | None = None,
        max_hidden: int | None = None,
        variance_threshold: float = 0.03,
        band_threshold: float = 0.3,
        initial_depth: int = 1,
        iterations: int = 1,
    ) -> None:
        #: What rebuilds it, as ``Substrate(**substrate.arguments)``.
        self.arguments = {name: value for name, value in locals().items() if name != "self"}
        check_choice("discovery", discovery, DISCOVERIES)
        self.discovery, self.depth = discovery, DISCOVERIES[discovery] if depth is None else depth
        self.topology = topology or ("hidden_only" if discovery == "quadtree" else "feedforward")
        check_choice("topology", self.topology, TOPOLOGIES)
        self.variance_threshold, self.band_threshold = variance_threshold, band_threshold
        self.initial_depth, self.iterations = initial_depth, iterations
        linked = self.recurrent or discovery == "quadtree"
        self.max_hidden = (64 if linked else 512) if max_hidden is None else max_hidden
        check_range("max_hidden", self.max_hidden, 4, 512 if linked else 8192)
        self.discover = Discovery(
            discovery, self.depth, self.max_hidden, TOPOLOGIES[self.topology],
            float(variance_threshold), float(band_threshold), initial_depth, iterations,
        )  # fmt: skip

        self._lay_out(inputs, hidden, outputs)
        #: The sheets that links may join, the source first.
        self.pairs = _pairs(links, len(self.sheets), self.recurrent)
        #: The names of the CPPN's inputs.
        self.features = _features(cppn_inputs, self.dimensions)
        self.expression, self.link_threshold, self.locality = expression, link_threshold, locality
        self._check_discovery()
        self._check_links()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Substrate) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        return f"Substrate({', '.join(f'{k}={v!r}' for k, v in self.arguments.items())})"

    @property
    def inputs(self) -> Points:
        """The coordinates of the input neurons."""
        return self._coordinates(0)

    @property
    def outputs(self) -> Points:
        """The coordinates of the output neurons."""
        return self._coordinates(-1)

    @property
    def recurrent(self) -> bool:
        """Whether the neurons of a hidden sheet may be linked to each other."""
        return self.topology != "feedforward"

    @cached_property
    def discovered(self) -> list[int]:
        """The numbers of the sheets that are discovered."""
        return [n for n, sheet in enumerate(self.sheets) if sheet.points is None]

    @cached_property
    def most_neurons(self) -> list[int]:
        """For each sheet."""
        return [self.discover.most if s.points is None else len(s.points) for s in self.sheets]

    @property
    def most_links(self) -> int:
        """The links between all pairs of its sheets, if each were as large as it can be."""
        sizes = self.most_neurons
        return sum(sizes[source] * sizes[target] for source, target in self.pairs)

    @cached_property
    def patterns(self) -> Mapping[Pair, int]:
        """Which of the CPPN's weight patterns each pair of sheets has.

        Each has its own, but a discovered sheet is found in one pattern, which all its links share.
        """
        numbers: dict[Hashable, int] = {}
        owners = {
            pair: next((n for n in pair[::-1] if n in self.discovered), pair) for pair in self.pairs
        }
        return {pair: numbers.setdefault(owner, len(numbers)) for pair, owner in owners.items()}

    def weights_held(self, sizes: Sequence[int]) -> int:
        """The numbers in a network's matrices. A sheet reads all from its first source on."""
        held = sum(sizes[source] ** 2 for source, target in self.pairs if source == target)
        for target in range(1, len(sizes)):
            first = min(source for source, other in self.pairs if other == target)
            held += sum(sizes[first:target]) * sizes[target]
        return held

    def neighbours(self, sheet: int) -> Pair:
        """The nearest sheets before it and after it that are not discovered."""
        fixed = [n for n in range(len(self.sheets)) if n not in self.discovered]
        return max(n for n in fixed if n < sheet), min(n for n in fixed if n > sheet)

    def site(self, sheet: int, output: int) -> Site:
        """Where a discovered sheet is to be found, if its pattern is this output."""
        before, after = (self.fixed_points(n) for n in self.neighbours(sheet))
        return Site(output, float(self.sheets[sheet].z), before, after)

    def fixed_points(self, sheet: int) -> np.ndarray:
        """(neurons, 3) of a sheet that is not discovered."""
        points = self.sheets[sheet].points
        assert points is not None
        return points

    def _coordinates(self, sheet: int) -> Points:
        return tuple(map(tuple, self.fixed_points(sheet)[:, : self.dimensions].tolist()))

    def _lay_out(self, inputs: SheetLike, hidden: Sequence[SheetLike], outputs: SheetLike) -> None:
        if not isinstance(hidden, list | tuple):
            raise InputError(f"hidden is a list of sheets, such as [8, 4] or [], not {hidden!r}")
        check_range("the number of hidden sheets", len(hidden), 0, MAX_SHEETS)
        given = [inputs, *hidden, outputs]
        heights = np.linspace(0, 1, len(given)).tolist()
        self.sheets = [sheet_of(one, y, 0.0) for one, y in zip(given, heights, strict=True)]
        self.dimensions = 3 if any(sheet.is_spatial for sheet in self.sheets) else 2
        if self.dimensions == 3:
            self.sheets = [
                sheet_of(one, y, 2 * y - 1) for one, y in zip(given, heights, strict=True)
            ]
        if self.sheets[0].points is None or self.sheets[-1].points is None:
            raise InputError("only hidden sheets can be discovered")
        if self.recurrent and not hidden:
            raise InputError(f"the topology {self.topology} needs a hidden sheet")

    def _check_discovery(self) -> None:
        check_range("depth", self.depth, 0, MAX_DEPTH)
        cells = 4 ** (self.depth + 1)
        if self.discovery == "grid" and cells > self.max_hidden:
            raise InputError(
                f"a grid of depth {self.depth} has {cells} neurons, but max_hidden is "
                f"{self.max_hidden}"
            )
        if not self.discovered and (given := discovery_settings(self.arguments)):
            raise InputError(f"{' and '.join(given)}: only for a sheet that is {DISCOVERED}")

    def _check_links(self) -> None:
        check_choice("expression", self.expression, ("threshold", "output"))
        check_range("link_threshold", self.link_threshold, 0)
        for axis in self.locality:
            check_choice("axis of locality", axis, list("xyz"[: self.dimensions]))
            if not ({f"{axis}1", f"{axis}2"} <= {*self.features} or f"d{axis}" in self.features):
                raise InputError("locality needs the source and the target, or their difference")
        if self.locality and self.expression != "output":
            raise InputError('locality needs expression="output"')
        if (links := self.weights_held(self.most_neurons)) > MAX_LINKS:
            raise InputError(
                f"sheets of {', '.join(f'{n:,}' for n in self.most_neurons)} neurons have up to "
                f"{links:,} links, which is more than the limit of {MAX_LINKS:,}"
            )


def discovery_settings(arguments: Mapping[str, Any]) -> list[str]:
    """Those of a substrate's arguments that set how neurons are discovered."""
    defaults = Substrate.__init__.__kwdefaults__ or {}
    names = [*defaults][[*defaults].index("discovery") :]
    return [name for name in names if arguments.get(name, defaults[name]) != defaults[name]]


def has_variance_mask(arguments: Mapping[str, Any]) -> bool:
    """Whether a substrate of these arguments has a sheet that ``emr`` discovers."""
    hidden = arguments.get("hidden", [DISCOVERED])
    is_discovered = isinstance(hidden, list | tuple) and any(isinstance(one, str) for one in hidden)
    return is_discovered and arguments.get("discovery", "emr") == "emr"


def _pairs(links: str | Sequence[Pair], count: int, recurrent: bool) -> list[Pair]:
    if isinstance(links, str):
        check_choice("links", links, ("next", "all"))
        links = [*pairwise(range(count))] if links == "next" else [*combinations(range(count), 2)]
    given = np.array(links, object)
    if given.shape[1:] != (2,) or not all(n in range(-count, count) for n in given.flat):
        raise InputError(f"links are pairs of sheets from 0 to {count - 1}, not {links}")
    pairs = {(int(source) % count, int(target) % count) for source, target in links}
    if any(source >= target for source, target in pairs):
        raise InputError("a link leads to a later sheet; for links within one, see topology")
    sources, targets = map(set, zip(*pairs, strict=True))
    if lonely := ({*range(count - 1)} - sources) | ({*range(1, count)} - targets):
        raise InputError(f"sheet {min(lonely)} is on no path from the inputs to the outputs")
    if recurrent:
        pairs |= {(sheet, sheet) for sheet in range(1, count - 1)}
    return sorted(pairs, key=lambda pair: (pair[1], pair[0]))


def _features(groups: Sequence[str], dimensions: int) -> tuple[str, ...]:
    groups = [groups] if isinstance(groups, str) else groups
    check_range("the number of cppn_inputs", len(groups), 1)
    for group in groups:
        check_choice("CPPN input", group, CPPN_INPUTS)
    chosen = {name for group in groups for name in CPPN_INPUTS[group][:dimensions]}
    return (*(name for name in FEATURES if name in chosen), "1")

"""What every validation answers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from deap_geaf.activations.problem import Replicates
from deap_geaf.activations.space import Network

#: A race's cheap rung takes this share of a full evaluation.
RUNG_EFFORT = 0.25


class Assessment(NamedTuple):
    """A score (NaN if training failed), and the optimiser steps that it took."""

    score: float
    steps: int
    #: Each row's or fold's share of the score, by which a lead is told from noise.
    shares: np.ndarray | None = None
    #: Why a network that trained has no score.
    failure: str | None = None
    #: Its errors in a few numbers, by which networks that err alike are told from others.
    sketch: list[float] | None = None


class Validation(Protocol):
    """Scores networks on rows that they did not train on. It is made of data, trainer and seed."""

    @property
    def replicates(self) -> Replicates:
        """The trainings of one assessment, which all networks share."""

    @property
    def sign(self) -> float:
        """1 where a higher score is better, and else -1."""

    @property
    def test_rows(self) -> Sequence[int] | np.ndarray:
        """Where the delivered model is the very one that was scored, the rows that selected it."""

    def assess(self, network: Network, members: int = 1) -> Assessment:
        """Score the network as an ensemble of ``members``, as far as the replicates allow."""

    def rungs(self) -> Sequence[Validation]:
        """Cheaper ones, which offspring pass first in a race."""

    def fresh(self) -> Validation:
        """One with other seeds, for the finalists."""


def stream(seed: int, purpose: str) -> np.random.Generator:
    """A random stream of its own for each stage of a search."""
    return np.random.default_rng([seed, *purpose.encode()])

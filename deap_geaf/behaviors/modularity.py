"""How far a network falls into groups of neurons with few links between them."""

import numpy as np

from deap_geaf.jit import kernel


def modularity(ends: np.ndarray) -> float:
    """Newman's Q, of links that are given as rows of two neurons. Their directions do not count.

    It is the share of links within groups, less what chance would give: 0 for one whole, and 0.5
    for two equal halves that never meet. The groups are found by the Louvain method, which may
    fall a little short of the best Q.
    """
    return _louvain(np.array(ends, np.int64, order="C")) if len(ends) else 0.0


@kernel()
def _regroup(ends: np.ndarray) -> np.ndarray:
    """Move each neuron to the neighbours' group that gains most, until none moves."""
    owners = ends.ravel()
    degrees = np.bincount(owners)
    firsts, by_owner = np.cumsum(degrees) - degrees, np.argsort(owners, kind="mergesort")
    neighbours = owners[by_owner ^ 1]  # the other end of each link
    groups, totals, shared = np.arange(len(degrees)), degrees.copy(), np.zeros_like(degrees)
    has_moved = True
    while has_moved:
        has_moved = False
        for neuron, degree in enumerate(degrees):
            near, old = neighbours[firsts[neuron] : firsts[neuron] + degree], groups[neuron]
            for other in near:
                if other != neuron:
                    shared[groups[other]] += 1
            totals[old] -= degree
            best, most = old, shared[old] * len(owners) - totals[old] * degree
            for other in near:
                gain = shared[groups[other]] * len(owners) - totals[groups[other]] * degree
                if gain > most:
                    best, most = groups[other], gain
            for other in near:
                shared[groups[other]] = 0
            groups[neuron], has_moved = best, has_moved or best != old
            totals[best] += degree
    return groups


@kernel()
def _louvain(ends: np.ndarray) -> float:
    while True:  # each group then stands for one neuron, and the groups are grouped
        merged = _regroup(ends)[ends.ravel()].reshape(ends.shape)
        if (merged == ends).all():
            shares = np.bincount(ends.ravel()) / ends.size
            return (ends[:, 0] == ends[:, 1]).mean() - (shares**2).sum()
        ends = merged

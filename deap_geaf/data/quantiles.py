"""The knots of the broken line that takes a column's values to their quantiles."""

import numpy as np

SEGMENTS = 12

# In spreads of the column. A steeper line would magnify float32's rounding.
_NARROWEST = 0.005


def knots_of(values: np.ndarray) -> list[float]:
    """Rising values that part a column's training rows into ``SEGMENTS`` equal shares.

    The rows of one value are spread halfway to its neighbours, so no two knots coincide.
    """
    different, counts = np.unique(values, return_counts=True)
    edges = np.r_[different[0], (different[1:] + different[:-1].astype(float)) / 2, different[-1]]
    shares = np.r_[0, counts.cumsum()] / counts.sum()
    knots = np.interp(np.linspace(0, 1, SEGMENTS + 1), shares, edges)
    # Far from zero, float32 needs a wider gap.
    gaps = np.maximum(_NARROWEST, 1e-6 * abs(knots)).cumsum()
    return (np.maximum.accumulate(knots - gaps) + gaps).astype(np.float32).tolist()

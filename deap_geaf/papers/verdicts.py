"""How a report says whether our figure is the paper's."""

from collections.abc import Sequence

from deap_geaf.studies import statistics

INCONCLUSIVE = "inconclusive"

_SIGNIFICANT = 0.05
#: An interval of a rate that is wider than this would agree with nearly any paper.
_WIDEST = 0.5


def verdict(agrees: bool) -> str:
    return "yes" if agrees else "**no**"


def rate_verdict(solved: Sequence[bool], their_rate: float, their_runs: int) -> str:
    """A test that finds no difference may only lack the seeds to find one."""
    theirs = [run < round(their_rate * their_runs) for run in range(their_runs)]
    if statistics.fisher(solved, theirs) < _SIGNIFICANT:
        return verdict(False)
    ours = statistics.rate(solved)
    return INCONCLUSIVE if ours.high - ours.low > _WIDEST else verdict(True)

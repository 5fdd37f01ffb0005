"""A whole generation at once: the batched ``map``, and an evaluator that scores each thing once."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any
from uuid import uuid4

from deap import base

from deap_geaf.algorithms.content import NoContent, spell
from deap_geaf.errors import check_range
from deap_geaf.fitness import Details, Scored, finite_or_worst, worst

#: Like the built-in ``map`` over one sequence, but free to use other threads or machines.
Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

_HIT, _MISS = {"scored": 0, "cache_hits": 1}, {"scored": 1, "cache_hits": 0}


def registered(function: Any) -> Any:
    """What a toolbox's alias stands for, unless it binds arguments."""
    bare = isinstance(function, partial) and not function.args and not function.keywords
    return function.func if bare else function


def batched_map(function: Any, items: Iterable[Any], spread: Spread | None = None) -> list[Any]:
    """A ``toolbox.map`` that hands all items to ``function.batch``, where there is one.

    ``spread``, such as a pool's ``map``, then runs the costly part of the batch.
    """
    if batch := getattr(registered(function), "batch", None):
        return batch(list(items), spread)
    return list((spread or map)(function, list(items)))


def thread_count(jobs: int | None) -> int:
    """``jobs``, or as in scikit-learn: -1 is all cores, and -2 all but one. None is all, too."""
    if jobs is None or jobs < 0:
        from joblib import cpu_count

        return max(cpu_count() + 1 + (jobs or -1), 1)
    check_range("jobs", jobs, 1)
    return jobs


def map_in_threads(function: Callable[[Any], Any], items: Sequence[Any], jobs: int) -> list[Any]:
    """``map``, for functions that release the GIL."""
    if jobs == 1 or len(items) < 2:
        return [function(item) for item in items]
    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(function, items))


class _Cache(OrderedDict[str, tuple[tuple[float, ...], Details | None]]):
    """Values and details in plain tuples, which Python's cycle collector soon stops visiting."""

    def hit(self, key: str) -> Scored:
        values, details = self[key]
        return Scored(values, _HIT, details)

    def __reduce__(self) -> Any:
        return type(self), ()  # workers get the evaluator without its past


class CachedEvaluator:
    """A DEAP ``evaluate`` that scores each distinct phenotype once.

    Each result counts itself as ``scored``, with the counts of ``score``, or among ``cache_hits``.

    Args:
        decode: From an individual to its phenotype, or None if it has none. Its content is
            its key, so it must hold all that the score depends on.
        score: From a phenotype to fitness values, or to a ``Scored``.
        weights: The fitness weights, which tell what the worst values are.
        jobs: Threads for a batch; None for all cores. They help if ``score`` releases the GIL.
        cache_size: The most phenotypes remembered.

    Example:
        >>> evaluate = CachedEvaluator(decode=sorted, score=sum)
        >>> [one.counts["cache_hits"] for one in evaluate.batch([[1, 2], [2, 1]])]
        [0, 1]
    """

    def __init__(
        self,
        decode: Callable[[Any], Any],
        score: Callable[[Any], Iterable[float] | float],
        weights: Sequence[float] = (1.0,),
        *,
        jobs: int | None = 1,
        cache_size: int = 50_000,
    ) -> None:
        self.decode, self.score, self.weights = decode, score, tuple(weights)
        self.jobs, self.cache_size = thread_count(jobs), cache_size
        self._cache = _Cache()

    def __call__(self, individual: Any) -> Scored:
        return self.batch([individual])[0]

    def batch(self, individuals: Sequence[Any], spread: Spread | None = None) -> list[Scored]:
        """The fitness values of many individuals."""
        phenotypes = [self.decode(individual) for individual in individuals]
        keys = [None if phenotype is None else self.key(phenotype) for phenotype in phenotypes]
        cache = self._cache
        new = {k: p for k, p in zip(keys, phenotypes, strict=True) if k and k not in cache}
        new = dict(sorted(new.items(), key=lambda item: -self.cost(item[1])))
        spread = spread or partial(map_in_threads, jobs=self.jobs)
        fresh: dict[str | None, Scored] = {}
        for key, result in zip(new, spread(self.score, list(new.values())), strict=True):
            scored = finite_or_worst(result, self.weights)
            counts = {**scored.counts, **_MISS} if scored.counts else _MISS
            fresh[key] = Scored(scored, counts, scored.details)
            cache[key] = scored.values, scored.details or None
        failed = Scored(worst(self.weights))
        # Only the first individual with a new phenotype counts its work.
        results = [fresh.pop(k) if k in fresh else cache.hit(k) if k else failed for k in keys]
        for key in filter(None, keys):
            cache.move_to_end(key)
        while len(cache) > self.cache_size:
            cache.popitem(last=False)
        return results

    def key(self, phenotype: Any) -> str:
        """Its content as text."""
        try:
            return spell(phenotype)
        except NoContent, RecursionError:
            return uuid4().hex  # nothing shows that it equals another, so it is scored each time

    def cost(self, phenotype: Any) -> float:
        """Override this to start the slowest first, so that no core waits for one at the end."""
        return 0

    def describe(self, population: Sequence[Any]) -> dict[str, float]:
        """The share of distinct phenotypes."""
        distinct = {self.key(p) for p in map(self.decode, population) if p is not None}
        return {"diversity": len(distinct) / len(population)}

    def portray(self, individual: Any) -> Mapping[str, object]:
        """What MLflow's tables show of an individual."""
        return {"phenotype": self.decode(individual)}

    def dump_state(self) -> dict[str, Any]:
        """The cache, for a checkpoint."""
        return {"cache": [(key, *known) for key, known in self._cache.items()]}

    def load_state(self, state: dict[str, Any]) -> None:
        """Take back what ``dump_state`` returned."""
        self._cache = _Cache((key, (tuple(v), details)) for key, v, details in state["cache"])

    def register(self, toolbox: base.Toolbox) -> None:
        """Make this the toolbox's ``evaluate``, batched, described and checkpointed."""
        toolbox.register("evaluate", self)
        toolbox.register("map", batched_map)
        for name in ("describe", "dump_state", "load_state"):
            toolbox.register(name, getattr(self, name))

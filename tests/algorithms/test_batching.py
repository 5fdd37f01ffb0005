import json
import math
import multiprocessing
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter

import numpy as np
import pandas as pd
import pytest
from deap import algorithms, base

from deap_geaf.algorithms import CachedEvaluator, Scored, batched_map, eaElitist
from deap_geaf.algorithms.batching import thread_count
from tests.algorithms.onemax import count_ones, make


def totals(results):
    return sum((Counter(result.counts) for result in results), Counter())


def test_each_phenotype_is_scored_once_and_the_cache_is_bounded():
    calls = []

    def score(phenotype):
        calls.append(phenotype)
        return Scored(
            (math.nan if phenotype == 3 else phenotype,), {"steps": 10}, {"twice": 2 * phenotype}
        )

    evaluator = CachedEvaluator(lambda ind: sum(ind) or None, score, (-1.0,), cache_size=2)
    results = evaluator.batch([[1], [0, 1], [0], [3]]) + [evaluator([n]) for n in (1, 2, 1, 3)]
    assert results == [(1,), (1,), (math.inf,), (math.inf,), (1,), (2,), (1,), (math.inf,)]
    assert calls == [1, 3, 2, 3]
    assert totals(results) == {"scored": 4, "cache_hits": 3, "steps": 40}
    assert results[1].details == results[0].details == {"twice": 2}
    assert evaluator.describe([[1], [1]]) == {"diversity": 0.5}


def test_stock_ea_simple_gives_the_same_run_batched():
    expected, _ = algorithms.eaSimple(*make(), 0.5, 0.5, 5, verbose=False)
    population, toolbox = make()
    CachedEvaluator(tuple, count_ones, jobs=2).register(toolbox)
    assert algorithms.eaSimple(population, toolbox, 0.5, 0.5, 5, verbose=False)[0] == expected


def test_a_decorated_evaluate_is_not_bypassed():
    toolbox = base.Toolbox()
    CachedEvaluator(tuple, count_ones).register(toolbox)
    toolbox.decorate("evaluate", lambda evaluate: lambda ind: (evaluate(ind)[0] + 100,))
    assert toolbox.map(toolbox.evaluate, [[1, 1]]) == [(102,)]


def run_with(mapper, evaluate):
    population, toolbox = make(evaluate)
    toolbox.register("map", mapper)
    logbook = eaElitist(population, toolbox, 0.5, 0.5, 4, verbose=False)[1]
    return logbook.select("nevals", "fitness_mean", "fitness_std", "fitness_best")


@pytest.mark.parametrize("batched", [False, True])
def test_individuals_and_evaluators_cross_spawn(batched):
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        mapper = partial(batched_map, spread=pool.map) if batched else pool.map
        assert run_with(mapper, CachedEvaluator(tuple, count_ones)) == run_with(map, count_ones)


class Plain:
    def __init__(self, value):
        self.value, self.itself = value, self


@dataclass
class Hidden:
    value: int = field(repr=False, compare=False)


def long_array(value):
    return np.insert(np.zeros(2000), 1000, value)


@pytest.mark.parametrize(
    ("decode", "score"),
    [
        (long_array, np.sum),
        (lambda n: {"a": [long_array(n)]}, lambda phenotype: phenotype["a"][0].sum()),
        (lambda n: pd.DataFrame({"a": long_array(n)}), lambda frame: frame.a.sum()),
        (Plain, attrgetter("value")),
        (Hidden, attrgetter("value")),
        (lambda n: lambda: n, lambda function: function()),
        (lambda n: eval(f"lambda: {n}"), lambda function: function()),
        (lambda n: eval("lambda: n", {"n": n}), lambda function: function()),
    ],
)
def test_the_cache_goes_by_content_also_after_a_resume(decode, score):
    first, resumed = CachedEvaluator(decode, score), CachedEvaluator(decode, score)
    assert [first(n) for n in (1, 2, 3, 1)] == [(1,), (2,), (3,), (1,)]
    resumed.load_state(json.loads(json.dumps(first.dump_state())))
    assert (results := resumed.batch([3, 4, 2])) == [(3,), (4,), (2,)]
    assert totals(results) == {"scored": 1, "cache_hits": 2}


def test_a_phenotype_without_readable_content_is_scored_each_time():
    evaluator = CachedEvaluator(lambda n: (n for _ in "a"), next)
    assert evaluator.batch([1, 2, 1]) == [(1,), (2,), (1,)]


def test_negative_jobs_leave_cores_free(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)
    assert [thread_count(jobs) for jobs in (None, -1, -2, -9, 2)] == [4, 4, 3, 1, 2]

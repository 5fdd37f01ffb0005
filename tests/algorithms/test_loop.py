import math
import signal

import numpy as np
import pytest
from deap import algorithms, tools

from deap_geaf.algorithms import Interruption, Rung, Stop, eaElitist, eaMuLambda, records_of
from deap_geaf.fitness import has_failed
from tests.algorithms.onemax import count_ones, make


def run(population, toolbox, ngen=30, **options):
    return eaElitist(population, toolbox, 0.9, 0.5, ngen, verbose=False, **options)


@pytest.mark.parametrize(("weight", "optimum"), [(1.0, 20), (-2.0, 0)])
def test_the_best_is_never_lost_in_either_direction(weight, optimum):
    population, toolbox = make(weights=(weight,))
    final, logbook = run(population, toolbox, 200, stop=Stop(target=optimum))
    best = logbook.select("fitness_best")
    assert final is population
    assert len(final) == 20
    assert best == sorted(best, reverse=weight < 0)
    assert (best[-1], best.count(optimum), logbook.stopped_by) == (optimum, 1, "target")


def test_a_failed_offspring_gives_way_to_its_parent():
    population, toolbox = make()
    first = {tuple(individual) for individual in population}
    toolbox.register("evaluate", lambda ind: (sum(ind) if tuple(ind) in first else math.nan,))
    final, logbook = run(population, toolbox, 3)
    assert {tuple(individual) for individual in final} <= first
    assert not any(map(has_failed, final))
    assert logbook[1]["invalid"] > 0.5


def test_statistics_and_the_hall_of_fame_leave_out_the_failed():
    stats, best = tools.Statistics(lambda ind: ind.fitness.values), tools.HallOfFame(50)
    stats.register("mean", np.mean)
    toolbox = make(lambda ind: (math.nan if ind[0] else sum(ind),))
    _, logbook = run(*toolbox, 2, stats=stats, halloffame=best)
    assert logbook.select("mean") == pytest.approx(logbook.select("fitness_mean"))
    assert not any(individual[0] for individual in best)


def test_a_run_in_which_all_fail_goes_on_and_prints(capsys):
    stats = tools.MultiStatistics(size=tools.Statistics(len))
    stats.register("max", max)
    _, logbook = eaElitist(*make(lambda _: (math.inf,)), 1, 1, 2, stats)
    assert logbook.select("invalid") == [1, 1, 1]
    assert "nevals" in capsys.readouterr().out


def test_a_chapter_s_own_fields_win_over_those_that_deap_copies_into_it():
    population, toolbox = make()
    scores = {"gen": 0.5, "self": 1, "nevals": 20, "inner": {"gen": 7}}
    toolbox.register("describe", lambda _: {"scores": scores, "other": {"self": 2}, "self": 3})
    _, logbook = run(population, toolbox, 2)
    assert [record["scores"] for record in records_of(logbook)] == [scores] * 3
    assert logbook.chapters["other"].select("gen", "self") == ([0, 1, 2], [2, 2, 2])


def test_a_statistic_never_takes_the_place_of_one_of_the_loop_s_fields():
    stats = tools.Statistics()
    for name in ("gen", "seconds", "stats_gen", "own"):
        stats.register(name, lambda _, name=name: name)
    _, logbook = run(*make(), 2, stats=stats)
    assert logbook.select("gen") == [0, 1, 2]
    fields = ("stats_stats_gen", "stats_seconds", "stats_gen", "own")
    assert [logbook[2][field] for field in fields] == stats.fields
    assert set(fields) <= set(logbook.header)


def test_stopping_rules():
    _, logbook = run(*make(lambda _: (1,)), stop=Stop(stagnation=4))
    assert (len(logbook), logbook.stopped_by) == (5, "stagnation")
    _, logbook = run(*make(), stop=Stop(evaluations=50))
    assert sum(logbook.select("nevals")[:-1]) < 50 <= sum(logbook.select("nevals"))
    _, logbook = run(*make(), stop=[Stop(seconds=0)])
    assert (len(logbook), logbook.stopped_by) == (1, "time")


def test_a_signal_ends_the_run_after_its_generation():
    def interrupt(progress):
        if progress.gen == 2:
            signal.raise_signal(signal.SIGINT)

    before = signal.getsignal(signal.SIGTERM)
    with Interruption() as interruption:
        _, logbook = run(*make(), stop=interruption, callbacks=[interrupt])
    assert (len(logbook), logbook.stopped_by) == (4, "signal")
    assert signal.getsignal(signal.SIGTERM) == before


def test_a_map_that_loses_results_is_noticed():
    population, toolbox = make()
    toolbox.register("map", lambda function, items: map(function, items[1:]))
    with pytest.raises(ValueError, match="shorter"):
        run(population, toolbox)


@pytest.mark.parametrize(
    ("plus", "stock"), [(True, algorithms.eaMuPlusLambda), (False, algorithms.eaMuCommaLambda)]
)
def test_mu_lambda_is_deap_s(plus, stock):
    expected, _ = stock(*make(), 10, 30, 0.3, 0.6, 8, verbose=False)
    assert eaMuLambda(*make(), 10, 30, 0.3, 0.6, 8, verbose=False, plus=plus)[0] == expected


def test_a_race_evaluates_only_the_promoted_and_keeps_no_rung_score():
    population, toolbox = make()
    toolbox.register("select", tools.selBest)
    race = [Rung(lambda individual: (100 + sum(individual[:15]),), keep=5)]
    final, logbook = eaMuLambda(population, toolbox, 10, 30, 0.3, 0.7, 8, verbose=False, race=race)
    assert logbook.select("nevals") == [20] + [5] * 8
    assert all(individual.fitness.values == count_ones(individual) for individual in final)
    assert logbook[-1]["fitness_best"] >= 18

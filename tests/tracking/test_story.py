"""What a run says of itself: its champions, hall of fame, data and description."""

import json
import random
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deap import algorithms, tools
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from deap_geaf.algorithms import Checkpoint, eaElitist, eaMuLambda
from deap_geaf.cli.repeating import command_line
from deap_geaf.markdown import Table
from deap_geaf.tracking import MLflowLogger
from deap_geaf.tracking.descriptions import description
from tests.algorithms.onemax import make
from tests.helpers import logged_table, timeless

NOTE = "mlflow.note.content"


def files_of(client, run_id):
    return {file.path for file in client.list_artifacts(run_id)}


def evolve(ngen, logger, **options):
    random.seed(0)
    return eaElitist(*make(), 0.5, 0.5, ngen, verbose=False, callbacks=[logger], **options)[1]


def test_a_toolbox_s_run_has_its_champions_hall_of_fame_curve_and_description(inline, client, name):
    hall = tools.HallOfFame(3)
    with MLflowLogger(name) as logger:
        best = evolve(12, logger, halloffame=hall).select("fitness_best")
    run_id = logger.run_id
    rows = logged_table(client, run_id, "hall_of_fame.json")
    assert [row["individual"] for row in rows] == [str(one) for one in hall]
    champions = logged_table(client, run_id, "champions.json")
    gains = [(best.index(fitness), fitness) for fitness in sorted({*best})]
    assert [(row["generation"], row["fitness"]) for row in champions] == gains
    assert len(gains) > 2
    assert "fitness.png" in files_of(client, run_id)
    tags = client.get_run(run_id).data.tags
    assert str(hall[0]) in tags["champion"]
    assert f"The best fitness is {best[-1]}, from generation {gains[-1][0]} on" in tags[NOTE]
    assert "eaElitist" in tags[NOTE]


def test_without_a_hall_of_fame_the_champion_outlasts_its_death(inline, client, name):
    population, toolbox = make()
    toolbox.register("select", tools.selRandom)
    toolbox.register("portray", lambda bits: {"ones": sum(bits)})
    with MLflowLogger(name) as logger:
        _, logbook = eaMuLambda(
            population, toolbox, 4, 4, 0, 1, 20, verbose=False, plus=False, callbacks=[logger]
        )
    best = logbook.select("fitness_best")
    points = client.get_metric_history(logger.run_id, "all_time_best/fitness")
    assert [point.value for point in points] == [*np.maximum.accumulate(best)] != best
    assert logged_table(client, logger.run_id, "champions.json")[-1]["ones"] == max(best)
    assert logged_table(client, logger.run_id, "hall_of_fame.json")[0]["ones"] == max(best)


def test_a_resumed_run_has_the_champions_of_an_unbroken_one(inline, client, name):
    with MLflowLogger(name) as whole:
        evolve(12, whole)
    for ngen in (5, 12):
        with MLflowLogger(name, directory="history") as resumed:
            evolve(ngen, resumed, checkpoint=Checkpoint("checkpoint.npz"))
    one, other = (logged_table(client, own.run_id, "champions.json") for own in (whole, resumed))
    assert one == other
    assert "generation 12" in client.get_run(resumed.run_id).data.tags[NOTE]


def test_a_stock_algorithm_gets_a_curve_and_the_user_s_own_parts_stay(inline, client, name):
    stats, hall = tools.Statistics(sum), tools.HallOfFame(2)
    stats.register("max", max)
    _, logbook = algorithms.eaSimple(*make(), 0.5, 0.5, 3, stats, hall, verbose=False)
    with MLflowLogger(name) as logger:
        logger.log_logbook(logbook)
        logger.log_halloffame(hall, sum)
        with logger.child("own") as child:
            child.log_logbook(logbook)
            child.log_text("mine", "fitness.png")
            child.set_description("mine")
    assert files_of(client, logger.run_id) == {"fitness.png", "hall_of_fame.json"}
    assert logged_table(client, logger.run_id, "hall_of_fame.json")[0]["individual"] == sum(hall[0])
    assert Path(client.download_artifacts(child.run_id, "fitness.png", ".")).read_text() == "mine"
    assert client.get_run(child.run_id).data.tags[NOTE] == "mine"


def test_a_description_that_was_typed_in_mlflow_stays(inline, client, name):
    with MLflowLogger(name) as logger:
        logger.set_description("first")
        inline()
        client.set_tag(logger.run_id, NOTE, "typed")
        logger.set_description("second")
    assert client.get_run(logger.run_id).data.tags[NOTE] == "typed"


def test_a_portrait_that_fails_costs_no_generation(inline, client, name, caplog):
    population, toolbox = make()
    toolbox.register("portray", lambda _: 1 / 0)
    with MLflowLogger(name) as logger:
        _, logbook = eaElitist(population, toolbox, 0.5, 0.5, 3, verbose=False, callbacks=[logger])
    assert len(timeless(logbook)) == len(client.get_metric_history(logger.run_id, "nevals")) == 4
    assert "ZeroDivisionError" in caplog.text


def test_a_dataset_has_its_shape_and_none_of_its_rows(inline, client, name):
    X = pd.DataFrame({"who": ["Secret", "Hidden", None], "age": [61.25, 2, 3]})
    with MLflowLogger(name, directory="history") as logger:
        for target in ([0, 1, 1], [0, 1, 1], [1, 1, 1]):
            logger.log_dataset("people", X, np.array(target), source="people.csv")
    one, other = (given.dataset for given in client.get_run(logger.run_id).inputs.dataset_inputs)
    assert one.digest != other.digest
    columns = [(c["name"], c["type"]) for c in json.loads(one.schema)["mlflow_colspec"]]
    assert columns == [("who", "string"), ("age", "double"), ("target", "long")]
    assert json.loads(one.profile) == {"num_rows": 3, "num_elements": 9}
    journal = Path("history/journal.jsonl").read_text()
    assert "Secret" not in journal
    assert "61.25" not in journal


@given(st.text("ab1 \n`*_<>[]()!#&;|\\-+.:/w=~", max_size=30))
def test_users_text_stays_text_in_a_description(text):
    page = description([f"Read {text} here.", Table([text], [["a"], [text]])], f"run {text}")
    blocks = MarkdownIt("js-default", {"html": True}).parse(page)
    inner = [token for block in blocks for token in block.children or ()]
    kinds = {token.type for token in (*blocks, *inner)}
    assert kinds <= {
        "paragraph_open",
        "paragraph_close",
        "inline",
        "text",
        "code_inline",
        "code_block",
    }
    assert "".join(token.content for token in inner).startswith(" ".join(f"Read {text}".split()))


def test_a_long_description_loses_whole_parts_and_keeps_its_command():
    page = description(["first", "*" * 9000, "last"], "deap-geaf")
    assert page == "first\n\nlast\n\nTo repeat this run:\n\n    deap-geaf"


@pytest.mark.parametrize(
    "line",
    [
        "activations 'my t.csv' --target a --target 'b; c' --no-header --month-first --seed 0",
        "behaviors --env Pendulum-v1,g=5 --threshold -200 --sparse --hidden 4 --hidden 2 --seed 3",
        "behaviors --seed 0 --time-limit 1.5",
        "reproduce behaviors table2 table3 --quick",
    ],
)
def test_the_command_that_repeats_a_run_is_the_one_that_was_typed(line, monkeypatch):
    from deap_geaf.cli import commands

    seen = []
    monkeypatch.setattr(commands, "_run", lambda workspace, _: seen.append(vars(workspace.options)))
    Path("my t.csv").touch()
    commands.app([*shlex.split(line), "--jobs", "1", "--out", "one"], standalone_mode=False)
    _, *again = shlex.split(command_line(line.split()[0], seen[0]))
    commands.app([*again, "--jobs", "1", "--out", "other"], standalone_mode=False)
    assert seen[0] == seen[1]
    assert str(Path.cwd()) not in " ".join(again)

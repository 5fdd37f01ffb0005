"""A folder from someone else decides neither where things go nor which files are touched."""

import json
import shutil
from pathlib import Path

import pytest

from deap_geaf.cli.session import Session
from deap_geaf.cli.workspace import Workspace
from deap_geaf.errors import InputError
from deap_geaf.tracking import MLflowLogger, upload
from deap_geaf.tracking.destination import choose_destination
from deap_geaf.tracking.journal import Journal
from tests.tracking.runs import SIGNATURE, log_run, models_of, runs_in, write_journal

SERVER = "http://127.0.0.1:1"  # only ever compared


def journal_in(folder, destination=None):
    journal = Journal(Path(folder).absolute())
    journal.create()
    if destination:
        journal.destination_file.write_text(json.dumps(destination))
    return journal


def test_only_the_user_who_chose_a_destination_follows_it(tmp_path, monkeypatch, caplog):
    choose_destination(journal_in("history"), SERVER)
    shutil.copytree("history", "elsewhere/history")
    monkeypatch.chdir("elsewhere")
    assert choose_destination(journal_in("history"), None) == (SERVER, str(tmp_path))
    assert not caplog.messages

    monkeypatch.setattr("deap_geaf.tracking.trust.user_state_path", lambda _: tmp_path / "other")
    assert choose_destination(journal_in("history"), None) == (None, str(Path.cwd()))
    (warning,) = caplog.messages
    assert SERVER in warning


@pytest.mark.parametrize("given", [None, "sqlite:///mlflow.db"])
@pytest.mark.parametrize("folder", ["", "run", "run/history", "other", "other/.."])
def test_a_working_folder_that_only_the_history_names_is_not_used(
    given, folder, tmp_path, monkeypatch
):
    journal = journal_in("run/history", [given, str(tmp_path / folder)])
    for place in ("run", "run/history", "other", "here"):
        Path(place).mkdir(exist_ok=True)
        Path(place, "mlflow.db").touch()
    monkeypatch.chdir("here")
    assert choose_destination(journal, given) == (given, str(Path.cwd()))


def test_the_user_s_store_above_the_run_needs_no_remembering(tmp_path, monkeypatch):
    journal = journal_in("runs/one/history", [None, str(tmp_path)])
    Path("mlflow.db").touch()
    monkeypatch.chdir("runs")
    assert choose_destination(journal, None) == (None, str(tmp_path))


@pytest.mark.parametrize("record", [[1, 2], {"a": 1}, [None], "text"])
def test_a_damaged_destination_is_passed_over(record):
    assert choose_destination(journal_in("history", record), None) == (None, str(Path.cwd()))


def test_events_that_lead_out_of_the_folder_are_left_out(inline, client, name, caplog, tmp_path):
    Path("private.txt").write_text("private")
    outside = [str(tmp_path / "private.txt"), "../../private.txt", "../.."]
    model = {"loader": "deap_geaf.serving", "signature": SIGNATURE}
    events = [{"file": path} for path in [*outside, "own.txt", "missing.txt", 5]]
    events += [{"model": model | {"file": "own.txt", "loader": "mlflow.sklearn"}}]
    events += [{"model": model | {"file": path}} for path in outside]
    start = {"name": "run", "parent": None, "nested": False, "experiment": name, "root": "b"}
    for key in ("..", str(tmp_path)):
        events += [{"run": key, **start}, {"run": key, "file": "private.txt"}]
    events += [{"run": "b", **start, "root": "b' AND tags.x != '"}, {"run": "b", "tags": {}}]
    (write_journal("history", name, *events) / "own.txt").write_text("own")

    assert upload("history")
    (run,) = runs_in(client, name)
    assert (run.info.status, run.data.metrics) == ("FINISHED", {"loss": 10})
    assert [file.path for file in client.list_artifacts(run.info.run_id)] == ["own.txt"]
    assert not models_of(client, run.info.run_id)
    assert len(caplog.messages) == 1

    with MLflowLogger(run_name="run", directory="history") as logger:
        logger.log_text("changed", "private.txt")
    assert (logger.run_id, Path("private.txt").read_text()) == (run.info.run_id, "private")


def test_a_loader_of_the_user_s_own_is_logged(inline, client, name):
    Path("model.bin").touch()
    with MLflowLogger(name) as logger:
        logger.log_model("model.bin", "my_loader", SIGNATURE)
    assert len(models_of(client, logger.run_id)) == 1


def test_a_history_cannot_take_over_a_run_of_the_user_s(inline, client, name):
    own = log_run(name).run_id
    write_journal("history", name, {"tags": {"foreign": "yes"}}, run_id=own)
    assert upload("history")
    assert "foreign" not in client.get_run(own).data.tags
    assert len(runs_in(client, name)) == 2


@pytest.mark.parametrize(
    "link", ["journal.jsonl", "destination.json", "upload.lock", "key", "key/file", "key/a/b"]
)
def test_a_link_in_a_history_is_refused(link, tmp_path):
    write_journal("history", "any", key="key")
    path = Path("history", link)
    path.parent.mkdir(exist_ok=True)
    path.touch()
    path.rename("outside")
    path.symlink_to(tmp_path / "outside")
    with pytest.raises(InputError, match="link"):
        upload("history")
    with pytest.raises(InputError, match="link"), MLflowLogger(directory="history"):
        pass


@pytest.mark.parametrize("link", ["history", "seed-3", "outcomes"])
def test_a_link_in_place_of_a_run_s_subfolder_is_refused(link, tmp_path):
    write_journal("outside", "any")
    Path("run").mkdir()
    Path("run", link).symlink_to(tmp_path / "outside")
    workspace = Workspace(
        Path("run"), {"format": 2, "command": "", "options": {"tracking": False}}, new=False
    )
    with pytest.raises(InputError, match="link"):
        Session(workspace, "run", {})
    with pytest.raises(InputError, match="link"):
        upload(Path("run", link))

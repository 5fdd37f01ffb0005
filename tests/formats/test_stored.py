"""Run folders that each format version wrote. They must open in every later release."""

import json
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from deap_geaf import load
from deap_geaf.activations import PRESETS, Dataset, Evaluator, Settings, search
from deap_geaf.algorithms import Checkpoint
from deap_geaf.cli import activations
from deap_geaf.cli.workspace import Workspace
from deap_geaf.errors import InputError
from deap_geaf.plots.substrates import plot_cppn, plot_substrate, plot_weights
from deap_geaf.storage import FORMAT_VERSION, read_archive
from tests.data.models import predicted, write
from tests.helpers import refusal, report, timeless

HERE = Path(__file__).parent
FOLDERS = sorted(path.parent for path in HERE.glob("*/*/run.json"))


def test_every_version_has_its_folders():
    assert {int(folder.parent.name) for folder in FOLDERS} == {*range(1, FORMAT_VERSION + 1)}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_model_predicts_and_a_stored_checkpoint_goes_on(folder):
    expected = json.loads((folder / "expected.json").read_text())
    if "actions" in expected:
        act = load(folder).controller(**expected["arguments"])
        said = [act(row)[0] for row in expected["rows"]]
        assert said == pytest.approx(expected["actions"], abs=1e-4)
    else:
        said = load(folder).predict_proba(expected["rows"], **expected["arguments"])[:, 1]
        assert said == pytest.approx(expected["probabilities"], abs=1e-4)

    shutil.copytree(folder, "run")
    if "table" in expected:
        lines = predicted("run/table.csv", "run", probabilities=True)
        said = [float(line.split(",")[-1]) for line in lines]
        assert said == pytest.approx(expected["table"], abs=1e-4)
    report("resume", "run", "--generations", 2)
    before, after = (
        timeless(read_archive(Path(run, "checkpoint.npz"), "checkpoint").document["history"])
        for run in (folder, "run")
    )
    assert (len(after), after[:2]) == (3, before)
    if "next_fitness" in expected:  # as that version itself went on
        assert after[2]["fitness_mean"] == pytest.approx(expected["next_fitness"], abs=1e-3)


def test_a_substrate_of_format_1_is_counted_and_drawn_in_pictures():
    model = load(HERE / "1" / "substrate")
    assert 0 < model.links <= model.possible_links == 3 * model.hidden
    assert all(plot(model).axes for plot in (plot_substrate, plot_weights, plot_cppn))
    with pytest.raises(InputError, match="format 1"):
        model.redraw(depth=2)


def test_a_run_of_format_1_still_refuses_changed_data():
    shutil.copytree(HERE / "1" / "table", "run")
    Path("run/table.csv").write_text(Path("run/table.csv").read_text().replace("99999", "9"))
    assert "the data changed" in refusal("resume", "run")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_run_goes_on_with_its_own_settings_when_the_defaults_change(version, monkeypatch):
    shutil.copytree(HERE / str(version) / "table", "run")
    monkeypatch.setitem(PRESETS, "default", Settings(codons=3, grammar="<f> ::= x"))
    with Workspace.reopen(Path("run"), {"generations": 2}) as workspace:
        activations.run(workspace, as_json=True)
    expected = json.loads(Path("run/expected.json").read_text())["next_fitness"]
    history = read_archive("run/checkpoint.npz", "checkpoint").document["history"]
    assert history[2]["fitness_mean"] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_model_with_an_array_of_another_shape_is_refused(folder):
    expected = json.loads((folder / "expected.json").read_text())
    stored = dict(np.load(folder / "model.npz"))
    for name in stored.keys() - {"header"}:
        for axis in np.flatnonzero(np.array(stored[name].shape) > 1):
            np.savez("model.npz", **stored | {name: stored[name].take([0], axis)})
            with pytest.raises(InputError, match=r"damaged|inputs"):
                load("model.npz").predict(expected["rows"], **expected["arguments"])


def test_a_model_of_format_1_reads_files_as_it_did():
    model, book = load(HERE / "1" / "table"), openpyxl.Workbook()
    shutil.copy(HERE / "1" / "table" / "model.npz", "model.npz")
    book.active.append([1.5, 0.4, "AA", "True", "2024-01-11"])
    book.active["B1"].number_format = "0%"
    book.save("t.xlsx")
    rows = {"t.xlsx": [1.5, 0.4], write('"1,644",40%,AA,True,2024-01-11'): [1644, 40]}
    for path, numbers in rows.items():
        expected = model.predict_proba([[*numbers, "aa", "true", "2024-01-11"]])[0, 1]
        (line,) = predicted(path, probabilities=True)
        assert float(line.split(",")[-1]) == pytest.approx(expected, abs=1e-6)


def test_a_script_s_checkpoint_of_format_1_goes_on_with_adam_and_never_with_another_optimiser():
    X = np.random.default_rng(0).uniform(-1, 1, (120, 2))
    data, settings = Dataset(X, X[:, 0] * X[:, 1]), Settings(population=6, max_work=1e9)
    checkpoint = Checkpoint(shutil.copy(HERE / "1" / "script.npz", "script.npz"))
    with pytest.raises(InputError, match="the optimiser changed"):
        search(Evaluator(data, settings), checkpoint=checkpoint)
    evaluator = Evaluator(data, settings.changed(optimiser="adam", generations=2))
    for individual in checkpoint.read(evaluator.toolbox()).halloffame:
        assert evaluator(individual)[0] == pytest.approx(individual.fitness.values[0], abs=1e-3)
    best = search(evaluator, checkpoint=checkpoint).logbook.select("fitness_best")
    assert best[:2] == pytest.approx([0.990378, 0.991747], abs=1e-6)
    assert len(best) == 3

"""Run folders that each format version wrote. They must open in every later release."""

import json
import shutil
from pathlib import Path

import pytest

from deap_geaf import load
from deap_geaf.storage import FORMAT_VERSION, read_archive
from tests.helpers import report, timeless

HERE = Path(__file__).parent
FOLDERS = sorted(path.parent for path in HERE.glob("*/*/run.json"))


def test_every_version_has_its_folders():
    assert {int(folder.parent.name) for folder in FOLDERS} == {*range(1, FORMAT_VERSION + 1)}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_stored_model_predicts_and_a_stored_checkpoint_goes_on(folder):
    expected = json.loads((folder / "expected.json").read_text())
    said = load(folder).predict_proba(expected["rows"], **expected["arguments"])[:, 1]
    assert said == pytest.approx(expected["probabilities"], abs=1e-4)

    shutil.copytree(folder, "run")
    report("resume", "run", "--generations", 2)
    before, after = (
        timeless(read_archive(Path(run, "checkpoint.npz"), "checkpoint").document["history"])
        for run in (folder, "run")
    )
    assert (len(after), after[:2]) == (3, before)

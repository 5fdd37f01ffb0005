"""Both main jobs in new environments: without extras, and outside the checkout."""

import json
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.helpers import BIN, ROOT, copy_sources, store

pytestmark = pytest.mark.install


def output(*line):
    done = subprocess.run([*map(str, line)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(*arguments):
    """The new environment's versions, by name."""
    output(BIN / "uv", "venv", "--python", sys.executable, "env")
    output(BIN / "uv", "pip", "install", "--python", "env", *arguments)
    listed = json.loads(output(BIN / "uv", "pip", "list", "--python", "env", "--format", "json"))
    return {one["name"]: Version(one["version"]) for one in listed}


def check_both_jobs():
    command = Path("env/bin/deap-geaf")
    shutil.copy(ROOT / "examples" / "airfoil.csv", ".")
    line = ("activations", "airfoil.csv", "--population", 4, "--generations", 1, "--out", "table")
    table = json.loads(output(command, *line, "--json"))
    assert table["test"]["r2"] > 0.6
    assert len(output(command, "predict", "table", "airfoil.csv").splitlines()) == 1 + 1503
    gates = json.loads(output(command, "behaviors", "--json"))
    assert gates["runs"][0]["solved"]
    for run in map(store().get_run, (table["run_id"], gates["run_id"])):
        assert (run.info.status, len(run.outputs.model_outputs)) == ("FINISHED", 1)


def test_the_floors():
    versions = install("--resolution", "lowest-direct", copy_sources("source"))
    shutil.rmtree("source")
    for needed in map(Requirement, metadata.requires("deap-geaf")):
        if not needed.marker:
            (floor,) = (Version(one.version) for one in needed.specifier if one.operator == ">=")
            assert versions[needed.name].release[:2] == (*floor.release, 0)[:2], needed
    check_both_jobs()


def test_the_wheel():
    output(BIN / "uv", "build", "--wheel", "--out-dir", ".", copy_sources("source"))
    shutil.rmtree("source")
    assert "gymnasium" not in install(*Path().glob("*.whl"))
    check_both_jobs()


def test_a_git_url():
    assert "gymnasium" not in install(f"git+{ROOT.as_uri()}")
    check_both_jobs()

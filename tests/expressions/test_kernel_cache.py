"""The cache of compiled kernels, on a small one that reads a number from another file."""

import shutil
import sys
from importlib import import_module
from pathlib import Path

import numba
import pytest

from deap_geaf import jit

KERNEL = """
from pathlib import Path
from deap_geaf.jit import kernel

NUMBER = int(Path("number.txt").read_text())

@kernel("number.txt")
def run():
    return NUMBER
"""


@pytest.fixture(autouse=True)
def _small_package(tmp_path, monkeypatch):
    shutil.copy(jit.__file__, tmp_path)
    monkeypatch.setattr(jit, "_PACKAGE", tmp_path)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.syspath_prepend(tmp_path)
    Path("small.py").write_text(KERNEL)
    Path("number.txt").write_text("1")


def fresh_kernel():
    sys.modules.pop("small", None)
    return import_module("small").run


def test_the_cache_serves_a_kernel_until_one_of_its_sources_changes():
    assert fresh_kernel()() == 1
    again = fresh_kernel()
    assert (again(), again.stats.cache_hits.total()) == (1, 1)
    Path("number.txt").write_text("2")
    assert fresh_kernel()() == 2


def test_a_source_that_has_moved_is_an_error():
    with pytest.raises(FileNotFoundError, match="moved"):
        jit.kernel("moved/*.py")


def test_a_kernel_runs_where_no_cache_folder_is_writable():
    # A file in a folder's place stops the superuser too.
    Path("__pycache__").touch()
    Path("home").touch()
    run = fresh_kernel()
    assert (run(), run.stats.cache_path) == (1, None)


def test_a_kernel_runs_where_its_cache_folder_fails_later():
    run = fresh_kernel()
    shutil.rmtree("__pycache__")
    Path("__pycache__").touch()
    assert run() == 1

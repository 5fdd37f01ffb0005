import inspect
import json
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

from deap_geaf import load
from deap_geaf.errors import InputError
from deap_geaf.storage import Archive, read_archive, replacing, write_archive
from tests.helpers import command, copy_sources


@pytest.mark.parametrize("module", ["deap_geaf", "deap_geaf.cli", "deap_geaf.tracking"])
def test_importing_loads_no_heavy_library(module):
    code = f"import sys, json, {module}; print(json.dumps([*sys.modules]))"
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", code]))
    assert not {"jax", "tensorflow", "mlflow", "matplotlib", "numba"} & {*loaded}


def test_the_command_tells_its_version():
    assert command("--version").stdout == f"deap-geaf {metadata.version('deap-geaf')}\n"


def test_a_wheel_holds_every_file_of_the_package():
    copy_sources(".")
    files = {path.as_posix() for path in Path("deap_geaf").rglob("*.*")}
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "."], check=True)
    with zipfile.ZipFile(*Path().glob("*.whl")) as wheel:
        assert files <= {*wheel.namelist()}


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"earlier")

    def fill_the_disk():
        with replacing(path) as file:
            file.write(b"half")
            raise OSError(28, "No space left on device")

    with pytest.raises(OSError, match=r"No space left.*file"):
        fill_the_disk()
    assert [*tmp_path.iterdir()] == [path]
    assert path.read_bytes() == b"earlier"


def test_every_truncation_of_an_archive_is_refused(tmp_path):
    path = tmp_path / "a.npz"
    write_archive(path, Archive("thing", {"a": np.float32(1)}, {"w": np.arange(5)}))
    whole = path.read_bytes()
    assert read_archive(path, "thing").document == {"a": 1}
    for size in range(0, len(whole), 13):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match="damaged"):
            read_archive(path, "thing")


def test_load_refuses_pickles_and_other_kinds():
    np.savez("pickle.npz", header=np.array([{}], dtype=object))
    with pytest.raises(InputError, match="damaged"):
        load("pickle.npz")
    write_archive("other.npz", Archive("checkpoint", {}, {}))
    with pytest.raises(InputError, match="checkpoint"):
        load("other.npz")


def test_public_functions_have_signatures_that_can_be_inspected():
    from deap_geaf import activations, behaviors

    public = [getattr(own, name) for own in (activations, behaviors) for name in own.__all__]
    signatures = {one: inspect.signature(one) for one in filter(inspect.isfunction, public)}
    assert [*signatures[behaviors.make_toolbox].parameters] == ["evaluator"]

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent


def vectors(name):
    return json.loads((ROOT / "tests" / "vectors" / f"{name}.json").read_text())


def copy_sources(folder):
    """What a wheel is built from, so that building leaves nothing in the checkout."""
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "deap_geaf", Path(folder, "deap_geaf"), ignore=skipped)
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    return Path(folder).absolute()


def command(*arguments, **options):
    """Run the installed command."""
    line = [BIN / "deap-geaf", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=300, **options)


@contextmanager
def started(program, *arguments, **options):
    """An installed program in the background. It and its children end with the block."""
    line = [BIN / program, *map(str, arguments)]
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    with subprocess.Popen(
        line, start_new_session=True, env=os.environ | path, **options
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def report(*arguments):
    """The JSON of a command that must succeed."""
    done = command(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*arguments):
    """The one line with which a command must refuse."""
    done = command(*arguments)
    assert done.returncode != 0
    (line,) = done.stderr.splitlines()
    assert line.startswith("Error: ")
    return line


def store():
    """A client of the MLflow store in the current folder."""
    from mlflow import MlflowClient

    return MlflowClient(f"sqlite:///{Path('mlflow.db').absolute()}")


def history(run_id, name):
    """(step, value) of a metric, in order."""
    return sorted((point.step, point.value) for point in store().get_metric_history(run_id, name))


def logged_table(client, run_id, name):
    """A table among a run's artifacts, as a dictionary for each row."""
    tables = json.loads(client.get_run(run_id).data.tags["mlflow.loggedArtifacts"])
    assert {"path": name, "type": "table"} in tables
    table = json.loads(Path(client.download_artifacts(run_id, name, ".")).read_bytes())
    return [dict(zip(table["columns"], row, strict=True)) for row in table["data"]]


def timeless(logbook):
    return [{k: v for k, v in record.items() if k != "seconds"} for record in logbook]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

"""Timing and printing, shared by the benchmarks."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parent.parent
COMMAND = Path(sys.executable).with_name("deap-geaf")


def best_seconds(function, repeats=5, clock=time.perf_counter):
    """The quickest of some calls, which is the one least disturbed."""
    times = []
    for _ in range(repeats):
        started = clock()
        function()
        times.append(clock() - started)
    return min(times)


@contextmanager
def one_core():
    """Threads and processes that start inside ``with`` share one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def run_command(*arguments, environment=None, as_json=True):
    """A command's JSON, its seconds, and the peak megabytes of its processes' summed RSS."""
    with tempfile.TemporaryDirectory() as folder:
        started, peak = time.perf_counter(), [0]
        process = psutil.Popen(
            [COMMAND, *map(str, arguments), *["--json"] * as_json],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | (environment or {}),
        )

        def watch():
            while process.returncode is None:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak[0] = max(peak[0], sum(member.memory_info().rss for member in family))
                time.sleep(0.1)

        threading.Thread(target=watch, daemon=True).start()
        output, _ = process.communicate()
        seconds = time.perf_counter() - started
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return json.loads(output) if as_json else output, seconds, peak[0] / 2**20


def remembered(path, key, measure):
    """A measurement, taken only if ``path`` does not hold it yet, so a benchmark can resume."""
    path = Path(path)
    lines = path.read_text().splitlines() if path.exists() else []
    for saved_key, value in map(json.loads, lines):
        if saved_key == list(key):
            return value
    value = measure()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        print(json.dumps([key, value]), file=file)
    return value


def print_table(header, rows):
    """Markdown, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def print_machine():
    print(f"{platform.machine()}, {len(os.sched_getaffinity(0))} cores\n")

"""Our C header with 1,000 parameters beside CatBoost's C++ export: bytes, and microseconds a row.

    python benchmarks/embedded.py TABLE...

The tables must be regressions with numeric columns. Bytes are the code and data of an object file
from `gcc -Os`; times are from `-O2`, a row at a time.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from common import print_machine, print_table
from table_peers import Outer, catboost

from deap_geaf import GEAFRegressor
from deap_geaf.activations.export import to_c_header

OURS = """#include "model.h"
double answer(const double *row) { double value; model_predict(row, &value); return value; }
"""
THEIRS = """#include "model.cpp"
extern "C" double answer(const double *row) {
    static std::vector<float> features(COLUMNS);
    features.assign(row, row + COLUMNS);
    return ApplyCatboostModel(features);
}
"""
TIMER = r"""#include <chrono>
#include <cstdio>
extern "C" double answer(const double *row);
static double rows[ROWS][COLUMNS];
int main() {
    if (!fread(rows, sizeof rows, 1, stdin)) return 1;
    double total = 0;
    auto started = std::chrono::steady_clock::now();
    for (int i = 0; i < 100000; i++) total += answer(rows[i % ROWS]);
    std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - started;
    printf("%f %f", seconds.count() * 10, total);
}
"""


def bytes_and_microseconds(folder, name, source, rows):
    def run(*line, **options):
        return subprocess.check_output(line, cwd=folder, **options)

    sizes = f"-DROWS={len(rows)}", f"-DCOLUMNS={rows.shape[1]}"
    (folder / name).write_text(source)
    (folder / "timer.cc").write_text(TIMER)
    run("gcc", "-Os", "-c", name, "-o", "small.o", *sizes)
    run("gcc", "-O2", "-c", name, "-o", "fast.o", *sizes)
    run("g++", "-O2", "timer.cc", "fast.o", "-o", "timer", *sizes)
    code, data = map(int, run("size", "small.o").splitlines()[1].split()[:2])
    return code + data, float(run("./timer", input=rows.tobytes()).split()[0])


def measure(path, folder):
    outer = Outer(path, 0)
    ours, theirs = GEAFRegressor(max_parameters=1000, random_state=0), catboost(outer)
    loss = outer.measure(ours)["loss"] / outer.measure(theirs)["loss"]
    (folder / "model.h").write_text(to_c_header(ours.model_))
    theirs[-1].save_model(str(folder / "model.cpp"), format="cpp")
    rows = outer.X_test.to_numpy(float)
    size, time = bytes_and_microseconds(folder, "ours.c", OURS, rows)
    their_size, their_time = bytes_and_microseconds(folder, "theirs.cc", THEIRS, rows)
    sizes = f"{size:,}", f"{their_size:,}", f"{their_size / size:.0f}×"
    return path.stem, f"{loss:.2f}", *sizes, f"{time:.2f}", f"{their_time:.2f}"


if __name__ == "__main__":
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(Path(path), Path(folder)) for path in sys.argv[1:]]
    sizes, times = ("Our bytes", "CatBoost's", "Ratio"), ("Our µs", "CatBoost's")
    print_table(("Table", "RMSE over CatBoost's", *sizes, *times), rows)

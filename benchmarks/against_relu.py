"""The command's test score beside its ReLU baseline, over ten seeds.

python benchmarks/against_relu.py --data-dir DIR [further options for deap-geaf activations]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from common import print_table, remembered, run_command

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data-dir", type=Path, required=True)
parser.add_argument("--results", default="runs/against_relu.jsonl", help="Delete it to start over.")
arguments, options = parser.parse_known_args()

rows = []
for name in ("sonar.csv", "pima.csv", "ionosphere.csv", "spirals"):
    data = (arguments.data_dir / name).absolute() if "." in name else name
    runs = []
    for seed in range(10):
        line = ["activations", data, "--seed", seed, "--no-tracking", *options]
        key = [name, seed, *options]
        runs.append(remembered(arguments.results, key, partial(run_command, *line)))
    scores = np.array([[run[part]["f1"] for part in ("test", "baseline")] for run, _, _ in runs])
    errors = [
        1 - np.mean([r[part]["accuracy"] for r, _, _ in runs]) for part in ("test", "baseline")
    ]
    gain = scores[:, 0] - scores[:, 1]
    rows.append(
        (
            name,
            *(f"{mean:.3f}" for mean in scores.mean(axis=0)),
            f"{gain.mean():+.3f} ± {2 * gain.std(ddof=1) / len(gain) ** 0.5:.3f}",
            *(f"{error:.1%}" for error in errors),
            f"{max(seconds for _, seconds, _ in runs):.0f}",
        )
    )
header = ("Data", "F1", "ReLU's F1", "Gain ± 2 SE", "Error", "ReLU's error", "Slowest run, s")
print_table(header, rows)

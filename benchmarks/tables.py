"""The estimators beside CatBoost and RealMLP, on real tables and on generated ones.

    python benchmarks/tables.py --data-dir DIR [--ours GEAF ReLU random] [--generated]

Losses are the log-loss or the RMSE, on three outer splits of 75/25. Every fit has one thread.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table, remembered
from sklearn.model_selection import train_test_split
from table_peers import PEERS, SPLITS, Outer, tables_in
from threadpoolctl import threadpool_limits

from deap_geaf import GEAFClassifier, GEAFRegressor
from deap_geaf.activations import Settings
from deap_geaf.data import named

OURS = {
    "GEAF": {},
    "ReLU": {"activations": "relu"},
    "random": {"settings": Settings(algorithm="random")},
    "portfolio": {"generations": 0},
    "no blend": {"settings": Settings(ensemble=1)},
    "1,000 parameters": {"max_parameters": 1000},
}
GENERATED = ["spirals", "checkerboard", "four turns", "shells", "ripples"]


def ours(name, regression, seed, **options):
    kind = GEAFRegressor if regression else GEAFClassifier
    return kind(random_state=seed, n_jobs=1, **OURS[name] | options)


def on_real(path, name, split):
    outer = Outer(path, split)
    return outer.measure(
        PEERS[name](outer) if name in PEERS else ours(name, outer.regression, split)
    )


def generated(name):
    rng = np.random.default_rng(1)
    if name in ("spirals", "checkerboard"):
        frame = getattr(named, name)(2000, seed=1)
        return frame.iloc[:, :2], frame.iloc[:, 2]
    X = pd.DataFrame(rng.uniform(-1, 1, (2000, 3)))
    u, v, w = X.to_numpy().T
    if name == "four turns":
        angle = 8 * np.pi * np.hypot(u, v) - np.arctan2(v, u)
        return X[[0, 1]], np.sin(angle) > 0
    if name == "shells":
        return X, np.sin(9 * np.sqrt(u**2 + v**2 + w**2)) > 0
    return X, np.sin(6 * u) * np.cos(5 * v) + np.sin(7 * w) + rng.normal(0, 0.05, len(u))


def on_generated(table, name, split):
    """The share of wrong labels, or 1 - R², with 300 parameters."""
    X, X_test, y, y_test = train_test_split(*generated(table), random_state=split)
    model = ours(name, table == "ripples", split, max_parameters=300)
    return {"loss": 1 - model.fit(X, y).score(X_test, y_test)}


def results(measure, tables, names):
    """``tables`` are what ``measure`` takes, by their names."""
    rows = [
        {"table": table, "name": name, "split": split}
        | remembered(arguments.results, [table, name, split], partial(measure, given, name, split))
        for split in range(SPLITS)
        for table, given in tables.items()
        for name in names
    ]
    return pd.DataFrame(rows).pivot(index=["table", "split"], columns="name")


def report_real():
    names = [*arguments.ours, *PEERS]
    measured = results(on_real, {path.stem: path for path in tables_in(arguments.data_dir)}, names)
    logs = np.log(measured["loss"][names])
    ratios = logs.drop(columns="CatBoost").sub(logs["CatBoost"], axis=0).groupby("table").mean()
    ratios.loc["Geometric mean"] = ratios.mean()
    rows = [(table, *(f"{r:.3f}" for r in row)) for table, row in np.exp(ratios).iterrows()]
    seconds = measured["seconds"].mean()
    rows.append(("CPU seconds a fit", *(f"{seconds[name]:.1f}" for name in ratios)))
    print_table(("Loss over CatBoost's", *ratios.columns), rows)
    print(f"CatBoost takes {seconds['CatBoost']:.1f} CPU seconds a fit.")
    for name in names[1:]:
        gaps = (logs[names[0]] - logs[name]).groupby("table").mean()
        print(f"{names[0]} over {name}: {np.exp(gaps.mean()):.3f} ± {2 * gaps.sem():.3f}")


def report_generated():
    errors = results(on_generated, {name: name for name in GENERATED}, arguments.ours)["loss"]
    means = errors[arguments.ours].groupby("table").mean().loc[GENERATED]
    means.loc["Mean"] = means.mean()
    rows = [(table, *(f"{error:.4f}" for error in row)) for table, row in means.iterrows()]
    print_table(("Error with 300 parameters", *means.columns), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--results", default="runs/tables.jsonl", help="Delete it to start over.")
    parser.add_argument("--ours", nargs="+", default=["GEAF"], choices=OURS)
    parser.add_argument("--generated", action="store_true", help="Also run generated problems.")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # scikit-learn's defaults do not always converge
    with threadpool_limits(1):
        report_real()
        if arguments.generated:
            report_generated()

"""The estimators beside scikit-learn's defaults, on real tables and on generated ones.

    python benchmarks/tables.py --data-dir DIR

Scores are macro F1, or R² for regression, on three outer splits of 75/25.
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table, remembered
from sklearn import ensemble, linear_model, metrics, neural_network, svm
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from deap_geaf import GEAFClassifier, GEAFRegressor
from deap_geaf.activations import Settings
from deap_geaf.data import load_table, named

REAL = [
    *("sonar.csv", "heart.data", "pima.csv", "ionosphere.csv", "phoneme.csv", "german.csv"),
    *("glass.csv", "wbcd", "abalone.csv", "winequality-red.csv", "diabetes"),
]
REGRESSIONS = {"abalone.csv", "winequality-red.csv", "diabetes", "ripples"}
PEERS = {
    "linear": (linear_model.LogisticRegression, linear_model.LinearRegression),
    "MLP": (neural_network.MLPClassifier, neural_network.MLPRegressor),
    "SVM": (svm.SVC, svm.SVR),
    "forest": (ensemble.RandomForestClassifier, ensemble.RandomForestRegressor),
    "boosting": (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor),
}
OURS = {
    "GEAF": {},
    "ReLU": {"activations": "relu"},
    "random": {"settings": Settings(algorithm="random")},
}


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


def real(name):
    table = load_table(arguments.data_dir / name if "." in name else name)
    return table.X, table.y > 0 if name == "heart.data" else table.y


def peer(name, regression, seed):
    model = PEERS[name][regression]()
    model.set_params(**{"random_state": seed} if "random_state" in model.get_params() else {})
    columns = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    if regression:
        model = TransformedTargetRegressor(model, transformer=StandardScaler())
    return make_pipeline(columns, model)


def measure(table, name, split, **options):
    X, y = real(table) if table in REAL else generated(table)
    regression = table in REGRESSIONS
    X, X_test, y, y_test = train_test_split(
        X, y, random_state=split, stratify=None if regression else y
    )
    if name in PEERS:
        model = peer(name, regression, split)
    else:
        kind = GEAFRegressor if regression else GEAFClassifier
        model = kind(random_state=split, time_limit=15, **OURS[name] | options)
    started = time.perf_counter()
    said = model.fit(X, y).predict(X_test)
    score = metrics.r2_score if regression else partial(metrics.f1_score, average="macro")
    result = {"score": score(y_test, said), "seconds": time.perf_counter() - started}
    if name in OURS:
        result |= {"fitness": model.best_fitness_, "network": repr(model.model_.network)}
        result |= {"generations": len(model.logbook_) - 1}
    return result | {"error": 1 - result["score"] if regression else np.mean(said != y_test)}


def results(tables, names, **options):
    rows = []
    for split in range(arguments.splits):
        for table in tables:
            for name in names:
                key = {"table": table, "name": name, "split": split}
                task = partial(measure, **key, **options)
                rows.append(key | remembered(arguments.results, [*key.values()], task))
    return pd.DataFrame(rows).pivot(index=["table", "split"], columns="name")


def report_real():
    measured = results(REAL, [*arguments.ours, *PEERS])
    scores = measured["score"][[*arguments.ours, *PEERS]]
    means = scores.groupby("table").mean().loc[REAL]
    rows = [(table, *(f"{score:.3f}" for score in row)) for table, row in means.iterrows()]
    ranks = means[["GEAF", *PEERS]].rank(axis=1, ascending=False).mean()
    rows.append(("Mean", *(f"{score:.3f}" for score in means.mean())))
    rows.append(("Mean rank", *(f"{ranks[name]:.2f}" if name in ranks else "" for name in means)))
    print_table(("Table", *means.columns), rows)
    for name in set(arguments.ours) - {"GEAF"}:
        gains = scores["GEAF"] - scores[name]
        by_table = gains.groupby("table").agg(["mean", "sem"])
        worse = by_table.index[by_table["mean"] < -2 * by_table["sem"]].tolist()
        print(f"GEAF - {name}: {gains.mean():+.4f} ± {2 * gains.sem():.4f}; below noise on {worse}")
    print(f"Slowest fit: {measured['seconds']['GEAF'].max():.1f} s\n")


def report_generated():
    tables = ["spirals", "checkerboard", "four turns", "shells", "ripples"]
    errors = results(tables, arguments.ours, max_parameters=300)["error"][arguments.ours]
    means = errors.groupby("table").mean().loc[tables]
    means.loc["Mean"] = means.mean()
    rows = [(table, *(f"{error:.4f}" for error in row)) for table, row in means.iterrows()]
    print_table(("Error with 300 parameters", *means.columns), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--results", default="runs/tables.jsonl", help="Delete it to start over.")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--ours", nargs="+", default=list(OURS), choices=OURS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # scikit-learn's defaults do not always converge
    report_real()
    report_generated()

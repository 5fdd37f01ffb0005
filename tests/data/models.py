"""Quick models from files and frames, and what ``deap-geaf predict`` says with them."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from deap_geaf.activations import Dataset, Evaluator, Network, Settings, fit_model
from deap_geaf.cli import predictions
from deap_geaf.data import read_table
from deap_geaf.expressions import parse

NETWORK = Network((parse("tanh"),), (8,), epochs=40, batch_size=16, learning_rate=0.03)


def trained(X, y, **options):
    return fit_model(NETWORK, Evaluator(Dataset(X, y, **options), Settings(ensemble=1), jobs=1))


def trained_on_file(path, target=None, **options):
    """Saved as model.npz, as the command would save it."""
    table = read_table(path, target, **options)
    model = replace(trained(table.X, table.y, types=table.types), schema=table.schema)
    model.save("model.npz")
    return model


def write(text, name="t.csv"):
    Path(name).write_text(text, encoding="utf-8", newline="")
    return name


def predicted(path, model="model.npz", probabilities=False, **hints):
    """The lines of the output, without its header."""
    Path("said.csv").unlink(missing_ok=True)
    predictions.run(Path(model), Path(path), None, probabilities, Path("said.csv"), **hints)
    return Path("said.csv").read_text(encoding="utf-8").splitlines()[1:]


def frame_of(table):
    return pd.concat([table.X, table.y], axis=1)

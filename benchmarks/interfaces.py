"""Each feature through each interface, cold and warm: ``python benchmarks/interfaces.py``.

Cold is the first call in a new process, with its imports and an empty cache of JAX's programs. Warm
is the second call there. A command is a new process both times. Numba's cache is full throughout.
"""

import argparse
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
from common import best_seconds, print_machine, print_table, remembered, run_command

INTERFACES = ("toolbox", "estimator", "command")


class Fit:
    """An activation search of two generations, on generated rows."""

    def __init__(self, make, *size, preset="default", task="regression", **changes):
        self.make, self.preset, self.task = partial(make, *size), preset, task
        self.changes = {"generations": 2, **changes}

    def prepare(self):
        self.X, self.y = self.make(1)
        # The command sets a quarter aside, except from a signal.
        X, y = self.make(1 if self.preset == "signal" else 4 / 3)
        columns = np.c_[X, y]
        names = [f"c{i}" for i in range(columns.shape[1])]
        self.targets = names[X.shape[1] :]
        np.savetxt("table.csv", columns, "%.7g", ",", header=",".join(names), comments="")

    def toolbox(self):
        from deap_geaf import activations

        settings = activations.PRESETS[self.preset].changed(**self.changes)
        activations.search(activations.Evaluator(activations.Dataset(self.X, self.y, settings)))

    def estimator(self):
        from deap_geaf import GEAFClassifier, GEAFRegressor

        kind = GEAFRegressor if self.task == "regression" else GEAFClassifier
        kind(settings=self.preset, random_state=0, **self.changes).fit(self.X, self.y)

    def command(self):
        line = ["activations", Path("table.csv").resolve(), "--preset", self.preset]
        targets = [f"--target={name}" for name in self.targets]
        run_command(*line, *targets, *options(self.changes), "--no-tracking")


class Predict:
    """A default model's answers for many rows."""

    def __init__(self, rows):
        self.rows = rows

    def prepare(self):
        from deap_geaf import GEAFClassifier

        self.model = GEAFClassifier(generations=0, random_state=0).fit(*classes(500, 10, 1))
        self.model.save("model.npz")
        self.X, _ = classes(self.rows, 10, 1)
        np.savetxt("rows.csv", self.X, "%.7g", ",")

    def estimator(self):
        self.model.predict(self.X)

    def command(self):
        files = Path("model.npz").resolve(), Path("rows.csv").resolve()
        run_command("predict", *files, "--out", "answers.csv", as_json=False)


class OwnModel:
    """A search of two generations for the activation of a JAX model with one hidden layer."""

    def __init__(self, rows, units):
        self.rows, self.units = rows, units

    def prepare(self):
        self.data = simulator(self.rows, 4, 1)

    def init(self, key, functions):
        import jax

        return jax.random.normal(key, (6, self.units)) / 2

    def loss(self, weights, functions, batch):
        return ((functions[0](batch[0] @ weights[:4]) @ weights[4:].T - batch[1]) ** 2).mean()

    def toolbox(self):
        from deap_geaf import activations

        settings = activations.Settings(generations=2)
        arguments = {"data": self.data, "validation": self.data, "settings": settings, "steps": 300}
        activations.search(activations.JaxEvaluator(self.init, self.loss, **arguments))


class Gates:
    """Random truth tables, which ten generations do not solve."""

    def __init__(self, tasks, inputs, **changes):
        rng = np.random.default_rng(0)
        self.bits = ["".join(rng.choice(["0", "1"], 2**inputs)) for _ in range(tasks)]
        self.changes = {"generations": 10, **changes}

    def prepare(self):
        pass

    def toolbox(self):
        from deap_geaf import behaviors

        preset = behaviors.NEAT if self.changes.get("encoding") == "neat" else behaviors.Settings()
        tasks = behaviors.boolean_tasks(self.bits)
        behaviors.search(behaviors.Evaluator(tasks, preset.changed(**self.changes)))

    def command(self):
        line = ["behaviors", "--tasks", ",".join(self.bits), "--no-tracking"]
        run_command(*line, *options(self.changes))


class Boxes:
    """Three generations of a substrate for pictures."""

    def __init__(self, side):
        self.side = side

    def prepare(self):
        pass

    def toolbox(self):
        from deap_geaf import behaviors

        settings = behaviors.Settings(population=150, generations=3, threshold=2)
        behaviors.search(behaviors.Evaluator([behaviors.boxes_task(self.side)], settings))


class Control:
    """Forty generations of episodes, in environments that state no threshold."""

    def __init__(self, *environments, **changes):
        self.environments, self.changes = environments, {"generations": 40, **changes}

    def prepare(self):
        pass

    def toolbox(self):
        from deap_geaf import behaviors

        tasks = behaviors.episode_tasks(self.environments)
        settings = behaviors.CONTROL.changed(**self.changes)
        behaviors.search(behaviors.EpisodeEvaluator(tasks, settings))

    def command(self):
        environments = [f"--env={name}" for name in self.environments]
        run_command("behaviors", *environments, *options(self.changes), "--no-tracking")


def classes(rows, columns, share):
    X = np.random.default_rng(0).normal(size=(round(rows * share), columns))
    return X, (X[:, 0] * X[:, 1] + X[:, 2] > 0).astype(int)


def simulator(rows, columns, share):
    X = np.random.default_rng(0).uniform(0.5, 2, (round(rows * share), columns))
    return X, np.c_[np.sin(X).sum(axis=1) / X[:, 0], np.sqrt(X.prod(axis=1))]


def picture(side, share):
    X = np.indices((side, side)).reshape(2, -1).T / side
    return X, np.sin(40 * X[:, 0] * X[:, 1])


def options(changes):
    return [f"--{name.replace('_', '-')}={value}" for name, value in changes.items()]


labels = partial(Fit, classes, task="classification")
signal = partial(Fit, picture, preset="signal", max_parameters=600)
WORK = {
    "Table, 300 × 6": labels(300, 6),
    "Table, 10,000 × 40": labels(10_000, 40),
    "Table, 300 × 6, in 500 parameters": labels(300, 6, max_parameters=500),
    "Predict 100 rows": Predict(100),
    "Predict 500,000 rows": Predict(500_000),
    "Emulator, 150 × 3": Fit(simulator, 150, 3),
    "Emulator, 1,500 × 8": Fit(simulator, 1500, 8),
    "Picture, 24 × 24": signal(24),
    "Picture, 96 × 96": signal(96),
    "JAX model, 100 rows, 8 units": OwnModel(100, 8),
    "JAX model, 1,000 rows, 64 units": OwnModel(1000, 64),
    "Substrate, 5 tables of 5 inputs": Gates(5, 5),
    "Substrate, 30 tables of 7 inputs": Gates(30, 7),
    "Plain NEAT, a table of 5 inputs": Gates(1, 5, encoding="neat"),
    "Plain NEAT, 8 tables of 7 inputs": Gates(8, 7, encoding="neat"),
    "Boxes, 11 × 11": Boxes(11),
    "Boxes, 27 × 27": Boxes(27),
    "Control, a pendulum": Control("Pendulum-v1"),
    "Control, 4 pendulums, recurrent": Control(
        *(f"Pendulum-v1,g={g}" for g in (4, 7, 10, 13)), memory="recurrent"
    ),
}


def cold_and_warm(name, interface):
    work = WORK[name]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["XDG_CACHE_HOME"] = folder
        work.prepare()
        return [best_seconds(getattr(work, interface), 1) for _ in range(2)]


def in_a_new_process(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(cold_and_warm, *arguments).result()


def cell(results, name, interface):
    if not hasattr(WORK[name], interface):
        return ""
    measure = partial(in_a_new_process, name, interface)
    return "{:.1f}, {:.1f}".format(*remembered(results, (name, interface), measure))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--results", default="runs/interfaces.jsonl", help="Delete it to start over."
    )
    results = parser.parse_args().results
    print_machine()
    rows = [(name, *(cell(results, name, one) for one in INTERFACES)) for name in WORK]
    print_table(("Seconds, cold and warm", *map(str.title, INTERFACES)), rows)


if __name__ == "__main__":
    main()

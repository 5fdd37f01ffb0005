"""Candidates a minute on the digits CNN, with each of the two Keras evaluators.

    python benchmarks/own_model.py

Each runs in a process of its own, on its own back end, from a cold start.
"""

import json
import os
import subprocess
import sys
import time

import psutil
from common import print_machine, print_table
from sklearn.datasets import load_digits

RUNS = {"KerasEvaluator": ("tensorflow", 2), "KerasJaxEvaluator": ("jax", 25)}


def build(functions):
    import keras

    layers = [
        keras.Input((8, 8, 1)),
        keras.layers.Conv2D(8, 3, activation=functions[0]),
        keras.layers.Flatten(),
        keras.layers.Dense(16, activation=functions[1]),
        keras.layers.Dense(10, activation="softmax"),
    ]
    model = keras.Sequential(layers)
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy", metrics=["acc"])
    return model


def measure(name):
    """Every candidate trains in full, so the race takes no credit."""
    from deap_geaf import activations
    from deap_geaf.algorithms import seeded

    digits, megabytes = load_digits(), []
    X, y = digits.images[:1347, ..., None] / 16, digits.target[:1347]

    def note_memory(progress):
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        megabytes.append(sum(process.memory_info().rss for process in family) >> 20)

    started, settings = time.perf_counter(), activations.Settings(generations=RUNS[name][1])
    kind = getattr(activations, name)
    with kind(build, X, y, layers=2, settings=settings, epochs=4) as evaluator, seeded(0):
        toolbox = evaluator.toolbox()
        _, logbook = toolbox.evolve(
            toolbox.population(), race=[], callbacks=[note_memory], verbose=False
        )
    seconds, count = time.perf_counter() - started, logbook.counts["scored"]
    return count, round(seconds), round(60 * count / seconds), megabytes[1], megabytes[-1]


def in_a_process(name):
    environment = os.environ | {"KERAS_BACKEND": RUNS[name][0]}
    line = [sys.executable, __file__, name]
    return json.loads(subprocess.check_output(line, env=environment, stderr=subprocess.DEVNULL))


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(sys.argv[1])))
    else:
        print_machine()
        header = ("Evaluator", "Candidates", "Seconds", "A minute", "MB early", "MB at the end")
        print_table(header, [(name, *in_a_process(name)) for name in RUNS])

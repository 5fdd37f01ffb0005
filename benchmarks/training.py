"""The native trainer beside Keras and JAX, on one core: ``python benchmarks/training.py``."""

import argparse
import time

import numpy as np
from common import best_seconds, one_core, print_machine, print_table

from deap_geaf import activations, data
from deap_geaf.activations.problem import Problem, Replicates
from deap_geaf.activations.space import Network
from deap_geaf.activations.trainers.native.trainer import train
from deap_geaf.expressions import parse

ACTIVATION = "max(x, 0.1) - sin(x)"


def workload(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns)).astype(np.float32)
    return X, (X[:, 0] * X[:, 1] > 0).astype(np.float32)


def native_seconds(X, y, width, batch, epochs, replicates=1):
    """For one network, without early stopping, so that every step runs."""
    network = Network(
        (parse(ACTIVATION),) * 4, (width,) * 4, epochs=epochs, batch_size=batch, patience=None
    )
    problem, seeds = Problem(X, y), Replicates(range(replicates), np.arange(len(X)), [])
    steps = train(network, problem, seeds).steps
    assert (steps == epochs * len(X) // batch).all()
    return best_seconds(lambda: train(network, problem, seeds), 10, time.process_time) / replicates


def keras_seconds(X, y, width, batch, epochs, repeats=2, **options):
    """A new model each time, as each individual of a search needs."""
    import keras
    from keras import layers, ops

    def fit():
        hidden = [layers.Dense(width, lambda x: ops.maximum(x, 0.1) - ops.sin(x)) for _ in range(4)]
        model = keras.Sequential([keras.Input(X.shape[1:]), *hidden, layers.Dense(1, "sigmoid")])
        model.compile("adam", "binary_crossentropy", **options)
        model.fit(X, y, batch_size=batch, epochs=epochs, verbose=0)

    return best_seconds(fit, repeats, time.process_time)


def jax_seconds(X, y, width, batch, epochs):
    """Warm jitted steps inside one ``scan``, with compilation left out."""
    import jax
    import jax.numpy as jnp
    import optax

    sizes, rng = (X.shape[1], *[width] * 4, 1), np.random.default_rng(0)
    weights = [
        (jnp.array(rng.normal(0, a**-0.5, (a, b)), jnp.float32), jnp.zeros(b))
        for a, b in zip(sizes[:-1], sizes[1:], strict=True)  # noqa: RUF007
    ]
    adam = optax.adam(1e-3)

    def loss(weights, x, target):
        for kernel, bias in weights[:-1]:
            z = x @ kernel + bias
            x = jnp.maximum(z, 0.1) - jnp.sin(z)
        logits = (x @ weights[-1][0] + weights[-1][1])[:, 0]
        return optax.sigmoid_binary_cross_entropy(logits, target).mean()

    def step(state, rows):
        updates, moments = adam.update(jax.grad(loss)(state[0], *rows), state[1])
        return (optax.apply_updates(state[0], updates), moments), None

    batches = jnp.array(X.reshape(-1, batch, X.shape[1])), jnp.array(y.reshape(-1, batch))
    epoch = jax.jit(lambda state: jax.lax.scan(step, state, batches)[0])
    start = weights, adam.init(weights)
    return epochs * best_seconds(lambda: jax.block_until_ready(epoch(start)), 10, time.process_time)


def search_steps_a_second(X, y, seed):
    """Over a whole `paper` search of 100 generations, with all the Python around the kernel."""
    settings = activations.PRESETS["paper"].with_hidden_layers(3).changed(generations=100)
    started = time.process_time()
    evaluator = activations.Evaluator(activations.Dataset(X, y, settings), settings, seed, jobs=1)
    return activations.search(evaluator).training_steps / (time.process_time() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", help="Two classes to search on. By default 768 generated rows.")
    path = parser.parse_args().table
    table = path and data.load_table(path)
    X, _, y, _ = data.hold_out(*((table.X, table.y) if table else workload(768, 8)))
    with one_core():
        paper = (*workload(576, 8), 8, 4, 50)
        keras = keras_seconds(*paper)
        ways = {
            "Keras `fit`": keras,
            "Keras with XLA": keras_seconds(*paper, jit_compile=True, steps_per_execution=144),
            "Native, one network": native_seconds(*paper),
            "Native, each of 32 replicates": native_seconds(*paper, replicates=32),
        }
        rows = [(name, f"{s * 1e3:,.2f}", f"{keras / s:,.0f}×") for name, s in ways.items()]
        print_table(("8-8-8-8-8-1, 576 rows, batch 4, 50 epochs", "CPU ms", "Against Keras"), rows)

        rows = []
        for seed in range(3):  # in turns, since a shared host's speed drifts
            theirs = 576 // 4 * 50 / keras_seconds(*paper, repeats=1)
            ours = search_steps_a_second(X, y, seed)
            rows.append(
                (f"seed {seed}", f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:,.0f}×")
            )
        print_table(("Steps a second", "A whole `paper` search", "Keras `fit`", "Ratio"), rows)

        wide = (*workload(2560, 128), 128, 128, 20)
        ways = {
            "Keras with XLA": keras_seconds(*wide, jit_compile=True, steps_per_execution=20),
            "JAX, warm": jax_seconds(*wide),
            "Native": native_seconds(*wide),
        }
        rows = [(k, f"{s / 400 * 1e6:,.0f}", f"{s / ways['Native']:.2f}") for k, s in ways.items()]
        print_table(("Four layers of 128, batch 128", "µs a step", "Time against native"), rows)


if __name__ == "__main__":
    print_machine()
    main()

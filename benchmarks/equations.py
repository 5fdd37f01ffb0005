"""Physics-informed networks with evolved activations, beside tanh, sin and swish.

    python benchmarks/equations.py

All have two layers of 24, and 4,000 steps of Adam. The search, and each fixed function's choice of
a learning rate, go by the loss at other points, and never by the known solution inside the square.
"""

import argparse
import time
from functools import partial
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
from common import print_machine, print_table, remembered

from deap_geaf.activations import JaxEvaluator, Settings, search

RATES = (0.001, 0.003, 0.01, 0.03)
FIXED = ("tanh(x)", "sin(x)", "swish(x)")
VISCOSITY = 0.05


def init(key, functions):
    draw, shapes = jax.nn.initializers.glorot_uniform(), [*pairwise((2, 24, 24, 1))]
    keys = jax.random.split(key, len(shapes))
    return [(draw(k, shape), jnp.zeros(shape[1])) for k, shape in zip(keys, shapes, strict=True)]


def network(weights, functions, values):
    for (matrix, biases), function in zip(weights, [*functions, lambda x: x], strict=True):
        values = function(values @ matrix + biases)
    return values[:, 0]


def derivatives(u, points):
    """The values, and along each axis the first and the second derivative."""

    def along(axis):
        direction = jnp.broadcast_to(axis, points.shape)
        with_slope = partial(jax.jvp, u, tangents=(direction,))
        (values, first), (_, second) = jax.jvp(lambda p: with_slope((p,)), (points,), (direction,))
        return values, first, second

    return jax.vmap(along, out_axes=(None, 0, 0))(jnp.eye(2))


def helmholtz_solution(points):
    return jnp.sin(jnp.pi * points[:, 0]) * jnp.sin(2 * jnp.pi * points[:, 1])


def helmholtz(points, u, first, second):
    """u_xx + u_yy + u = f, given on all four sides."""
    source = (1 - 5 * jnp.pi**2) * helmholtz_solution(points)
    return (second.sum(axis=0) + u - source) / 20, abs(points).max(axis=1) == 1


def burgers_solution(points):
    """A front that travels at half the speed of the flow behind it."""
    return 0.5 - 0.5 * jnp.tanh((points[:, 0] - points[:, 1] / 2) / (4 * VISCOSITY))


def burgers(points, u, first, second):
    """u_t + u u_x = viscosity u_xx"""
    return first[1] + u * first[0] - VISCOSITY * second[0], at_start_or_ends(points)


def heat_solution(points):
    x, t = points.T
    return jnp.exp(-VISCOSITY * (2 * jnp.pi) ** 2 * (t + 1)) * jnp.sin(2 * jnp.pi * x)


def heat(points, u, first, second):
    """u_t = viscosity u_xx"""
    return first[1] - VISCOSITY * second[0], at_start_or_ends(points)


def at_start_or_ends(points):
    return (abs(points[:, 0]) == 1) | (points[:, 1] == -1)


EQUATIONS = {
    "Helmholtz": (helmholtz, helmholtz_solution),
    "Burgers": (burgers, burgers_solution),
    "heat": (heat, heat_solution),
}


def loss_of(equation, solution, weights, functions, points):
    u, first, second = derivatives(partial(network, weights, functions), points)
    residuals, given = equation(points, u, first, second)
    return jnp.mean(residuals**2) + jnp.mean((u - solution(points)) ** 2, where=given)


def drawn(count, seed):
    """Points in the square from -1 to 1, a quarter of them on its sides."""
    return np.clip(np.random.default_rng(seed).uniform(-1.15, 1.15, (count, 2)), -1, 1)


def measure(name, seed):
    equation, solution = EQUATIONS[name]
    loss, others, grid = partial(loss_of, equation, solution), drawn(2000, 1), drawn(10_000, 2)
    evaluator = JaxEvaluator(
        init, loss, layers=2, steps=4000, data=drawn(20_000, 0), batch_size=96, validation=others,
        predict=network, settings=Settings(learning_rates=RATES, generations=15),
        seed=seed,
    )  # fmt: skip

    def error(model):
        return float(
            np.linalg.norm(model.predict(grid) - solution(grid)) / np.linalg.norm(solution(grid))
        )

    started = time.perf_counter()
    winner = search(evaluator).model
    found = {"GEAF": error(winner), "seconds": time.perf_counter() - started}
    for text in FIXED:
        models = [evaluator.fit([text, text], learning_rate=rate) for rate in RATES]
        found[text] = error(min(models, key=lambda m: loss(m.weights, m.functions, others)))
    return found | {"activations": winner.activations}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument(
        "--results", default="runs/equations.jsonl", help="Delete it to start over."
    )
    arguments = parser.parse_args()
    print_machine()
    rows = []
    for key in ((name, seed) for name in EQUATIONS for seed in range(arguments.seeds)):
        found = remembered(arguments.results, key, partial(measure, *key))
        errors = (f"{found[name]:.1e}" for name in (*FIXED, "GEAF"))
        ratio = found["GEAF"] / min(found[name] for name in FIXED)
        functions = ", ".join(f"`{text}`" for text in found["activations"])
        rows.append((*key, *errors, f"{ratio:.2f}", round(found["seconds"]), functions))
    header = ("Relative error", "Seed", *FIXED, "GEAF", "Over the best", "Seconds", "Activations")
    print_table(header, rows)

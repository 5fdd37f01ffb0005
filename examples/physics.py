"""Evolve the activations of a physics-informed network, which learns from an equation alone.

A damped spring obeys u'' + 2 u' + 226 u = 0, with u(0) = 1 and u'(0) = -1.
"""

import jax
import jax.numpy as jnp
import numpy as np

from deap_geaf import activations
from deap_geaf.tracking import MLflowLogger


def init(key, functions):
    draw, shapes = jax.nn.initializers.glorot_uniform(), [(1, 16), (16, 16), (16, 1)]
    keys = jax.random.split(key, len(shapes))
    return [(draw(k, shape), jnp.zeros(shape[1])) for k, shape in zip(keys, shapes, strict=True)]


def position(weights, functions, t):
    values = 4 * t[:, None] - 2
    for (matrix, biases), function in zip(weights, [*functions, lambda x: x], strict=True):
        values = function(values @ matrix + biases)
    return values[:, 0]


def loss(weights, functions, t):
    """The first of the times is 0."""

    def with_speed(t):
        return jax.jvp(lambda t: position(weights, functions, t), [t], [jnp.ones_like(t)])

    (u, speed), (_, acceleration) = jax.jvp(with_speed, [t], [jnp.ones_like(t)])
    residuals = (acceleration + 2 * speed + 226 * u) / 100
    return jnp.mean(residuals**2) + (u[0] - 1) ** 2 + ((speed[0] + 1) / 15) ** 2


times, others = np.linspace(0, 1, 64), np.linspace(0, 1, 101)
settings = activations.Settings(learning_rates=0.01, generations=1, finalists=2)
evaluator = activations.JaxEvaluator(
    init, loss, layers=2, steps=2000, data=times, validation=others, predict=position,
    settings=settings,
)  # fmt: skip
with MLflowLogger(params={"seed": 0}) as logger:
    winner = activations.search(evaluator, callbacks=[logger]).model

truth = np.exp(-others) * np.cos(15 * others)
for model in (winner, evaluator.fit(["tanh", "tanh"]), evaluator.fit(["sin(x)", "sin(x)"])):
    print(f"{model.activations}: largest error {abs(model.predict(others) - truth).max():.5f}")

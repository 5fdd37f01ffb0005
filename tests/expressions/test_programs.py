"""Expressions as data, against JAX's own derivatives of the same expressions."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from deap_geaf.expressions import PRIMITIVES, parse, to_jax, to_numpy, to_torch
from deap_geaf.expressions.programs import Capacity, Program

X = np.array([-2.2, -0.7, 0.2, 0.9, 1.3], np.float32)
ARGUMENTS = ("x / 2 + 1.5", "0.7 * square(x)", "2")
NAMED = sorted(PRIMITIVES.keys() - {"add", "sub", "mul", "div", "neg", "cube"})
TEXTS = [
    *(f"{name}({', '.join(ARGUMENTS[: PRIMITIVES[name].arity])})" for name in NAMED),
    "x", "pow(x, 4) - pow(x, 3)", "0 * sin(x) * cos(x) + tanh(x)", "-x / (1 + x * x)",
    "sin(x) + cos(x) * (tanh(x) - exp(x) * (abs(x) - relu(x)))",
]  # fmt: skip


def test_every_primitive_has_its_value_and_slope_with_one_compilation():
    capacity, traces = Capacity().holding(map(parse, TEXTS)), []

    @jax.jit
    def run(program):
        traces.append(program)
        return jax.vmap(jax.value_and_grad(program))(X)

    for text in TEXTS:
        values, slopes = run(Program.of(parse(text), capacity))
        f, x = to_numpy(text), X.astype(float)
        np.testing.assert_allclose(values, f(x), 1e-4, 1e-5, err_msg=text)
        np.testing.assert_allclose(
            slopes, (f(x + 1e-6) - f(x - 1e-6)) / 2e-6, 1e-3, 1e-4, err_msg=text
        )
    assert len(traces) == 1


def test_derivatives_of_any_order_and_their_slopes_by_learned_constants():
    expression = parse("sin(learn(2) * x) * tanh(x + learn(0.5))")
    program = Program.of(expression, Capacity().holding([expression]))

    def ours(constants):
        return replace(program, learned=constants)

    def theirs(constants):
        return lambda x: jnp.sin(constants[0] * x) * jnp.tanh(x + constants[1])

    def third(make, constants):
        return jax.vmap(jax.grad(jax.jacfwd(jax.grad(make(constants)))))(X) @ X

    measured = jax.jit(jax.value_and_grad(third, 1), static_argnums=0)
    (value, slopes), expected = (measured(make, program.learned) for make in (ours, theirs))
    np.testing.assert_allclose(value, expected[0], 1e-4)
    np.testing.assert_allclose(slopes, expected[1], 1e-4)
    assert slopes[:2].all()


def test_a_pytorch_module_has_the_same_values_and_slopes_and_learns_its_constants():
    torch = pytest.importorskip("torch")
    for text in TEXTS:
        x = torch.tensor(X, requires_grad=True)
        values = to_torch(text)(x)
        values.sum().backward()
        expected = jax.vmap(jax.value_and_grad(to_jax(text)))(X)
        np.testing.assert_allclose([values.detach(), x.grad], expected, 1e-4, 1e-5, err_msg=text)
    module = to_torch("sin(learn(2) * x)")
    module(torch.tensor(X)).sum().backward()
    assert [c.grad.item() for c in module.parameters()] == pytest.approx([X @ np.cos(2 * X)], 1e-5)

"""JAX functions as vector code, against XLA."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from deap_geaf.simd.mapping import Elementwise, Mapped, as_rows, can_map, elementwise
from deap_geaf.simd.operations import OPERATIONS

RNG = np.random.default_rng(0)
EDGES = {
    "f": [0, -0.0, 1, -1, 0.5, -2.5, 3.5, 30, 1e10, -1e10, np.inf, -np.inf, np.nan],
    "i": [0, 1, -1, 7, -7, 31, 32, 2**31 - 1, -(2**31)],
    "u": [0, 1, 7, 31, 32, 2**31, 2**32 - 1],
    "b": [False, True],
}
DTYPES = {"f": np.float32, "i": np.int32, "u": np.uint32, "b": bool}
TWO = [
    "add",
    "sub",
    "mul",
    "div",
    "rem",
    "pow",
    "atan2",
    "max",
    "min",
    "eq",
    "ne",
    "lt",
    "le",
    "gt",
    "ge",
    "and",
    "or",
    "xor",
]
SPELLINGS = {
    **{name: getattr(lax, f"bitwise_{name}") for name in ("and", "or", "xor", "not")},
    "integer_pow": lambda x: lax.integer_pow(x, 3),
    "clamp": lambda low, x: lax.clamp(low, x, jnp.ones_like(x)),
}


def assert_as_xla(function, *arguments, rtol=1e-5, atol=1e-6):
    traced = jax.make_jaxpr(function)(*(array[0] for array in arguments))
    assert can_map(traced)
    ours = Mapped(traced)(as_rows(arguments), Elementwise(jnp.negative))
    theirs = jax.tree.leaves(jax.jit(jax.vmap(function))(*arguments))
    for place, (own, expected) in enumerate(zip(ours, theirs, strict=True)):
        assert own.dtype == expected.dtype
        exact = own.dtype.kind != "f"
        np.testing.assert_allclose(
            own, expected, 0 if exact else rtol, 0 if exact else atol, err_msg=str(place)
        )


@pytest.mark.parametrize("kind", OPERATIONS)
def test_every_operation_and_conversion_on_usual_and_extreme_numbers(kind):
    edges = np.array(EDGES[kind], DTYPES[kind])
    usual = RNG.uniform(0 if kind == "u" else -3, 3, (2, 100)).astype(DTYPES[kind])
    a, b = np.hstack([np.reshape(np.meshgrid(edges, edges), (2, -1)), usual])

    def everything(a, b):
        results = [a.astype(dtype) for dtype in DTYPES.values()]
        for name in sorted(OPERATIONS[kind].keys() - ({"clamp"} if kind == "b" else set())):
            binary = name in TWO or name.startswith(("shift", "clamp"))
            results.append((SPELLINGS.get(name) or getattr(lax, name))(*(a, b)[: 1 + binary]))
        return results

    assert_as_xla(everything, a, b)


def test_arrays_and_their_reductions():
    def arrays(x, i):
        table = jnp.arange(12.0).reshape(3, 4)
        return (
            x.T.reshape(2, 6)[::-1, 1::2], jnp.stack([x, 2 * x], 1), jnp.split(x, [1], 1),
            jnp.concatenate([x, table]), [*x], table[i], x[i, i], x @ x.T, x.sum(0), x.prod(),
            x.max(1), x.min(), (x > 0).any(0), (x > 0).all(), x.argmax(1), x.round().argmin(0),
            jnp.einsum("ab,ab->a", x, table), jax.nn.one_hot(i, 3), jax.nn.relu(x), x % 0.7,
            jnp.linalg.norm(x),
        )  # fmt: skip

    assert_as_xla(arrays, RNG.normal(size=(21, 3, 4)).astype("f"), RNG.integers(-5, 5, 21, "i"))


def test_random_numbers_are_jax_s_own():
    def draws(seed):
        first, second = jax.random.split(jax.random.fold_in(jax.random.key(seed), seed))
        return (
            jax.random.uniform(first, (2, 2)), jax.random.normal(second, (5,)),
            jax.random.randint(first, (), -3, 10), jax.random.bernoulli(second),
            jax.random.bits(jax.random.PRNGKey(seed)),
        )  # fmt: skip

    assert_as_xla(draws, RNG.integers(0, 2**32, 300, np.uint32))


def test_branches_and_loops_of_each_lane_s_own_length():
    def loops(x, n):
        def step(carry):
            i, key, total = carry
            key, draw = jax.random.split(key)
            return (
                i + 1,
                key,
                total + jax.random.uniform(draw) * lax.cond(i % 2, jnp.sin, abs, x[0]),
            )

        total = lax.while_loop(lambda carry: carry[0] < n, step, (0, jax.random.key(n), 0.0))[2]
        scanned = lax.scan(lambda sum, own: (sum * x[1] + own, sum), 1.0, x, reverse=True)
        return total, scanned, lax.switch(n, [jnp.sum, jnp.max, jnp.min], x)

    assert_as_xla(loops, RNG.normal(size=(19, 3)).astype("f"), RNG.integers(0, 9, 19, "i"))


def test_the_elementwise_function_is_chosen_at_each_call():
    mapped = Mapped(jax.make_jaxpr(lambda x: elementwise(x + 1).sum())(np.zeros(3, "f")))
    x = RNG.normal(size=(10, 3)).astype("f")
    for name in ("sin", "square"):
        (sums,) = mapped(as_rows(x), Elementwise(getattr(jnp, name)))
        np.testing.assert_allclose(sums, getattr(np, name)(x + 1).sum(axis=1), atol=1e-5)


@pytest.mark.parametrize(
    "function",
    [jnp.sort, lambda x: x.astype(jnp.int8), lambda x: jnp.outer(jnp.ones(9000), x).sum()],
)
def test_what_has_no_rule_or_is_large_is_left_to_xla(function):
    assert not can_map(jax.make_jaxpr(function)(np.zeros(3, "f")))

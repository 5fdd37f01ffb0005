"""``jax.vmap`` for a small function with a long loop, such as an episode of a simulator.

XLA runs such a loop as dozens of passes over arrays in every step, and takes its sines one at a
time. Here a vector of calls runs from start to end in the processor's registers.
"""

from collections.abc import Callable
from itertools import islice
from typing import Any

import jax
import numpy as np
from jax.extend import core
from llvmlite import ir
from numba.core import cgutils

from deap_geaf.simd.jaxprs import Cells, Emitter, each, size_of
from deap_geaf.simd.machine_code import SIGNATURE, MachineCode
from deap_geaf.simd.operations import VECTORS, convert
from deap_geaf.simd.vectors import FLOATS, INDEX, LANES, Memory, Value, span

#: Unrolled code takes longer to compile the larger it is, so more operations are left to XLA.
MAX_SIZE = 8000

_ELEMENTWISE = core.Primitive("elementwise")
_ELEMENTWISE.def_abstract_eval(lambda x: x)

#: Stands, in a mapped function, for the ``Elementwise`` that it will be run with.
elementwise: Callable[[Any], Any] = _ELEMENTWISE.bind


def can_map(traced: core.ClosedJaxpr) -> bool:
    """Whether it is small, and made of what ``Mapped`` has rules for."""
    has_usual_keys = jax.config.jax_threefry_partitionable
    return has_usual_keys and size_of(traced.jaxpr, [_ELEMENTWISE.name]) <= MAX_SIZE


class Elementwise:
    """A JAX function of one float, compiled apart from the functions that call it."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        traced = jax.make_jaxpr(function)(np.float32(0))

        def body(_: Any, source: Memory, target: Memory, count: Value, __: Value) -> None:
            for at in span(0, count * LANES, LANES):
                target[at] = Emitter({})(traced, np.array(source[at], object))[0].item()

        self.code = MachineCode(body)


class Mapped:
    """A traced function, compiled to run on many rows of arguments at once."""

    def __init__(self, traced: core.ClosedJaxpr) -> None:
        self._traced = traced
        self._reads, self._writes = (
            sum(aval.size for aval in avals) for avals in (traced.in_avals, traced.out_avals)
        )
        self._code = MachineCode(self._body)

    def __call__(self, rows: np.ndarray, inner: Elementwise) -> list[np.ndarray]:
        """Each result for each of ``rows``, which ``as_rows`` makes."""
        count, blocks = len(rows), -(-len(rows) // LANES)
        padded = rows[np.arange(blocks * LANES).clip(max=count - 1)] if count % LANES else rows
        source = np.ascontiguousarray(padded.reshape(blocks, LANES, self._reads).swapaxes(1, 2))
        target = np.empty((blocks, self._writes, LANES), np.uint32)
        self._code.call(source.ctypes.data, target.ctypes.data, blocks, inner.code.address)
        words, results = target.swapaxes(1, 2).reshape(-1, self._writes)[:count], []
        for aval in self._traced.out_avals:
            own, words = words[:, : aval.size].reshape(count, *aval.shape), words[:, aval.size :]
            results.append(own != 0 if aval.dtype == bool else own.view(aval.dtype))
        return results

    def _body(
        self, builder: Any, source: Memory, target: Memory, blocks: Value, address: Value
    ) -> None:
        def call_inner(_: Any, x: Cells) -> Cells:
            room = cgutils.alloca_once(builder, ir.FloatType(), size=x.size * LANES)
            scratch, places = Memory(room), range(0, x.size * LANES, LANES)
            for place, value in zip(places, x.flat, strict=True):
                scratch[place] = value
            inner = builder.inttoptr(address.raw, SIGNATURE.as_pointer())
            builder.call(inner, [room, room, INDEX(x.size), INDEX(0)])
            return np.array([scratch[place] for place in places], object)

        for block in span(0, blocks):
            reading = source + block * (self._reads * LANES)
            words = (reading[i * LANES] for i in range(self._reads))
            arguments = [
                np.array([_from_word(word, aval.dtype) for word in islice(words, aval.size)])
                .reshape(aval.shape)
                for aval in self._traced.in_avals
            ]  # fmt: skip
            results = Emitter({_ELEMENTWISE.name: call_inner})(self._traced, *arguments)
            writing = target + block * (self._writes * LANES)
            for i, value in enumerate(np.concatenate([each(_to_word, x).ravel() for x in results])):
                writing[i * LANES] = value


def as_rows(arguments: Any) -> np.ndarray:
    """A tree of arrays with one first axis, as a matrix of 32-bit words."""
    leaves = [leaf.reshape(len(leaf), -1) for leaf in jax.tree.leaves(arguments)]
    return np.hstack(
        [x.astype(np.uint32) if x.dtype == bool else x.view(np.uint32) for x in leaves]
    )


def _from_word(word: Value, dtype: np.dtype) -> Value:
    return (
        word if dtype.kind == "f" else convert(word.cast("bitcast", VECTORS["u"]), "u", dtype.kind)
    )


def _to_word(value: Value) -> Value:
    whole = convert(value, "b", "u") if value.raw.type == VECTORS["b"] else value
    return whole.cast("bitcast", FLOATS)

"""A traced JAX function (a jaxpr) as vector instructions.

Each array of the function becomes a NumPy array of vectors, whose lanes are separate calls. So a
reshape or a slice costs nothing, and arithmetic is unrolled.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import jax
import numpy as np
from jax.extend import core

from deap_geaf.simd.keys import Key
from deap_geaf.simd.operations import OPERATIONS, PARAMETERS, VECTORS, constant, convert
from deap_geaf.simd.vectors import INTEGERS, Value, Variable, fma, repeating, where

#: An array whose elements are vectors, or keys.
Cells = np.ndarray
Jaxpr = Any
Equation = Any
#: From an equation and its operands to its result, or to a list of them.
Rule = Callable[..., Any]

_DTYPES = ("float32", "int32", "uint32", "bool", "key<fry>")
_REDUCTIONS = {"sum": "add", "prod": "mul", "max": "max", "min": "min", "and": "and", "or": "or"}


def size_of(jaxpr: Jaxpr, more_rules: Sequence[str] = ()) -> float:
    """About how many instructions it unrolls to; infinite if it has something without a rule."""
    total = 0.0
    for equation in jaxpr.eqns:
        name = equation.primitive.name
        arrays = [variable.aval for variable in (*equation.invars, *equation.outvars)]
        if not all(str(getattr(one, "dtype", "")) in _DTYPES and one.size for one in arrays):
            return math.inf
        if name not in (*_RULES, *more_rules) and not _operation(equation):
            return math.inf
        if equation.params.get("num_streams", 1) > 1 or equation.params.get("order"):
            return math.inf  # random bits in another arrangement than that of `Key.bits`
        inner = [size_of(one, more_rules) for one in core.jaxprs_in_params(equation.params)]
        own = max((array.size for array in arrays), default=0)
        total += sum(inner) * equation.params.get("length", 1) if inner else own
    return total


class Emitter:
    """Writes jaxprs. ``rules`` are for primitives of the caller's own."""

    def __init__(self, rules: Mapping[str, Rule]) -> None:
        control = {name: partial(rule, self) for name, rule in _CONTROL.items()}
        self._rules: dict[str, Rule] = {**_ARRAYS, **control, **rules}

    def __call__(self, closed: Jaxpr, *arguments: Cells) -> list[Cells]:
        """The function's results."""
        jaxpr, given = closed.jaxpr, (*map(constants, closed.consts), *arguments)
        known = dict(zip((*jaxpr.constvars, *jaxpr.invars), given, strict=True))

        def read(atom: Any) -> Cells:
            if isinstance(atom, core.Literal):
                return constants(np.asarray(atom.val, _dtype(atom)))
            return known[atom]

        for equation in jaxpr.eqns:
            rule = self._rules.get(equation.primitive.name, _elementwise)
            results = rule(equation, *map(read, equation.invars))
            results = results if isinstance(results, list | tuple) else [results]
            for variable, result in zip(equation.outvars, results, strict=True):
                known[variable] = np.asarray(result, object).reshape(variable.aval.shape)
        return [*map(read, jaxpr.outvars)]


def constants(array: Any) -> Cells:
    """Numbers or keys that are the same in every lane."""
    if str(getattr(array, "dtype", "")).startswith("key"):
        return _wrap_keys(constants(jax.random.key_data(array)))
    numbers = np.asarray(array)
    return np.array([*map(constant, numbers.flat)], object).reshape(numbers.shape)


def each(function: Callable[..., Any], *arrays: Any) -> Cells:
    """The function's result for each element of the arrays, which are broadcast together."""
    arrays = np.broadcast_arrays(*arrays)
    results = map(function, *(array.ravel().tolist() for array in arrays), strict=True)
    return np.fromiter(results, object).reshape(arrays[0].shape)


def _dtype(atom: Any) -> Any:
    return atom.aval.dtype


def _kind(atom: Any) -> str:
    return getattr(_dtype(atom), "kind", "key")


def _operation(equation: Equation, name: str | None = None) -> Any:
    kind = _kind(equation.invars[0]) if equation.invars else ""
    return OPERATIONS.get(kind, {}).get(name or equation.primitive.name)


def _elementwise(equation: Equation, *operands: Cells) -> Cells:
    options = {name: equation.params[name] for name in PARAMETERS if name in equation.params}
    return each(partial(_operation(equation), **options), *operands)


def _either(mask: Value, a: Any, b: Any) -> Any:
    if isinstance(a, Key):
        return Key(where(mask, a.high, b.high), where(mask, a.low, b.low))
    return a if a is b else where(mask, a, b)


def _pick(index: Value, *options: Any) -> Any:
    """The option at each lane's index, which is clamped to those that there are."""
    if index.raw.type == VECTORS["b"]:
        return _either(index, options[1], options[0])
    chosen = options[0]
    for place, option in enumerate(options[1:], 1):
        chosen = _either(index >= place, option, chosen)
    return chosen


def _broadcast(equation: Equation, x: Cells) -> Cells:
    shape, kept = equation.params["shape"], equation.params["broadcast_dimensions"]
    new = [axis for axis in range(len(shape)) if axis not in kept]
    return np.broadcast_to(np.expand_dims(x, tuple(new)), shape)


def _slice(equation: Equation, x: Cells) -> Cells:
    starts, ends = equation.params["start_indices"], equation.params["limit_indices"]
    strides = equation.params["strides"] or [1] * x.ndim
    return x[*map(slice, starts, ends, strides, strict=True)]


def _dynamic_slice(equation: Equation, x: Cells, *starts: Cells) -> Cells:
    for axis, size in enumerate(equation.params["slice_sizes"]):
        windows = [x.take(range(at, at + size), axis) for at in range(x.shape[axis] - size + 1)]
        x = each(_pick, starts[axis], *windows)
    return x


def _reducing(name: str, equation: Equation, x: Cells) -> Cells:
    axes = equation.params["axes"]
    rows = np.moveaxis(x, axes, range(len(axes))).reshape(-1, equation.outvars[0].aval.size)
    return reduce(partial(each, _operation(equation, name)), rows)


def _first_extreme(comparison: str, equation: Equation, x: Cells) -> Cells:
    beats = _operation(equation, comparison)

    def place_in(*values: Value) -> Value:
        best, place = values[0], Value(INTEGERS(0))
        for k, value in enumerate(values[1:], 1):
            wins = beats(value, best) | (value.differs(value) & best.equals(best))
            best, place = where(wins, value, best), where(wins, place.like(k), place)
        return place

    (axis,) = equation.params["axes"]
    rows = np.moveaxis(x, axis, -1).reshape(-1, x.shape[axis])
    return np.array([place_in(*row) for row in rows], object)


def _dot(equation: Equation, a: Cells, b: Cells) -> Cells:
    def as_rows(x: Cells, summed: Sequence[int], batch: Sequence[int]) -> Cells:
        free = [axis for axis in range(x.ndim) if axis not in (*batch, *summed)]
        sizes = (math.prod(x.shape[axis] for axis in axes) for axes in (batch, free, summed))
        return x.transpose(*batch, *free, *summed).reshape(*sizes)

    def inner(row: Cells, column: Cells) -> Value:
        total = row[0] * column[0]
        for one, other in zip(row[1:], column[1:], strict=True):
            total = fma(one, other, total) if total.is_float else total + one * other
        return total

    kind = _kind(equation.outvars[0])
    a, b = (
        as_rows(each(partial(convert, source=_kind(atom), target=kind), x), summed, batch)
        for atom, x, summed, batch in zip(
            equation.invars, (a, b), *equation.params["dimension_numbers"], strict=True
        )
    )
    pairs = zip(a, b, strict=True)
    return np.array([inner(r, c) for rows, columns in pairs for r in rows for c in columns], object)


def _iota(equation: Equation) -> Cells:
    numbers = np.indices(equation.params["shape"])[equation.params["dimension"]]
    return constants(numbers.astype(equation.params["dtype"]))


def _draw(method: Callable[[Key, int], Any], equation: Equation, keys: Cells) -> Cells:
    return each(method, keys[..., None], np.arange(math.prod(equation.params["shape"])))


def _wrap_keys(words: Cells) -> Cells:
    return each(Key, words[..., 0], words[..., 1])


def _unwrap_keys(keys: Cells) -> Cells:
    return np.array([(key.high, key.low) for key in keys.flat], object)


_ARRAYS: dict[str, Rule] = {
    **dict.fromkeys(("copy", "stop_gradient", "squeeze"), lambda _, x: x),
    **{f"reduce_{name}": partial(_reducing, own) for name, own in _REDUCTIONS.items()},
    "reshape": lambda e, x: x.transpose(e.params["dimensions"] or range(x.ndim)),
    "transpose": lambda e, x: x.transpose(e.params["permutation"]),
    "rev": lambda e, x: np.flip(x, e.params["dimensions"]),
    "concatenate": lambda e, *parts: np.concatenate(parts, e.params["dimension"]),
    "stack": lambda e, *parts: np.stack(parts, e.params["axis"]),
    "unstack": lambda e, x: np.unstack(x, axis=e.params["axis"]),
    "split": lambda e, x: np.split(x, np.cumsum(e.params["sizes"])[:-1], e.params["axis"]),
    "broadcast_in_dim": _broadcast,
    "slice": _slice,
    "dynamic_slice": _dynamic_slice,
    "iota": _iota,
    "select_n": lambda _, *operands: each(_pick, *operands),
    "argmax": partial(_first_extreme, "gt"),
    "argmin": partial(_first_extreme, "lt"),
    "dot_general": _dot,
    "convert_element_type": lambda e, x: each(
        partial(convert, source=_kind(e.invars[0]), target=_kind(e.outvars[0])), x
    ),
    "bitcast_convert_type": lambda e, x: each(
        lambda one: one.cast("bitcast", VECTORS[_kind(e.outvars[0])]), x
    ),
    "random_seed": lambda _, seeds: each(lambda seed: Key(seed.like(0), seed), seeds),
    "random_fold_in": lambda _, keys, numbers: each(Key.child, keys, numbers),
    "random_split": partial(_draw, Key.child),
    "random_bits": partial(_draw, Key.bits),
    "random_wrap": lambda _, words: _wrap_keys(words),
    "random_unwrap": lambda _, keys: _unwrap_keys(keys),
}


def _cond(emit: Emitter, equation: Equation, index: Cells, *operands: Cells) -> list[Cells]:
    """Lanes may differ, so every branch runs."""
    outcomes = [emit(branch, *operands) for branch in equation.params["branches"]]
    return [each(_pick, index, *options) for options in zip(*outcomes, strict=True)]


def _scan(emit: Emitter, equation: Equation, *operands: Cells) -> list[Cells]:
    """Unrolled. What is scanned over, and what is stacked, has one axis more than in the body."""
    body, steps = equation.params["jaxpr"], range(equation.params["length"])
    order = -1 if equation.params["reverse"] else 1
    whole = sum(x.ndim == aval.ndim for x, aval in zip(operands, body.in_avals, strict=True))
    results = zip(equation.outvars, body.out_avals, strict=True)
    carried = sum(variable.aval.ndim == aval.ndim for variable, aval in results)
    fixed, carry, rows = operands[: whole - carried], operands[whole - carried : whole], []
    for step in steps[::order]:
        made = emit(body, *fixed, *carry, *(x[step, ...] for x in operands[whole:]))
        carry = tuple(made[:carried])
        rows.append(made[carried:])
    return [*carry, *(np.stack(column[::order]) for column in zip(*rows, strict=True))]


def _while(emit: Emitter, equation: Equation, *operands: Cells) -> list[Cells]:
    """The loop goes on while any lane does, and the others keep what they ended with."""
    test, body = equation.params["cond_jaxpr"], equation.params["body_jaxpr"]
    first = equation.params["cond_nconsts"]
    last = first + equation.params["body_nconsts"]
    slots = [each(_Slot, x) for x in operands[last:]]

    def carry() -> list[Cells]:
        return [each(_Slot.read, own) for own in slots]

    with repeating() as leave_unless:
        before = carry()
        going = emit(test, *operands[:first], *before)[0].item()
        leave_unless(going.any())
        after = emit(body, *operands[first:last], *before)
        for own, new, old in zip(slots, after, before, strict=True):
            each(_Slot.write, own, each(partial(_either, going), new, old))
    return carry()


class _Slot:
    """A variable that can hold a key too."""

    def __init__(self, initial: Value | Key) -> None:
        self._parts = [*map(Variable, _parts_of(initial))]

    def read(self) -> Value | Key:
        first, *rest = (part.value for part in self._parts)
        return Key(first, *rest) if rest else first

    def write(self, new: Value | Key) -> None:
        for part, value in zip(self._parts, _parts_of(new), strict=True):
            part.value = value


def _parts_of(cell: Value | Key) -> tuple[Value, ...]:
    return (cell.high, cell.low) if isinstance(cell, Key) else (cell,)


_CONTROL: dict[str, Rule] = {
    "jit": lambda emit, e, *operands: emit(e.params["jaxpr"], *operands),
    "custom_jvp_call": lambda emit, e, *operands: emit(e.params["call_jaxpr"], *operands),
    "cond": _cond,
    "scan": _scan,
    "while": _while,
}
_RULES = (*_ARRAYS, *_CONTROL)

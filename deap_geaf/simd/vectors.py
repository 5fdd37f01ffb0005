"""Explicit SIMD, for Numba or for an LLVM module of its own.

A function marked ``@inline`` runs once, at compile time. Its arguments are ``Value`` objects
whose operators emit LLVM instructions, so Python loops in it are unrolled, while ``span``,
``when`` and ``cases`` emit loops and branches that are decided at run time.
"""

import inspect
import platform
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

import llvmlite.binding
import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

FEATURES = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
if FEATURES is None:
    FEATURES = llvmlite.binding.get_host_cpu_features().flatten()

#: Floats in a vector. Lanes never mix, so the width changes the speed and not the results.
LANES = 16 if "+avx512f" in FEATURES else 8

FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(32), LANES)
INDEX = ir.IntType(64)

_builder: ContextVar[Any] = ContextVar("builder")


@contextmanager
def emitting(builder: Any) -> Iterator[None]:
    """Inside ``with``, values write their instructions with this builder."""
    token = _builder.set(builder)
    try:
        yield
    finally:
        _builder.reset(token)


def _arithmetic(on_floats: str, on_integers: str = "", *, swap: bool = False) -> Any:
    def operator(self: Value, other: Any) -> Value:
        if not isinstance(other, Value | int | float):
            return NotImplemented
        operands = [self.raw, self.like(other).raw][:: -1 if swap else 1]
        return Value(
            getattr(_builder.get(), on_floats if self.is_float else on_integers)(*operands)
        )

    return operator


def _comparison(symbol: str) -> Any:
    def operator(self: Value, other: Any) -> Value:
        builder = _builder.get()
        floats = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
        compare = floats if self.is_float else builder.icmp_signed
        return Value(compare(symbol, self.raw, self.like(other).raw))

    return operator


class Value:
    """A number, a vector or a mask in the code being generated."""

    def __init__(self, raw: Any) -> None:
        self.raw = raw

    @property
    def is_float(self) -> bool:
        return isinstance(getattr(self.raw.type, "element", self.raw.type), ir.FloatType)

    def like(self, other: Value | float) -> Value:
        """A Python number as a constant of this value's type."""
        if isinstance(other, Value):
            return other
        return Value(ir.Constant(self.raw.type, float(other) if self.is_float else int(other)))

    def cast(self, instruction: str, to: Any) -> Value:
        """Convert with an LLVM instruction such as ``bitcast`` or ``sitofp``."""
        return Value(getattr(_builder.get(), instruction)(self.raw, to))

    def combine(self, instruction: str, other: Value | float) -> Value:
        """An LLVM instruction that has no operator here, such as ``lshr``."""
        return Value(getattr(_builder.get(), instruction)(self.raw, self.like(other).raw))

    def any(self) -> Value:
        """Whether a mask is set in any lane."""
        return self.cast("bitcast", ir.IntType(LANES)).differs(0)

    def __neg__(self) -> Value:
        return Value(_builder.get().fneg(self.raw))

    def __bool__(self) -> bool:
        raise TypeError("a Value is known only at run time; use when() or where()")

    __add__ = __radd__ = _arithmetic("fadd", "add")
    __mul__ = __rmul__ = _arithmetic("fmul", "mul")
    __sub__, __rsub__ = _arithmetic("fsub", "sub"), _arithmetic("fsub", "sub", swap=True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", swap=True)
    __floordiv__ = _arithmetic("", "udiv")
    __and__, __or__ = _arithmetic("", "and_"), _arithmetic("", "or_")
    __xor__ = _arithmetic("", "xor")
    __lshift__, __rshift__ = _arithmetic("", "shl"), _arithmetic("", "ashr")
    __lt__, __le__ = _comparison("<"), _comparison("<=")
    __gt__, __ge__ = _comparison(">"), _comparison(">=")
    equals, differs = _comparison("=="), _comparison("!=")


class Memory:
    """An array of floats. Indexing reads or writes the whole vector that starts there."""

    def __init__(self, pointer: Any) -> None:
        self.pointer = pointer

    def __add__(self, offset: Value | int) -> Memory:
        return Memory(_builder.get().gep(self.pointer, [index(offset).raw], inbounds=True))

    def __getitem__(self, offset: Value | int) -> Value:
        return Value(_builder.get().load(self._vector_at(offset), align=4))

    def __setitem__(self, offset: Value | int, vector: Value) -> None:
        _builder.get().store(vector.raw, self._vector_at(offset), align=4)

    def broadcast(self, offset: Value | int) -> Value:
        """The one float at ``offset``, in every lane."""
        return splat(Value(_builder.get().load((self + offset).pointer)))

    def _vector_at(self, offset: Value | int) -> Any:
        return _builder.get().bitcast((self + offset).pointer, FLOATS.as_pointer())


class Variable:
    """A value that changes inside a ``span`` or a ``when``. LLVM keeps it in a register."""

    def __init__(self, initial: Value) -> None:
        self._slot = cgutils.alloca_once(_builder.get(), initial.raw.type)
        self.value = initial

    @property
    def value(self) -> Value:
        return Value(_builder.get().load(self._slot))

    @value.setter
    def value(self, value: Value) -> None:
        _builder.get().store(value.raw, self._slot)


def index(number: Value | int) -> Value:
    """A Python integer as a constant offset or count."""
    return number if isinstance(number, Value) else Value(INDEX(number))


def splat(number: Value | float) -> Value:
    """A vector with the same float in every lane. A vector passes through."""
    if not isinstance(number, Value):
        return Value(FLOATS(float(number)))
    if isinstance(number.raw.type, ir.VectorType):
        return number
    first = _builder.get().insert_element(FLOATS(ir.Undefined), number.raw, ir.IntType(32)(0))
    return Value(_builder.get().shuffle_vector(first, first, INTEGERS(0)))


def interleave(a: Value, b: Value) -> Iterator[Value]:
    """a0, b0, a1, b1 and so on, as two vectors."""
    for start in (0, LANES // 2):
        order = [start + lane // 2 + lane % 2 * LANES for lane in range(LANES)]
        yield Value(_builder.get().shuffle_vector(a.raw, b.raw, INTEGERS(order)))


def where(mask: Value, a: Value | float, b: Value | float) -> Value:
    """``a`` in the lanes where the mask is set, ``b`` in the others."""
    return Value(_builder.get().select(mask.raw, splat(a).raw, splat(b).raw))


def llvm(name: str, *arguments: Value | float) -> Value:
    """Call one of LLVM's functions on vectors of floats, such as ``sqrt`` or ``fabs``."""
    signature = ir.FunctionType(FLOATS, [FLOATS] * len(arguments))
    builder = _builder.get()
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f32")
    return Value(builder.call(function, [splat(argument).raw for argument in arguments]))


def fma(a: Value | float, b: Value | float, c: Value | float) -> Value:
    """``a * b + c``, in one instruction where the processor has it."""
    return llvm("fmuladd", a, b, c)


def span(start: Value | int, stop: Value | int, step: int = 1) -> Iterator[Value]:
    """A run-time ``range``: the body of ``for i in span(...)`` is emitted once, as a loop."""
    bounds = (index(bound).raw for bound in (start, stop, step))
    with cgutils.for_range_slice(_builder.get(), *bounds) as (counter, _):
        yield Value(counter)


@contextmanager
def when(condition: Value, *, likely: bool | None = None) -> Iterator[None]:
    """A run-time ``if``."""
    with _builder.get().if_then(condition.raw, likely=likely):
        yield


@contextmanager
def repeating() -> Iterator[Callable[[Value], None]]:
    """A run-time ``while True``. The body calls what this yields with the condition to go on."""
    builder = _builder.get()
    start, end = builder.append_basic_block("repeat"), builder.append_basic_block("end")

    def leave_unless(condition: Value) -> None:
        rest = builder.append_basic_block("rest")
        builder.cbranch(condition.raw, rest, end)
        builder.position_at_end(rest)

    builder.branch(start)
    builder.position_at_end(start)
    yield leave_unless
    builder.branch(start)
    builder.position_at_end(end)


def cases(selector: Value, options: Iterable[int]) -> Iterator[int]:
    """A run-time ``switch``: the loop's body is emitted once for each option."""
    builder = _builder.get()
    end = builder.append_basic_block("end")
    switch = builder.switch(selector.raw, end)
    for option in options:
        block = builder.append_basic_block(f"case{option}")
        switch.add_case(selector.like(option).raw, block)
        builder.position_at_end(block)
        yield option
        builder.branch(end)
    builder.position_at_end(end)


def inline(body: Callable[..., None]) -> Any:
    """Make ``body`` callable from Numba code, emitted in place at each call.

    Arrays of float32 arrive as ``Memory``, numbers as ``Value``, and records of int64 as
    namespaces of ``Value``.
    """

    def typer(_: Any, *kinds: Any) -> Any:
        inspect.signature(body).bind(*kinds)

        def emit(context: Any, builder: Any, _: Any, packed: Any) -> None:
            raws = cgutils.unpack_tuple(builder, packed[0])
            with emitting(builder):
                body(*(_wrap(context, kind, raw) for kind, raw in zip(kinds, raws, strict=True)))

        return types.void(types.StarArgTuple.from_types(kinds)), emit

    typer.__name__ = body.__name__
    return intrinsic(typer)


def _wrap(context: Any, kind: Any, raw: Any) -> Any:
    builder = _builder.get()
    if isinstance(kind, types.Array):
        return Memory(context.make_array(kind)(context, builder, raw).data)
    if isinstance(kind, types.Record):
        fields = {
            name: cgutils.get_record_member(builder, raw, kind.offset(name), INDEX)
            for name in kind.fields
        }
        return SimpleNamespace(**{name: Value(builder.load(at)) for name, at in fields.items()})
    return Value(raw)


def _flush_denormals(_: Any, enable: Any) -> Any:
    """Treat denormal floats as zero in this thread, and return the earlier choice.

    Adam's moments decay into that range, where x86 processors are many times slower.
    """

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        if platform.machine().lower() not in ("x86_64", "amd64"):
            return arguments[0]
        word, flags = ir.IntType(32), 0x8040
        slot = cgutils.alloca_once(builder, word)
        signature = ir.FunctionType(ir.VoidType(), [slot.type])
        read, write = (
            cgutils.get_or_insert_function(builder.module, signature, f"llvm.x86.sse.{name}mxcsr")
            for name in ("st", "ld")
        )
        builder.call(read, [slot])
        earlier = builder.load(slot)
        wanted = builder.select(arguments[0], word(flags), word(0))
        builder.store(builder.or_(builder.and_(earlier, word(~flags)), wanted), slot)
        builder.call(write, [slot])
        return builder.icmp_unsigned("!=", builder.and_(earlier, word(flags)), word(0))

    return types.boolean(types.boolean), emit


flush_denormals: Any = intrinsic(_flush_denormals)

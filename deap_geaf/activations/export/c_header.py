"""A model as one C header, which ``header.h`` frames."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from string import Template
from typing import NamedTuple

import numpy as np

from deap_geaf.activations.forward import Program
from deap_geaf.activations.model import Model
from deap_geaf.activations.outputs import decode_outputs
from deap_geaf.data.encoding import Columns, Encoding, number_value, restore_values
from deap_geaf.exporting.c_tracer import CTracer, identifier, literal, string
from deap_geaf.exporting.symbols import Symbol
from deap_geaf.expressions import PRIMITIVES


class _Step(NamedTuple):
    """A row of the header's table of steps, with the weights that it walks."""

    kind: str
    value: int
    reads: int
    writes: int
    program: Program = (("x", 0.0),)
    weights: np.ndarray = np.empty(0)


def to_c_header(model: Model, name: str = "model") -> str:
    """The header's text. Its names begin with ``name``, so that a program can hold several."""
    prefix = identifier(name)
    encoding, head, steps = model.preprocessor, model.head(), [*_steps(model)]
    programs = list(dict.fromkeys(step.program for step in steps))
    labels = [str(label) for label in head.target.classes] or head.columns
    levels = [
        (column, index, level)
        for column, known in zip(encoding.text, encoding.categories, strict=True)
        for index, level in enumerate(known)
    ]
    weights = [literal(value) for step in steps for value in step.weights.ravel()]
    numbers = _numbers(model)
    texts = [*encoding.column_names, *labels, *(level for _, _, level in levels)]
    # With pointers of four bytes.
    tables = 4 * len(texts) + 8 * len(levels) + 16 * len(steps) + 20 * len(numbers)
    dense = [step for step in steps if step.kind in ("DENSE", "LAST")]
    inputs = max(len(member.weights[0]) - 1 for member in model.members)
    widest = max(step.writes for step in dense)
    n_values = max(len(model.values) * len(encoding.numeric), 1)
    return Template((files(__package__) / "header.h").read_text(encoding="utf-8")).substitute(
        prefix=prefix,
        PREFIX=prefix.upper(),
        columns=encoding.n_columns,
        numeric=len(encoding.numeric),
        numbers=numbers.shape[1],
        n_values=n_values,
        inputs=inputs,
        outputs=len(labels),
        classes=len(head.target.classes),
        widest=widest,
        flash=4 * (len(weights) + numbers.size) + tables + sum(len(t.encode()) + 1 for t in texts),
        ram=4 * (n_values + inputs + 2 * widest),
        names=_block((f"{string(name)}," for name in encoding.column_names), 2),
        labels=_block((f"{string(label)}," for label in labels), 2),
        levels=_block(
            [*(f"{{{c}, {i}, {string(text)}}}," for c, i, text in levels), "{0, 0, 0}"], 2
        ),
        scalings=_block([*_scalings(encoding, numbers)] or ["{0, 1, 0, {0}}"], 2),
        weights=_block(textwrap.wrap(", ".join(weights), 92, break_on_hyphens=False), 2),
        steps=_block(
            (
                f"{{{kind}, {value}, {reads}, {writes}, {prefix}_f{programs.index(program)}}},"
                for kind, value, reads, writes, program, _ in steps
            ),
            2,
        ),
        values=_block(_values(model, numbers.shape[1] - 1), 2),
        others=_block(_other_inputs(encoding), 1),
        functions="\n\n".join(_functions(programs, prefix)),
        decode=_block(_decode(model), 1),
        restore=_block(_restore(model), 1),
    )


def _steps(model: Model) -> Iterator[_Step]:
    places = {name: place for place, name in enumerate(model.values)}
    for value, banks, layers in (member.plan for member in model.members):
        yield _Step("START", places.get(value, 0), 0, model.n_inputs)
        for name, program, numbers in banks:
            yield _Step(
                "BANK", places[name], numbers.shape[1], len(numbers) - 2, program, numbers.T
            )
        for i, (program, weights) in enumerate(layers, 1):
            kind = "LAST" if i == len(layers) else "DENSE"
            yield _Step(kind, 0, len(weights) - 1, weights.shape[1], program, weights)


def _numbers(model: Model) -> np.ndarray:
    """A row for each number and date: what fills a gap, and the knots if any network needs them."""
    fill, knots = model.preprocessor.raw_fill[:, None], model.preprocessor.knots
    return np.hstack([fill, np.array(knots)]) if "quantile" in model.values else fill


def _scalings(encoding: Encoding, numbers: np.ndarray) -> Iterator[str]:
    """Columns are centred as doubles, since a float would lose the seconds of a date."""
    for mean, scale, column, own in zip(
        encoding.mean, encoding.scale, encoding.numeric, numbers, strict=True
    ):
        yield f"{{{mean}, {scale}, {column}, {{{', '.join(map(literal, own))}}}}},"


def _values(model: Model, knots: int) -> Iterator[str]:
    xp, encoding = CTracer(), model.preprocessor
    fill, *at = (Symbol(xp, f"numbers[{i}]") for i in range(1 + knots))
    names = model.values or ["raw"]  # so that no variable is unused
    values = [number_value(xp, name, Symbol(xp, "x"), fill, encoding.limit, at) for name in names]
    return xp.body(f"values[{{index}} * {len(encoding.numeric)} + c] = {{value}};", values)


def _other_inputs(encoding: Encoding) -> Iterator[str]:
    xp, numeric = CTracer(), [f"columns[{i}]" for i in encoding.numeric]
    seconds = [
        xp.row([f"(float)({numeric[i]} - floor({numeric[i]} / {period}) * {period})"])
        for i, period in encoding.cycles
    ]
    # Of the numbers, only whether they are missing counts here.
    numbers, codes = (
        xp.row([f"(float)columns[{i}]" for i in places])
        for places in (encoding.numeric, encoding.text)
    )
    blocks = encoding.other_inputs(xp, Columns(numbers, seconds, codes))
    return xp.body("others[{index}] = {value};", [one for block in blocks for one in block[0]])


def _decode(model: Model) -> Iterator[str]:
    xp = CTracer()
    last = xp.row([f"last[{i}]" for i in range(model.members[0].weights[-1].shape[1])])
    outputs = decode_outputs(xp, last, model.loss)
    return xp.body("total[{index}] += {value};", outputs[0])


def _restore(model: Model) -> Iterator[str]:
    xp, target = CTracer("double"), model.target
    means = xp.row([f"outputs[{k}] / {len(model.members)}" for k in range(target.width)])
    values = restore_values(xp, means, target.mean, target.scale, target.log_offset)
    return xp.body("outputs[{index}] = {value};", values[0])


def _functions(programs: Sequence[Program], prefix: str) -> Iterator[str]:
    """The primitives in use, from their one table, and then the activations that call them."""
    used = {name for program in programs for name, _ in program}
    for name in sorted(used & PRIMITIVES.keys()):
        xp, (arity, function, _) = CTracer(), PRIMITIVES[name]
        result = function(xp, *(Symbol(xp, letter) for letter in "abc"[:arity]))
        arguments = ", ".join(f"float {letter}" for letter in "abc"[:arity])
        body = _block(xp.body("return {value};", [result]), 1)
        yield f"static inline float {prefix}_op_{name}({arguments}) {{\n    {body}\n}}"
    for i, program in enumerate(programs):
        stack: list[str] = []
        for name, value in program:
            if name in PRIMITIVES:
                arity = PRIMITIVES[name].arity
                stack[-arity:] = [f"{prefix}_op_{name}({', '.join(stack[-arity:])})"]
            else:
                stack.append("x" if name == "x" else literal(value))
        yield f"static inline float {prefix}_f{i}(float x) {{\n    return {stack[0]};\n}}"


def _block(lines: Iterable[str], depth: int) -> str:
    return ("\n" + "    " * depth).join(lines)

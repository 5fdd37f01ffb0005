"""A model as one C header, which ``header.h`` frames."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import zip_longest
from string import Template

from deap_geaf.activations.export.c_tracer import CTracer, literal, string
from deap_geaf.activations.export.symbols import Symbol
from deap_geaf.activations.model import Model
from deap_geaf.activations.outputs import decode_outputs
from deap_geaf.data.encoding import Encoding, restore_values
from deap_geaf.expressions import PRIMITIVES, Expression
from deap_geaf.expressions.opcodes import postfix
from deap_geaf.expressions.tree import X


def to_c_header(model: Model, name: str = "model") -> str:
    """The header's text. Its names begin with ``name``, so that a program can hold several."""
    prefix = re.sub(r"^(?![a-z])", "model_", re.sub(r"[^a-z0-9]", "_", name.lower()))
    encoding, head = model.preprocessor, model.head()
    layers = [
        (weights, expression or X, i == len(member.weights))
        for member in model.members
        for i, (weights, expression) in enumerate(
            zip_longest(member.weights, member.expressions), 1
        )
    ]
    expressions = list(dict.fromkeys(expression for _, expression, _ in layers))
    labels = [str(label) for label in head.target.classes] or head.columns
    levels = [
        (column, index, level)
        for column, known in zip(encoding.text, encoding.categories, strict=True)
        for index, level in enumerate(known)
    ]
    texts = [*encoding.column_names, *labels, *(level for _, _, level in levels)]
    widest = max(weights.shape[1] for weights, _, _ in layers)
    tables = 4 * len(texts) + 8 * len(levels) + 16 * len(layers)  # with pointers of four bytes
    numbers = [literal(value) for weights, _, _ in layers for value in weights.ravel()]
    return Template((files(__package__) / "header.h").read_text(encoding="utf-8")).substitute(
        prefix=prefix,
        PREFIX=prefix.upper(),
        columns=encoding.n_columns,
        inputs=encoding.n_inputs,
        outputs=len(labels),
        widest=widest,
        flash=4 * len(numbers) + tables + sum(len(text.encode()) + 1 for text in texts),
        ram=4 * (encoding.n_inputs + 2 * widest),
        names=_block((f"{string(name)}," for name in encoding.column_names), 2),
        labels=_block((f"{string(label)}," for label in labels), 2),
        levels=_block(
            [*(f"{{{c}, {i}, {string(text)}}}," for c, i, text in levels), "{0, 0, 0}"], 2
        ),
        weights=_block(textwrap.wrap(", ".join(numbers), 92, break_on_hyphens=False), 2),
        layers=_block(
            (
                f"{{{len(w) - 1}, {w.shape[1]}, {last:d}, {prefix}_f{expressions.index(f)}}},"
                for w, f, last in layers
            ),
            2,
        ),
        encode=_block(_encode(encoding), 1),
        functions="\n\n".join(_functions(expressions, prefix)),
        decode=_block(_decode(model), 1),
        restore=_block(_restore(model), 2),
    )


def _encode(encoding: Encoding) -> Iterator[str]:
    """Columns are centred as doubles, since a float would lose the seconds of a date."""
    xp, numeric = CTracer(), [f"columns[{i}]" for i in encoding.numeric]
    scales = zip(numeric, encoding.mean, encoding.scale, strict=True)
    scaled = xp.row([f"(float)(({x} - {mean}) / {scale})" for x, mean, scale in scales])
    seconds = [
        xp.row([f"(float)({numeric[i]} - floor({numeric[i]} / {period}) * {period})"])
        for i, period in encoding.cycles
    ]
    codes = xp.row([f"(float)columns[{i}]" for i in encoding.text])
    inputs = encoding.assemble(xp, scaled, seconds, codes)
    return xp.body("inputs[{index}] = {value};", inputs[0])


def _decode(model: Model) -> Iterator[str]:
    xp = CTracer()
    last = xp.row([f"last[{i}]" for i in range(model.members[0].weights[-1].shape[1])])
    outputs = decode_outputs(xp, last, model.loss)
    return xp.body("total[{index}] += {value};", outputs[0])


def _restore(model: Model) -> Iterator[str]:
    xp, target = CTracer("double"), model.target
    mean = xp.declare(f"outputs[k] / {len(model.members)}")
    value = restore_values(xp, mean, target.mean, target.scale, target.log_offset)
    return xp.body("outputs[k] = {value};", [value])


def _functions(expressions: Sequence[Expression], prefix: str) -> Iterator[str]:
    """The primitives in use, from their one table, and then the activations that call them."""
    used = {name for expression in expressions for name, _ in postfix(expression)}
    for name in sorted(used & PRIMITIVES.keys()):
        xp, (arity, function, _) = CTracer(), PRIMITIVES[name]
        result = function(xp, *(Symbol(xp, letter) for letter in "abc"[:arity]))
        arguments = ", ".join(f"float {letter}" for letter in "abc"[:arity])
        body = _block(xp.body("return {value};", [result]), 1)
        yield f"static inline float {prefix}_op_{name}({arguments}) {{\n    {body}\n}}"
    for i, expression in enumerate(expressions):
        stack: list[str] = []
        for name, value in postfix(expression):
            if name in PRIMITIVES:
                arity = PRIMITIVES[name].arity
                stack[-arity:] = [f"{prefix}_op_{name}({', '.join(stack[-arity:])})"]
            else:
                stack.append("x" if name == "x" else literal(value))
        yield f"static inline float {prefix}_f{i}(float x) {{\n    return {stack[0]};\n}}"


def _block(lines: Iterable[str], depth: int) -> str:
    return ("\n" + "    " * depth).join(lines)

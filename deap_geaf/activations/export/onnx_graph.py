"""A model as an ONNX graph of standard operators."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from deap_geaf.activations.forward import mean_outputs
from deap_geaf.activations.model import Model
from deap_geaf.data.encoding import Columns, Encoding, restore_values
from deap_geaf.errors import import_extra
from deap_geaf.exporting.symbols import Symbol, Tracer

_OPSET, _IR_VERSION = 17, 8
# The others are NumPy's names with a capital.
_OPERATORS = {
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "negative": "Neg",
    "power": "Pow",
    "less_equal": "LessOrEqual",
    "logical_or": "Or",
    "isnan": "IsNaN",
    "matmul": "MatMul",
}


class _OnnxTracer(Tracer):
    """Adds nodes to a graph. Its numbers become constants of one type."""

    def __init__(self, nodes: list[Any], dtype: type[np.floating]) -> None:
        self._nodes, self._dtype, self._onnx = nodes, dtype, import_extra("onnx", "onnx")

    def apply(self, name: str, *arguments: Any) -> Symbol:
        return self.node(_OPERATORS.get(name, name.capitalize()), *arguments)

    def node(self, operator: str, *arguments: Any, **attributes: object) -> Symbol:
        inputs = [a if isinstance(a, Symbol) else self.constant(a, self._dtype) for a in arguments]
        names, output = [symbol.name for symbol in inputs], f"t{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, names, [output], **attributes))
        return Symbol(self, output)

    def constant(self, value: Any, dtype: type[np.number]) -> Symbol:
        return self.node(
            "Constant", value=self._onnx.numpy_helper.from_array(np.array(value, dtype))
        )

    def cast(self, x: Symbol) -> Symbol:
        return self.node(
            "Cast", x, to=self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(self._dtype))
        )

    def take(self, x: Symbol, places: Iterable[int], axis: int) -> Symbol:
        return self.node("Gather", x, self.constant([*places], np.int64), axis=axis)

    def concatenate(self, blocks: Sequence[Symbol], axis: int) -> Symbol:
        return self.node("Concat", *blocks, axis=axis)

    def reshape(self, x: Symbol, shape: tuple[int, ...]) -> Symbol:
        return self.node("Reshape", x, self.constant(shape, np.int64))

    def full_like(self, x: Symbol, value: float) -> Symbol:
        return self.node("Expand", value, self.node("Shape", x))

    def max(self, x: Symbol, axis: int, keepdims: bool) -> Symbol:
        return self.node("ReduceMax", x, axes=[axis])

    def sum(self, x: Symbol, axis: int, keepdims: bool) -> Symbol:
        return self.node("ReduceSum", x, self.constant([axis], np.int64))

    # ONNX lacks these two, and log(1 + x) or exp(x) - 1 would lose a small x.
    def log1p(self, x: Symbol) -> Symbol:
        rounded = x + 1
        return self.where(self.equal(rounded, 1), x, self.log(rounded) * x / (rounded - 1))

    def expm1(self, x: Symbol) -> Symbol:
        return self.tanh(x / 2) * (self.exp(x) + 1)


def to_onnx_model(model: Model) -> Any:
    """From float64 ``columns`` to float64 ``outputs``: probabilities, or a column for each value.

    NaN is a missing number. A text column is given as the index of its category, or -1, and a date
    as seconds since 1970.
    """
    onnx, nodes = import_extra("onnx", "onnx"), list[Any]()
    single, double = _OnnxTracer(nodes, np.float32), _OnnxTracer(nodes, np.float64)
    plans, target = [member.plan for member in model.members], model.target
    columns = _standardise(single, double, model.preprocessor)
    mean = double.cast(mean_outputs(single, plans, model.preprocessor, columns, model.loss))
    outputs = restore_values(double, mean, target.mean, target.scale, target.log_offset)
    nodes.append(onnx.helper.make_node("Identity", [outputs.name], ["outputs"]))

    widths = {"columns": model.preprocessor.n_columns, "outputs": target.width}
    first, last = (
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.DOUBLE, ["rows", width])
        for name, width in widths.items()
    )
    return onnx.helper.make_model(
        onnx.helper.make_graph(nodes, "model", [first], [last]),
        producer_name="deap_geaf",
        ir_version=_IR_VERSION,
        opset_imports=[onnx.helper.make_opsetid("", _OPSET)],
    )


def _standardise(single: _OnnxTracer, double: _OnnxTracer, encoding: Encoding) -> Columns:
    columns, scaled, seconds = Symbol(double, "columns"), None, []
    if encoding.numeric:
        numbers = double.take(columns, encoding.numeric, axis=1)
        scaled = single.cast((numbers - encoding.mean) / encoding.scale)
        for i, period in encoding.cycles:
            signed = double.node("Mod", numbers[:, i : i + 1], period, fmod=1)
            seconds.append(single.cast(double.node("Mod", signed + period, period, fmod=1)))
    codes = single.cast(double.take(columns, encoding.text, axis=1)) if encoding.text else None
    return Columns(scaled, seconds, codes)

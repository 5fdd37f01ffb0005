"""Functions on vectors, compiled by LLVM for this processor and loaded into this process."""

import ctypes
import time
from collections.abc import Callable
from typing import Any

import llvmlite.binding as binding
from llvmlite import ir

from deap_geaf.compiling import CLOCKS
from deap_geaf.simd.vectors import FEATURES, INDEX, Memory, Value, emitting

_FLOAT_POINTER = ir.FloatType().as_pointer()
#: Every function takes floats to read, floats to write, a count, and another function's address.
SIGNATURE = ir.FunctionType(ir.VoidType(), [_FLOAT_POINTER, _FLOAT_POINTER, INDEX, INDEX])
_CALLABLE = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 2)

_seconds = 0.0
CLOCKS.append(lambda: _seconds)


class MachineCode:
    """Compiles what ``body(builder, source, target, count, address)`` writes.

    A call releases the GIL. The code lives as long as this object.
    """

    def __init__(self, body: Callable[[Any, Memory, Memory, Value, Value], None]) -> None:
        global _seconds
        started, module = time.perf_counter(), ir.Module()
        function = ir.Function(module, SIGNATURE, "run")
        builder = ir.IRBuilder(function.append_basic_block())
        source, target, count, address = function.args
        with emitting(builder):
            body(builder, Memory(source), Memory(target), Value(count), Value(address))
        builder.ret_void()
        self._engine = _compile(str(module))
        self.address: int = self._engine.get_function_address("run")
        self.call = _CALLABLE(self.address)
        _seconds += time.perf_counter() - started


def _compile(text: str) -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    machine = target.create_target_machine(binding.get_host_cpu_name(), FEATURES, opt=1, jit=True)
    module = binding.parse_assembly(text)
    # The code is vectorised and unrolled as it is written, so three quick passes do.
    passes = binding.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_new_gvn_pass()
    passes.add_aggressive_dce_pass()
    passes.run(module, binding.create_pass_builder(machine, binding.PipelineTuningOptions(1)))
    engine = binding.create_mcjit_compiler(module, machine)
    engine.finalize_object()
    return engine

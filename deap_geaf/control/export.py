"""Controllers as one Python file that needs NumPy alone, or as one C header."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from importlib.resources import files
from itertools import count
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from deap_geaf.control.circuit import advance, blank_memory
from deap_geaf.control.controller import Controller
from deap_geaf.control.stepping import arrays_of, map_arrays
from deap_geaf.errors import InputError
from deap_geaf.exporting.c_tracer import CTracer, identifier, string
from deap_geaf.exporting.files import drafting
from deap_geaf.exporting.python_source import bundle
from deap_geaf.expressions import primitives
from deap_geaf.storage import StrPath

#: By the names of their tasks.
Controllers = Mapping[str, Controller]

_HEAD = '''"""Controllers evolved with deap_geaf. TASKS lists their names.

act = controller(task); act.reset(); action = act(observation)
"""
'''
_TAIL = """
inf = math.inf
_CONTROLLERS = {controllers}
TASKS = list(_CONTROLLERS)


def controller(task=None):
    task = TASKS[0] if task is None and len(TASKS) == 1 else task
    if task not in TASKS:
        raise ValueError(f"unknown task {{task!r}}; choose from {{TASKS}}")
    return Controller(*_CONTROLLERS[task])
"""


def export(controllers: Controllers, format: str, path: StrPath) -> None:
    """Write them as ``numpy`` or as ``c``. Nothing that exists is overwritten."""
    path = Path(path)
    writers: Mapping[str, Callable[[Controllers], str]] = {
        "numpy": to_numpy_source,
        "c": partial(to_c_header, name=path.stem),
    }
    if format not in writers:
        raise InputError(f"controllers are exported as numpy or c, not as {format}")
    with drafting(path) as draft:
        draft.write_text(writers[format](controllers), encoding="utf-8")


def to_numpy_source(controllers: Controllers) -> str:
    """The file's text. It carries this package's own code for a step."""
    entries = (
        f"    {task!r}: {_spelled([one.circuit, [*map(list, one.activation)], one.interface])},\n"
        for task, one in controllers.items()
    )
    tail = _TAIL.format(controllers=f"{{\n{''.join(entries)}}}")
    return "\n\n".join([_HEAD, bundle(Controller.__module__), tail])


def to_c_header(controllers: Controllers, name: str = "model") -> str:
    """The header's text. Its names begin with ``name``, so that a program can hold several."""
    prefix, wirings = identifier(name), [one.interface for one in controllers.values()]
    bodies, memories = zip(*map(_traced, controllers.values()), strict=True)
    signature = "const float *observation, const float *memory, float *next, float *action"
    functions = (
        f"static inline float {prefix}_step{i}({signature}) {{\n    {'\n    '.join(body)}\n}}"
        for i, body in enumerate(bodies)
    )
    rows = (
        f"{{{string(task)}, {seen.size}, {seen.first}, {seen.choices}, {done.size}, {memory}, "
        f"{prefix}_step{i}}},"
        for i, task, (_, seen, done, _), memory in zip(count(), controllers, wirings, memories)
    )
    return Template((files(__package__) / "header.h").read_text(encoding="utf-8")).substitute(
        prefix=prefix,
        PREFIX=prefix.upper(),
        count=len(controllers),
        observations=max(one.observations.size for one in wirings),
        actions=max(one.actions.size for one in wirings),
        memory=max(*memories, 1),  # C has no empty arrays
        functions="\n\n".join(functions),
        tasks="\n    ".join(rows),
    )


def _spelled(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"np.array({value.tolist()}, np.float32)"
    if hasattr(value, "_fields"):
        return f"{type(value).__name__}({', '.join(map(_spelled, value))})"
    return f"[{', '.join(map(_spelled, value))}]" if isinstance(value, list) else repr(value)


def _traced(one: Controller) -> tuple[list[str], int]:
    """A step's statements, and the size of its memory. It returns the sum of its logits."""
    xp, wiring, blank = CTracer(), one.interface, blank_memory(np, one.circuit)

    def step(memory: Any) -> tuple[np.ndarray, Any]:
        (observation,) = xp.row([f"observation[{i}]" for i in range(wiring.observations.size)])
        activate = np.frompyfunc(partial(primitives.run_postfix, one.activation, xp), 1, 1)
        return advance(
            xp, one.circuit, memory, wiring.scale(wiring.read(xp, observation)), activate
        )

    def remembered(places: Iterator[int], array: np.ndarray) -> np.ndarray:
        return xp.row([f"memory[{next(places)}]" for _ in array.flat]).reshape(array.shape)

    # A step hands back the very arrays that it does not change, and those need no room.
    pairs = zip(arrays_of(blank), arrays_of(step(blank)[1]), strict=True)
    changing, places = {id(old) for old, new in pairs if new is not old}, count()
    logits, after = step(
        map_arrays(lambda x: remembered(places, x) if id(x) in changing else x, blank)
    )
    kept = [value for array in arrays_of(after) if array.dtype == object for value in array.flat]
    statements = [
        "(void)memory, (void)next;",
        *xp.body("next[{index}] = {value};", kept),
        *xp.body(
            "action[{index}] = {value};", np.ravel(np.array(wiring.action(xp, logits), object))
        ),
        *xp.body("return {value};", [logits.sum()]),
    ]
    return statements, len(kept)

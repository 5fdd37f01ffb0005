"""This package's own modules, as parts of a file that stands alone."""

import ast
import inspect
from types import ModuleType


def body_of(module: ModuleType) -> str:
    """A module without its docstring, and without the imports that the file itself satisfies."""
    source = inspect.getsource(module)
    lines = source.splitlines()[ast.parse(source).body[0].end_lineno :]
    return "\n".join(line for line in lines if not line.startswith("from deap_geaf")).strip()

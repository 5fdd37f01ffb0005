"""This package's own modules, as one file that stands alone."""

import ast
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def bundle(module: str) -> str:
    """A module's source, after that of every module of ours that it needs. None is imported."""
    bodies: dict[str, str] = {}
    _add(module, bodies)
    return "\n\n\n".join(bodies.values()) + "\n"


def _add(module: str, bodies: dict[str, str]) -> None:
    """Without its docstring, and without the imports that the file itself satisfies."""
    path = _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
    docstring, *statements = ast.parse("".join(lines)).body
    dropped = [docstring]
    for statement in statements:
        if isinstance(statement, ast.ImportFrom) and str(statement.module).startswith("deap_geaf."):
            dropped.append(statement)
            if statement.module not in bodies:
                _add(str(statement.module), bodies)
    for statement in reversed(dropped):
        del lines[statement.lineno - 1 : statement.end_lineno]
    bodies[module] = "".join(lines).strip()

"""The command that repeats a run, from the options that the run has kept."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import typer

from deap_geaf.cli.commands import app

#: These say where a run goes and what works on it. They change no result.
_INCIDENTAL = ("out", "json", "jobs", "scheduler", "tracking")
_FILES = ("data", "test", "grammar", "input_grammar", "config", "data_dir")


def command_line(command: str, options: Mapping[str, Any]) -> str:
    """With the seed, and every option that is not at its default."""
    words = ["deap-geaf", command]
    for parameter in typer.main.get_command(app).commands[command].params:  # type: ignore[attr-defined]
        name, value = parameter.name, options.get(parameter.name)
        is_default = value == parameter.default and name != "seed"
        if value is not None and not is_default and name not in _INCIDENTAL:
            words += _spelled(parameter, near_here(value) if name in _FILES else value)
    return shlex.join(words)


def near_here(path: str) -> str:
    """A file inside the present folder, as one would type it there."""
    if not Path(path).is_relative_to(Path.cwd()):
        return path
    inner = str(Path(path).relative_to(Path.cwd()))
    return f"./{inner}" if inner.startswith("-") else inner


def _spelled(parameter: Any, value: Any) -> Iterator[str]:
    flag = parameter.opts[0]
    for one in value if isinstance(value, list) else [value]:
        if isinstance(one, bool):
            yield flag if one else parameter.secondary_opts[0]
        elif not flag.startswith("-"):
            yield str(one)
        else:
            yield from (flag, str(one).removesuffix(".0") if isinstance(one, float) else str(one))

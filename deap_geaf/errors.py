"""Errors that users can act on, and checks that raise them."""

from collections.abc import Collection
from importlib import import_module
from typing import Any


class InputError(ValueError):
    """Input that cannot be used. The message names the cause; commands print only that."""


class MissingExtra(ImportError):
    """An optional dependency is not installed. The message says how to get it."""


def check_range(name: str, value: float | None, low: float, high: float = float("inf")) -> None:
    """Refuse a number outside ``low..high``, or NaN, or None."""
    if value is None or not low <= value <= high:
        expected = f"at least {low}" if high == float("inf") else f"between {low} and {high}"
        raise InputError(f"{name} must be {expected}, not {value}")


def check_shares(**shares: float) -> None:
    """Refuse any of them that is not from 0 to 1."""
    for name, share in shares.items():
        check_range(name, share, 0, 1)


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of ``choices``."""
    if value not in choices:
        raise InputError(f"unknown {name} {value!r}; choose from {', '.join(map(str, choices))}")


def import_extra(module: str, extra: str) -> Any:
    """Import an optional dependency, or say how to get it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"this needs {error.name}, from the {extra!r} extra: "
            f'run pip install ".[{extra}]" in a clone of deap_geaf'
        ) from error

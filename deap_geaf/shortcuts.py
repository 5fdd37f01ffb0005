"""Aliases of a toolbox that do the work of others more quickly, until a user replaces those."""

from typing import Any

from deap import base


def stand_in(toolbox: base.Toolbox, name: str, *originals: str) -> None:
    """Declare that an alias stands for these others, as they are now."""
    getattr(toolbox, name).stands_for = {alias: getattr(toolbox, alias) for alias in originals}


def shortcut(toolbox: base.Toolbox, name: str) -> Any:
    """The alias; None if there is none, or if one that it stands for was replaced or decorated."""
    found = getattr(toolbox, name, None)
    originals = getattr(found, "stands_for", {}).items()
    return found if all(getattr(toolbox, alias, None) is one for alias, one in originals) else None

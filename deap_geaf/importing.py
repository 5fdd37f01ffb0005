"""Loading large libraries quickly, in a process that is ours alone."""

import gc
from importlib import import_module
from types import ModuleType


def import_for_good(name: str) -> ModuleType:
    """What an import makes lives as long as the process, so no collection needs to visit it."""
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()

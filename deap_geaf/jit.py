"""Numba compilation, with a disk cache that notices changes in other files too."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache

_PACKAGE = Path(__file__).parent
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_LEAN: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True}


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls, and that makes or returns no array.

    It can then do without reference counting, which would dominate an inner loop.
    """
    return numba.njit(**_OPTIONS, **_LEAN)(function)


def kernel(*sources: str, allocates: bool = True) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function once for each machine, and release the GIL while it runs.

    Numba's own cache watches the function's file alone, and would load stale code after a change
    to what it calls. ``sources`` are patterns of those other files, within the package.
    """
    paths = sorted(path for pattern in ("jit.py", *sources) for path in _PACKAGE.glob(pattern))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()

    class Cache(FunctionCache):
        def _index_key(self, *arguments: Any) -> Any:
            return *super()._index_key(*arguments), digest

    def decorate(function: Callable[..., Any]) -> Any:
        options: dict[str, Any] = _OPTIONS | {"_nrt": allocates}
        compiled = numba.njit(**options)(function)
        compiled._cache = Cache(function)
        return compiled

    return decorate

"""Numba compilation, with a disk cache that notices changes in other files too."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache

from deap_geaf.compiling import CLOCKS

_PACKAGE = Path(__file__).parent
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_LEAN: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True}

_TIMER = event.TimingListener()
event.register("numba:compiler_lock", _TIMER)
CLOCKS.append(lambda: _TIMER.duration if _TIMER.done else 0.0)


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls, and that makes or returns no array.

    It can then do without reference counting, which would dominate an inner loop.
    """
    return numba.njit(**_OPTIONS, **_LEAN)(function)


def allocating(function: Callable[..., Any]) -> Any:
    """Compile a function that makes arrays, and that a ``helper`` may call."""
    options: dict[str, Any] = {"_nrt": True}  # it would otherwise take after its caller
    return numba.njit(**options)(function)


def kernel(*sources: str, allocates: bool = True) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function once for each machine, and release the GIL while it runs.

    Numba's own cache watches the function's file alone, and would load stale code after a change
    to what it calls. ``sources`` are patterns of those other files, within the package.
    Where no cache folder is writable, each process compiles for itself.
    """
    digest = _digest(("jit.py", *sources))

    class Files(CompileResultCacheImpl):
        # In the names and not in the index, whose numbered files two versions could both claim.
        def get_filename_base(self, fullname: str, abiflags: str) -> str:
            return super().get_filename_base(f"{fullname}-{digest}", abiflags)

    class Cache(_OptionalCache):
        _impl_class = Files  # type: ignore[assignment]

    def decorate(function: Callable[..., Any]) -> Any:
        options: dict[str, Any] = _OPTIONS | {"_nrt": allocates}
        compiled = numba.njit(**options)(function)
        with suppress(RuntimeError):  # Numba found no folder to write in
            compiled._cache = Cache(function)
        return compiled

    return decorate


class _OptionalCache(FunctionCache):
    """A full disk, or another user's files, cost a compilation and not the run."""

    def load_overload(self, sig: object, target_context: object) -> object:
        try:
            return super().load_overload(sig, target_context)
        except OSError:
            return None

    def save_overload(self, sig: object, data: object) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def _digest(patterns: Iterable[str]) -> str:
    digest = hashlib.sha256()
    for pattern in patterns:
        paths = sorted(_PACKAGE.glob(pattern))
        if not paths:  # a file that has moved would no longer be watched
            raise FileNotFoundError(f"a kernel's source {pattern} is not in {_PACKAGE}")
        for path in paths:
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]

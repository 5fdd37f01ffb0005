"""Calls in a child process, which runs this file as its script.

It uses ``subprocess`` because ``multiprocessing`` refuses children to a daemonic Dask worker.
"""

import math
import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from queue import SimpleQueue

import cloudpickle

_this_thread = threading.local()


def call_in_child[T](function: Callable[[], T], lifetime: float = math.inf) -> T:
    """``function()`` in a process that this thread keeps for ``lifetime`` calls."""
    if not hasattr(_this_thread, "child") or _this_thread.child.poll() is not None:
        _this_thread.child = _Child(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # or a signal to the worker would look like a failed call
        )
    result, error = pickle.loads(_this_thread.child.ask(cloudpickle.dumps(function)))
    _this_thread.child.calls += 1
    if _this_thread.child.calls >= lifetime:
        end_child()
    if error is not None:
        raise error
    return result


def end_child() -> None:
    """End this thread's process, if it has one."""
    vars(_this_thread).pop("child", None)


class _Child(subprocess.Popen[bytes]):
    calls = 0

    def ask(self, call: bytes) -> bytes:
        assert self.stdin is not None
        assert self.stdout is not None
        try:
            pickle.dump((sys.path, call), self.stdin)
            self.stdin.flush()
            return pickle.load(self.stdout)
        except BrokenPipeError, EOFError:
            raise ChildProcessError(f"a child process ended with status {self.wait()}") from None

    def __del__(self) -> None:
        """An in-process worker ends with its threads, while their process goes on."""
        with self:
            self.kill()


def _serve() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a call reads or prints must stay out of those two.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    calls: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                sys.path[:], call = pickle.load(requests)
                calls.put(call)
        finally:  # the parent has gone, perhaps in the middle of a call
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        pickle.dump(_answer(calls.get()), answers)
        answers.flush()


def _answer(call: bytes) -> bytes:
    try:
        return cloudpickle.dumps((pickle.loads(call)(), None))
    except Exception as error:
        error.add_note(traceback.format_exc())  # a pickle drops the traceback
        return cloudpickle.dumps((None, error))


if __name__ == "__main__":
    _serve()

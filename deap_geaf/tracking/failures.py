"""The ways in which a call to MLflow fails, and waiting out those that pass."""

import re
import time
from collections.abc import Callable
from typing import Any

from mlflow.exceptions import MlflowException, RestException
from requests import HTTPError, exceptions

# Seconds to go on trying: before any sign of life, while all is well, and after giving up once.
_FIRST_PATIENCE, _USUAL_PATIENCE, _WORN_PATIENCE = 6.0, 15.0, 2.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0


def is_unreachable(error: BaseException) -> bool:
    """The server is dead or frozen."""
    return _stems_from(error, exceptions.ConnectionError, exceptions.Timeout)


def is_rejection(error: BaseException) -> bool:
    """MLflow will never take what was sent."""
    if isinstance(error, MlflowException) and error.get_http_status_code() == 400:
        return True
    return _http_status(error) in (400, 413, 414, 422)


def is_missing(error: BaseException) -> bool:
    """An id means nothing in this store."""
    absent = isinstance(error, MlflowException) and error.error_code == "RESOURCE_DOES_NOT_EXIST"
    return absent or is_rejection(error)


def cause(error: BaseException) -> str:
    """One line, without the credentials that a URL may hold. MLflow's advice stays whole."""
    text = " ".join(f"{type(error).__name__}: {error}".split())
    text = re.sub(r"(?<=://)\S*@|\?\S+", "", text)
    longest = 160 if is_unreachable(error) else 1000
    return text if len(text) <= longest else text[: longest - 3] + "..."


class Patience:
    """Repeats a request while the server answers that it is busy.

    MLflow's own retries cannot be used: they also wait for a server that is dead or frozen.
    """

    def __init__(self) -> None:
        self._seconds = _FIRST_PATIENCE

    def call[T](self, request: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """Make a request that does no harm if it arrives twice."""
        return self._repeat(lambda: request(*arguments, **options), _is_transient)

    def find_or_create[T](self, find: Callable[[], T | None], create: Callable[[], T]) -> T:
        """A request whose answer was lost may have been carried out, so look again before each."""
        return self.call(lambda: self.call(find) or self._repeat(create, _is_throttled))

    def restore(self) -> None:
        """All is well again."""
        self._seconds = _USUAL_PATIENCE

    def _repeat[T](self, request: Callable[[], T], passes: Callable[[Exception], bool]) -> T:
        started, pause = time.monotonic(), _FIRST_PAUSE
        while True:
            try:
                answer = request()
            except Exception as error:
                if not passes(error):
                    raise
                if _is_throttled(error):  # a 5xx may be a proxy's answer for a dead server
                    self._note_life()
                if time.monotonic() - started >= self._seconds:
                    self._seconds = _WORN_PATIENCE
                    raise
            else:
                self._note_life()
                return answer
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _note_life(self) -> None:
        if self._seconds == _FIRST_PATIENCE:
            self.restore()


def _is_throttled(error: Exception) -> bool:
    return _http_status(error) == 429


def _is_transient(error: Exception) -> bool:
    status = _http_status(error) or 0
    return status in (408, 429) or status >= 500 or _stems_from(error, ConnectionResetError)


def _http_status(error: BaseException) -> int | None:
    """The status of the server's answer, which MLflow mostly keeps in its message alone."""
    if isinstance(error, HTTPError) and error.response is not None:
        return error.response.status_code
    if isinstance(error, RestException):
        return error.get_http_status_code()
    found = re.search(r"(?:too many|failed with error code) (\d{3}) ", str(error))
    return int(found[1]) if found else None


def _stems_from(error: BaseException | None, *kinds: type[BaseException]) -> bool:
    while error is not None and not isinstance(error, kinds):
        error = error.__context__
    return error is not None

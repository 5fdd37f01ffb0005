"""Models and checkpoints on disk: versioned JSON beside arrays, in one ``.npz`` file."""

import json
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple
from uuid import uuid4

import numpy as np

from deap_geaf.errors import InputError

FORMAT_VERSION = 2

StrPath = str | os.PathLike[str]


class Archive(NamedTuple):
    """What a file holds: its kind, a JSON document and named arrays."""

    kind: str
    document: dict[str, Any]
    arrays: Mapping[str, np.ndarray]
    version: int = FORMAT_VERSION


def check_version(path: StrPath, version: int) -> None:
    """Refuse what a later release wrote."""
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}; upgrade deap_geaf to open it")


def check_shape(name: str, array: Any, *shape: int) -> None:
    """Refuse a stored array of another shape, which NumPy might quietly broadcast."""
    if np.shape(array) != shape:
        raise ValueError(f"{name} has the shape {np.shape(array)}, not {shape}")


def to_plain(value: Any) -> Any:
    """``json.dumps``'s ``default`` for NumPy's numbers and arrays."""
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"{type(value).__name__} cannot be saved as JSON")
    return value.tolist()


@contextmanager
def replacing(path: StrPath) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of ``path`` only once it is whole on disk."""
    path = Path(path)
    draft = path.with_name(f".{path.name}.{uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_archive(path: StrPath, archive: Archive) -> None:
    """Write atomically: a crash or a full disk leaves the earlier file as it was."""
    header = {"format": FORMAT_VERSION, "kind": archive.kind, "document": archive.document}
    text = np.frombuffer(json.dumps(header, default=to_plain).encode(), np.uint8)
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, header=text, **archive.arrays)


def read_archive(path: StrPath, *kinds: str) -> Archive:
    """Read a file of one of the given kinds. Nothing in it is unpickled or executed."""
    with Path(path).open("rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header = json.loads(arrays.pop("header").tobytes())
            version, kind, document = header["format"], header["kind"], header["document"]
        except (zipfile.BadZipFile, EOFError, KeyError, ValueError) as error:
            raise InputError(f"{path} is damaged, or was not written by deap_geaf") from error
    check_version(path, version)
    if kind not in kinds:
        raise InputError(f"{path} is of kind {kind!r}; expected {' or '.join(map(repr, kinds))}")
    return Archive(kind, document, arrays, version)

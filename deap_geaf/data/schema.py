"""What is known of a file: from the user, and from the file that a model was trained on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from deap_geaf.data.columns.categories import tidy
from deap_geaf.errors import InputError, check_choice
from deap_geaf.storage import StrPath


@dataclass(frozen=True)
class Schema:
    """How a training file was laid out, so that a file to predict for can be matched with it."""

    columns: Sequence[str]
    targets: Sequence[str]
    header: bool
    delimiter: str | None = None
    #: For each target, the classes that are numbers but were written otherwise, such as ``+1``.
    spellings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Hints:
    """What settles an ambiguous file. Each is worked out where it is None.

    Attributes:
        header: Whether the first row holds names.
        delimiter: The character between cells.
        quotes: Whether quotation marks enclose cells.
        decimal: ``"."`` or ``","``.
        day_first: Whether ``01/02/2024`` is in February.
    """

    header: bool | None = None
    delimiter: str | None = None
    quotes: bool | None = None
    decimal: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        check_choice("decimal mark", self.decimal or ".", ".,")
        if self.delimiter in ("\\t", "tab"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter and (len(self.delimiter.encode()) > 1 or self.delimiter in '"\r\n'):
            raise InputError(f"a delimiter is one plain character, not {self.delimiter!r}")


def match_names(wanted: Sequence[str], columns: Iterable[str]) -> dict[str, str]:
    """Each wanted name's column: the same name, else the only one like it but for case."""
    columns = dict.fromkeys(columns)
    spare: dict[str, list[str]] = {}
    for column in columns.keys() - {*wanted}:
        spare.setdefault(_fold(column), []).append(column)
    found = {}
    for name in wanted:
        alike = [name] if name in columns else spare.pop(_fold(name), [])
        if len(alike) == 1:
            found[name] = alike[0]
    return found


@contextmanager
def blaming(path: StrPath) -> Iterator[Path]:
    """Errors inside ``with`` name the file."""
    if not Path(path).exists():
        raise InputError(f"{path}: no such file")
    try:
        yield Path(path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _fold(name: str) -> str:
    return tidy(name.replace("_", " ")).casefold()

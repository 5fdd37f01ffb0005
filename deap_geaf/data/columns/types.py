"""The three types of column, as plain data."""

from dataclasses import asdict
from typing import Any

from deap_geaf.data.columns.categories import Category
from deap_geaf.data.columns.dates import Date
from deap_geaf.data.columns.numbers import Number

#: Each has ``read(cell)``, which gives a float or raises ``CellError``.
ColumnType = Number | Date | Category

_TYPES: dict[str, type[ColumnType]] = {"number": Number, "date": Date, "category": Category}


def type_to_json(kind: ColumnType) -> dict[str, Any]:
    return {"type": type(kind).__name__.lower(), **asdict(kind)}


def type_from_json(saved: dict[str, Any]) -> ColumnType:
    return _TYPES[saved["type"]](**{key: value for key, value in saved.items() if key != "type"})

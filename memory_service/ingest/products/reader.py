"""What the reader of each product gives, and what the readers share."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

import msgspec

from memory_service.ingest.dates import read_date
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.jsontext import exact_number

T = TypeVar("T")
Entry = dict[str, Any]


class Brought(NamedTuple):
    """One record. `fields` are those of a capture.

    `id` is the product's name for it, if that outlasts a change of its text. A product that keeps earlier versions
    gives each a `version` instead, by which the one before names its `successor`.
    """

    fields: dict[str, Any]
    id: str | None = None
    version: str | None = None
    successor: str | None = None
    is_private: bool = False  # even with `--shared`


class Product(NamedTuple):
    """`entries_in` is given a JSON value, and gives `None` for one that is not this product's.

    A database is this product's if it has these `columns`, each named with its table.
    """

    name: str
    source: str
    entries_in: Callable[[Entry], list[Any] | None]
    records_of: Callable[[Entry], Iterable[Brought]]
    columns: frozenset[str] = frozenset()
    entries_in_database: Callable[[sqlite3.Connection], Iterable[Entry]] = lambda _: ()


def checked(entry: Entry, shape: type[T]) -> T:
    """Null is the same as absent. Unknown fields are passed over, since these products keep adding them."""
    try:
        return msgspec.convert({name: value for name, value in entry.items() if value is not None}, shape)
    except msgspec.ValidationError as error:
        raise ServiceError(422, "invalid", f"{error}.") from None


def time_in(field: str, written: object) -> datetime | None:
    try:
        return None if written in (None, "") else read_date(float(written) if isinstance(written, Decimal) else written)
    except ValueError as error:
        raise invalid(field, f"({str(written)[:40]!r}) {error}") from None


def unpacked(value: object) -> Any:
    """These databases keep lists and objects as JSON text. Text that is not JSON stays as it is."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    try:
        return json.loads(value, parse_float=exact_number, parse_constant=lambda _: None)  # Python writes NaN
    except (ValueError, ArithmeticError, RecursionError):
        return value


def rows_in_table(database: sqlite3.Connection, table: str) -> Iterator[Entry]:
    """With whichever columns this version of the product has."""
    rows = database.execute(f"SELECT * FROM {table} ORDER BY rowid")
    names = [column[0] for column in rows.description]
    return (dict(zip(names, row, strict=True)) for row in rows)

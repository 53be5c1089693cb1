"""The SQL files, whose fixed statements are looked up by name, and the driver's types."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import asyncpg
from asyncpg.pool import PoolConnectionProxy

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the folder inside the package; a checkout has it at the top.
ROOT = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"

Row: TypeAlias = asyncpg.Record


def statements(file: str) -> dict[str, str]:
    """The statements of `sql/queries/<file>.sql`, each of which starts with a line `-- name: <name>`."""
    text = (ROOT / "queries" / f"{file}.sql").read_text(encoding="utf-8")
    _, *parts = re.split(r"^-- name: (\w+)\n", text, flags=re.MULTILINE)
    return {name: body.strip() for name, body in zip(parts[::2], parts[1::2], strict=True)}


if TYPE_CHECKING:
    Connection: TypeAlias = asyncpg.Connection[Row] | PoolConnectionProxy[Row]
else:
    Connection = asyncpg.Connection | PoolConnectionProxy

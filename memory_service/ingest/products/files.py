"""Telling which product wrote a file, and reading its records."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from memory_service.ingest.files import opened
from memory_service.ingest.job import Job, Unreadable
from memory_service.ingest.products import claude_mem, mcp_memory_service, mem0, memory_graph
from memory_service.ingest.products.reader import Product
from memory_service.ingest.products.storing import Place, store
from memory_service.ingest.rows import Row

_PRODUCTS = (claude_mem.PRODUCT, mcp_memory_service.PRODUCT, mem0.PRODUCT, memory_graph.PRODUCT)
_SQLITE = b"SQLite format 3\0"
_COLUMNS = """
    SELECT t.name || '.' || c.name FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.sql NOT LIKE 'CREATE VIRTUAL%'
"""  # a virtual table cannot be opened without its extension
_OF_MEM0 = {"history.new_memory", "points.point"}


def product_of(rows: Sequence[Row]) -> Product | None:
    """The product whose JSON opens with these rows."""
    objects = [row.value for row in rows if isinstance(row.value, dict)]
    return next((one for one in _PRODUCTS if any(one.entries_in(value) is not None for value in objects)), None)


def ingest_export(job: Job, file: Path, product: Product, rows: Iterable[Row]) -> None:
    store(job, product, _entries(job, file, product, rows))


def _entries(job: Job, file: Path, product: Product, rows: Iterable[Row]) -> Iterator[tuple[Place, object]]:
    for row in rows:
        if row.fault:
            job.report.error(file, row.line, row.fault)
            continue
        entries = product.entries_in(row.value) if isinstance(row.value, dict) else None
        if entries is None or entries == [row.value]:
            yield Place(file, row.line), row.value
        else:
            yield from ((Place(file, row.line, number), entry) for number, entry in enumerate(entries, 1))


def ingest_products_database(job: Job, file: Path) -> bool:
    """Whether it is a SQLite file. If so, it has been ingested. It is only read, so its product may be running."""
    if not os.path.isfile(file):  # noqa: PTH113 - a pipe can be read only once
        return False
    with opened(file) as start:
        if start.read(len(_SQLITE)) != _SQLITE:
            return False
    if file.suffix.lower() in (".gz", ".zst"):
        raise Unreadable("It is a packed database; unpack it first.")
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            database.execute("BEGIN")  # all tables as of one moment
            product = _product_with({column for (column,) in database.execute(_COLUMNS)})
            entries = list(product.entries_in_database(database))
    except sqlite3.Error as error:
        raise Unreadable(f"It cannot be read as a database: {error}.") from None
    store(job, product, ((Place(file, None, number), entry) for number, entry in enumerate(entries, 1)))
    return True


def _product_with(columns: set[str]) -> Product:
    for product in _PRODUCTS:
        if product.columns and product.columns <= columns:
            return product
    if columns & _OF_MEM0:
        raise Unreadable("mem0's own files cannot be read; save what its `get_all` returns as JSON, and ingest that.")
    raise Unreadable("It is a database, but not one of claude-mem, mcp-memory-service or OpenCode (opencode.db).")

"""mcp-memory-service: its SQLite database, and the exports of its script and of its dashboard."""

import sqlite3
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from memory_service.ingest.products.reader import Brought, Entry, Product, checked, rows_in_table, time_in, unpacked

_THOUGHT_TYPES = {
    **dict.fromkeys(("decision", "architecture", "tool_choice", "approach", "configuration"), "decision"),
    **dict.fromkeys(("learning", "insight", "best_practice", "anti_pattern", "gotcha"), "lesson"),
}
_PROJECT_TAGS = ("proj:", "project:")


class _Memory(Struct):
    content: str
    content_hash: str
    tags: list[str] | str = []
    memory_type: str = ""
    metadata: dict[str, Any] = {}
    store: str = "default"
    created_at: Any = None
    created_at_iso: Any = None
    deleted_at: Any = None
    superseded_by: str = ""


def _is_a_memory(value: object) -> bool:
    return isinstance(value, dict) and {"content", "content_hash", "memory_type"} <= value.keys()


def _entries_in(value: Entry) -> list[Any] | None:
    listed = value.get("memories")
    if isinstance(listed, list) and (any(map(_is_a_memory, listed)) or {"export_metadata", "export_date"} & {*value}):
        return listed
    return [value] if _is_a_memory(value) else None


def _entries_in_database(database: sqlite3.Connection) -> Iterator[Entry]:
    return rows_in_table(database, "memories")


def _records_of(entry: Entry) -> Iterator[Brought]:
    one = checked(entry | {name: unpacked(entry.get(name)) or None for name in ("tags", "metadata")}, _Memory)
    if one.deleted_at is not None:
        return
    given = one.tags.split(",") if isinstance(one.tags, str) else one.tags
    tags = [tag for tag in map(str.strip, given) if tag != "untagged"]
    fields = {
        "content": one.content,
        "kind": "durable_memory",
        "thought_type": _THOUGHT_TYPES.get(one.memory_type, "reference"),
        "project": _project_of(one, tags),
        "tags": [one.memory_type, *tags],
        "metadata": {name: value for name, value in one.metadata.items() if name != "superseded_by"},
        "occurred_at": time_in("created_at", one.created_at) or time_in("created_at_iso", one.created_at_iso),
    }
    successor = one.superseded_by or str(one.metadata.get("superseded_by") or "")
    yield Brought(fields, version=one.content_hash, successor=successor or None)


def _project_of(memory: _Memory, tags: list[str]) -> str | None:
    """By a tag, by what its hooks for Claude Code noted, or by the store that it was put in."""
    if tagged := [tag.partition(":")[2] for tag in tags if tag.startswith(_PROJECT_TAGS)]:
        return tagged[0]
    match memory.metadata:
        case {"project_context": {"name": str(name)}}:
            return name
    return None if memory.store == "default" else memory.store


PRODUCT = Product(
    "mcp-memory-service",
    "mcp-memory-service",
    _entries_in,
    _records_of,
    frozenset({"memories.content_hash", "memories.memory_type"}),
    _entries_in_database,
)

"""mem0: what `get_all` returns, from the library or from the hosted platform, in Python or in JavaScript."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct

from memory_service.ingest.products.reader import Brought, Entry, Product, checked, time_in

_OF_A_PAGE = {"results", "relations", "count", "total", "next", "previous"}


class _Memory(Struct):
    id: str
    memory: str
    user_id: str | int = ""
    agent_id: str | int = ""
    app_id: str | int = ""
    run_id: str | int = ""
    role: str = ""
    actor_id: str = ""
    categories: list[str] = []
    metadata: dict[str, Any] = {}
    created_at: Any = None
    updated_at: Any = None
    expiration_date: Any = None


def _is_a_memory(value: object) -> bool:
    return isinstance(value, dict) and "id" in value and isinstance(value.get("memory"), str) and _is_dated(value)


def _is_dated(entry: Entry) -> bool:
    """A list of machines may have an `id` and a `memory` too."""
    return not entry.keys().isdisjoint(("hash", "created_at", "createdAt"))


def _entries_in(value: Entry) -> list[Any] | None:
    for listed in (value.get("results"), value.get("memories")):
        if isinstance(listed, list) and (any(map(_is_a_memory, listed)) or (not listed and value.keys() <= _OF_A_PAGE)):
            return listed
    return [value] if _is_a_memory(value) else None


def _records_of(entry: Entry) -> Iterator[Brought]:
    one = checked({re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower(): value for name, value in entry.items()}, _Memory)
    speaker = {name: value for name, value in (("role", one.role), ("actor_id", one.actor_id)) if value}
    fields = {
        "content": one.memory,
        "kind": "durable_memory",
        "user_id": str(one.user_id),
        "project": str(one.app_id),
        "agent_id": str(one.agent_id),
        "session_id": str(one.run_id),
        "tags": one.categories,
        "metadata": one.metadata | speaker,
        "occurred_at": time_in("updated_at", one.updated_at) or time_in("created_at", one.created_at),
        "expires_at": _end_of(one.expiration_date),
    }
    yield Brought(fields, id=one.id)


def _end_of(written: object) -> datetime | None:
    """mem0 still shows a memory on the day that it names."""
    moment = time_in("expiration_date", written)
    if moment is None or ":" in str(written):
        return moment
    return None if moment.year == datetime.max.year else moment + timedelta(days=1)  # noqa: DTZ901


PRODUCT = Product("mem0", "mem0", _entries_in, _records_of)

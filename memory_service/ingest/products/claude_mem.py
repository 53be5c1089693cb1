"""claude-mem: the observations, summaries and prompts in its SQLite database, or in what its export script writes."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from memory_service.agents import messages
from memory_service.ingest.products.reader import Brought, Entry, Product, checked, rows_in_table, time_in, unpacked

_TABLES = {"observations": "observations", "summaries": "session_summaries", "prompts": "user_prompts"}
_LISTS = ("facts", "concepts", "files_modified", "files_edited")
_OF_A_SUMMARY = ("request", "investigated", "learned", "completed", "next_steps", "notes")
_MOST_FILES = 50


class _Row(Struct, kw_only=True):
    """A row of any of the three tables, with what its session says."""

    table: str
    project: str = ""
    merged_into_project: str = ""
    content_session_id: str = ""
    memory_session_id: str = ""
    platform_source: str = "claude"
    created_at: Any = None
    created_at_epoch: Any = None
    prompt_text: str = ""
    type: str = ""
    title: str = ""
    subtitle: str = ""
    narrative: str = ""
    text: str = ""
    facts: list[str] | str = []
    concepts: list[str] | str = []
    files_modified: list[str] | str = []
    files_edited: list[str] | str = []
    request: str = ""
    investigated: str = ""
    learned: str = ""
    completed: str = ""
    next_steps: str = ""
    notes: str = ""


def _entries_in(value: Entry) -> list[Any] | None:
    lists = {name: value.get(name) for name in ("sessions", *_TABLES)}
    if "exportedAt" in value and all(isinstance(one, list) for one in lists.values()):
        return list(_with_sessions(value["sessions"], {name: value[name] for name in _TABLES}))
    return None


def _entries_in_database(database: sqlite3.Connection) -> Iterator[Entry]:
    present = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    tables = {name: rows_in_table(database, table) for name, table in _TABLES.items() if table in present}
    return _with_sessions(rows_in_table(database, "sdk_sessions"), tables)


def _with_sessions(sessions: Iterable[Any], tables: dict[str, Any]) -> Iterator[Any]:
    """A prompt names the agent's session, and the other rows name that of claude-mem's own observer."""
    known: dict[str, Entry] = {}
    for session in (_as_today(one) for one in sessions if isinstance(one, dict)):
        said = {name: session.get(name) for name in ("content_session_id", "project", "platform_source")}
        known |= {str(session[name]): said for name in ("content_session_id", "memory_session_id") if name in session}
    for table, rows in tables.items():
        for row in rows:
            if isinstance(row, dict):
                row = _as_today(row)
                session = known.get(str(row.get("content_session_id") or row.get("memory_session_id")), {})
                row = session | row | {"table": table}
            yield row


def _as_today(row: Entry) -> Entry:
    """Without nulls, and with the names that the two ids have today."""
    renamed = {"claude_session_id": "content_session_id", "sdk_session_id": "memory_session_id"}
    return {renamed.get(name, name): value for name, value in row.items() if value is not None}


def _records_of(entry: Entry) -> Iterator[Brought]:
    row = checked(entry | {name: unpacked(entry.get(name)) for name in _LISTS}, _Row)
    fields = {"observations": _observation, "summaries": _summary, "prompts": _prompt}[row.table](row)
    if not fields["content"].strip():
        return
    files = _listed(row.files_modified or row.files_edited)[:_MOST_FILES]
    fields |= {
        "project": (row.merged_into_project or row.project).partition("/")[0],  # a worktree is `repository/worktree`
        "agent_id": "claude-code" if row.platform_source == "claude" else row.platform_source,
        "session_id": row.content_session_id or row.memory_session_id,
        "occurred_at": time_in("created_at_epoch", row.created_at_epoch) or time_in("created_at", row.created_at),
        "metadata": {"files": files} if files else {},
    }
    yield Brought(fields, is_private=row.table == "prompts" or row.type == "sensitive")


def _observation(row: _Row) -> dict[str, Any]:
    facts = "\n".join(f"- {fact}" for fact in _listed(row.facts))
    paragraphs = (row.title, row.subtitle, row.narrative or row.text, facts)
    return {
        "content": "\n\n".join(filter(None, paragraphs)),
        "thought_type": "decision" if row.type == "decision" else "reference",
        "tags": [row.type, *_listed(row.concepts)],
    }


def _summary(row: _Row) -> dict[str, Any]:
    said = {name.replace("_", " ").capitalize(): getattr(row, name).strip() for name in _OF_A_SUMMARY}
    return {"content": "\n\n".join(f"{name}: {text}" for name, text in said.items() if text), "thought_type": "handoff"}


def _prompt(row: _Row) -> dict[str, Any]:
    return {"content": messages.typed(row.prompt_text), "thought_type": "prompt"}


def _listed(value: list[str] | str) -> list[str]:
    return value if isinstance(value, list) else [value] * bool(value)


# Its hooks recorded these, so its prompts are read for rules, and are known again in the agent's own transcripts.
PRODUCT = Product(
    "claude-mem",
    "hook:claude-mem",
    _entries_in,
    _records_of,
    frozenset({"sdk_sessions.project", "observations.project"}),
    _entries_in_database,
)

"""OpenCode's SQLite database, and what `opencode export` prints, read as the payloads of `plugin.js`."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from memory_service.agents import tools
from memory_service.agents.agent import Payload, object_in, objects_in, text_in
from memory_service.agents.opencode import hooks
from memory_service.agents.transcripts import Entry, Lines

_SESSIONS = "SELECT id, parent_id, directory FROM session ORDER BY time_created, id"
_MESSAGES = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id"


def recognises(row: Payload) -> bool:
    return text_in(row.get("info"), "id").startswith("ses_") and "messages" in row


def entries_of(lines: Lines, file: Path) -> Iterator[Entry]:
    for line, export in lines:
        session = object_in(export, "info")
        at = Entry(line, "", None, text_in(session, "parentID", "id"), text_in(session, "directory"))
        for message in objects_in(export, "messages"):
            info, parts = object_in(message, "info"), objects_in(message, "parts")
            yield from _of_message(at, info, parts, is_sub_agent=bool(session.get("parentID")))


def entries_in_database(file: Path) -> Iterator[Entry]:
    """OpenCode may be writing to it meanwhile, so it is only read."""
    with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as database:
        tops: dict[str, str] = {}  # the session of the user in which each session works
        for session, parent, folder in database.execute(_SESSIONS).fetchall():
            tops[session] = tops.get(parent, parent) or session
            at = Entry(0, "", None, tops[session], folder or "")
            for message, data in database.execute(_MESSAGES, [session]):
                parts = [tools.as_object(part) | {"id": name} for name, part in database.execute(_PARTS, [message])]
                yield from _of_message(at, tools.as_object(data) | {"id": message}, parts, is_sub_agent=bool(parent))


def _of_message(at: Entry, info: Payload, parts: list[Payload], *, is_sub_agent: bool) -> Iterator[Entry]:
    def entry(name: str, own: Payload, time: object, **fields: object) -> Entry:
        events = hooks.events_of({"hook_event_name": name, "is_sub_agent": is_sub_agent, **fields})
        return at._replace(identity=text_in(own, "id"), time=time).of(name, *events)

    times = object_in(info, "time")
    if info.get("role") == "user":
        yield entry("chat.message", info, times.get("created"), parts=parts)
        return
    for part in parts:
        if (state := object_in(part, "state")).get("status") in ("completed", "error"):
            yield entry("tool.completed", part, object_in(state, "time").get("end") or times.get("created"), part=part)
    if times.get("completed"):
        yield entry("message.completed", info, times["completed"], info=info, parts=parts)

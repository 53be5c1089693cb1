"""The hashes by which a deleted record is known again, in an export, a transcript or a document."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from hashlib import sha256
from uuid import UUID

from memory_service.capture.rules.stances import subjects_of
from memory_service.protocol.memories import Memory, user_of

READ_CHARS = 4_000
"""So much of a record's content decides its hashes."""

_COMPARED_CHARS = 1_000


def of_record(memory: Memory) -> list[bytes]:
    """What deleting it leaves. A hook and a transcript may word a tool call differently, but agree on its id."""
    of_its_kind = memory.session_id, memory.thought_type
    hashes = [of_id(memory.id)]
    if call := memory.metadata.get("call_id"):
        return [*hashes, _hashed("call", *of_its_kind, str(call), str(memory.metadata.get("commit")))]
    text = memory.content[:READ_CHARS]
    if path_of(memory):  # a section is the same under another heading, or in another file
        text, of_its_kind = text.partition("\n\n")[2] or text, (None, None)
    return [*hashes, _hashed("text", *of_its_kind, re.sub(r"\W+", "", text)[:_COMPARED_CHARS] or text)]


def of_rule(said_by: Memory, sentence: str) -> bytes:
    """What dropping a rule leaves of each of its sentences, so that the same person's next prompt does not renew it."""
    subjects = [f"not {one.name}" if one.is_unwanted else one.name for one in subjects_of(sentence)]
    return _hashed("rule", user_of(said_by), *subjects or [sentence])


def of_id(memory_id: UUID) -> bytes:
    return _hashed("id", str(memory_id))


def of_session(memory: Memory) -> bytes:
    """One user's session, since two may have the same id."""
    return _hashed("session", memory.session_id, memory.user_id or memory.principal)


def of_sharing(user_id: str, session: str) -> bytes:
    """What taking a session back leaves, so that it stays private though its user shares all the others."""
    return _hashed("sharing", user_id, session)


def of_user(user_id: str) -> bytes:
    return _hashed("user", user_id)


def of_fact(key: str, user_id: str | None, valid_from: datetime) -> bytes:
    """One version, whatever its project is called by now."""
    return _hashed("fact", key, user_id, str(valid_from.timestamp()))


def of_path(path: str) -> bytes:
    return _hashed("path", path)


def path_of(memory: Memory) -> str | None:
    """That of the document which `ingest` took the record from."""
    match memory.metadata:
        case {"ingest": {"document": {"path": str(path)}}}:
            return path
    return None


def that_would_cover(memory: Memory) -> list[bytes]:
    """Those of the record itself, and of a session, a file or a user that was forgotten whole."""
    path = path_of(memory)
    wholes = [
        memory.session_id and of_session(memory),
        path and of_path(path),
        memory.user_id and of_user(memory.user_id),
    ]
    return [*of_record(memory), *(one for one in wholes if one)]


def covering(memory: Memory, tombstones: Mapping[bytes, datetime], *, since: datetime | None) -> list[bytes]:
    """With `since`, only the tombstones from that time on: what happened or was captured after one is new."""
    found = [one for one in that_would_cover(memory) if one in tombstones]
    return [one for one in found if since is None or tombstones[one] >= since or one == of_id(memory.id)]


def _hashed(*parts: str | None) -> bytes:
    return sha256(json.dumps(parts).encode()).digest()

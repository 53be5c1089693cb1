"""Cursor's `projects/<folder>/agent-transcripts/….jsonl`, read as its hooks' payloads.

Rows have no ids, no folder and no tools' results, and only a prompt may have a time.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from memory_service.agents import messages
from memory_service.agents.agent import Payload, object_in
from memory_service.agents.cursor import hooks
from memory_service.agents.transcripts import Entry, Lines, Turn, blocks_of, said_in

_TIME = r"(\w{3})\w* (\d+), (\d{4}),? (?:at )?(\d+:\d\d)\s([AP]M) \(UTC(?:([+-])(\d+)(?::(\d\d))?)?\)"


def recognises(row: Payload) -> bool:
    return row.get("role") in ("user", "assistant") and "content" in object_in(row, "message") and "type" not in row


def entries_of(lines: Lines, file: Path) -> Iterator[Entry]:
    """Of a sub-agent only the tool calls count."""
    file, turn = file.absolute(), Turn()
    name, is_helper = file.name.partition(".")[0], file.parent.name == "subagents"
    session, folder = file.parents[1].name if is_helper else name, _project_folder(file)
    moment = datetime.fromtimestamp(file.stat().st_mtime, UTC)
    for line, row in lines:
        blocks = blocks_of(object_in(row, "message").get("content"))
        said, used = said_in(blocks), [block for block in blocks if block.get("type") == "tool_use"]
        moment = (row.get("role") == "user" and _time_in(said)) or moment
        time = (moment + timedelta(milliseconds=line)).isoformat()  # which keeps the rows in their order
        at = Entry(line, f"{name}:{line}", time, session, folder, time_is_rough=True)
        if used or row.get("status") in ("aborted", "error"):
            turn.answer = None
        for position, block in enumerate(used):
            entry = _entry(at, "postToolUse", tool_name=block.get("name"), tool_input=block.get("input"))
            yield entry._replace(identity=f"{at.identity}:{position}")
        if is_helper or used:
            continue
        if row.get("role") != "assistant":
            yield from turn.end()
        elif answer := said.strip().removesuffix("[REDACTED]"):
            turn.answer = _entry(at, "afterAgentResponse", text=answer)
        if row.get("role") == "user":
            yield _entry(at, "beforeSubmitPrompt", prompt=messages.split(said, "timestamp")[0])
    yield from turn.end()


def _entry(at: Entry, name: str, **fields: object) -> Entry:
    return at.of(name, *hooks.events_of({"hook_event_name": name, **fields}))


def _time_in(prompt: str) -> datetime | None:
    """As in "Tuesday, Mar 3, 2026, 9:05 AM (UTC+1)"."""
    if found := re.search(_TIME, messages.inside(prompt, "timestamp")[:100]):
        *when, sign, hours, minutes = found.groups("")
        with suppress(ValueError):
            written = f"{' '.join(when)} {sign or '+'}{hours:0>2}{minutes:0>2}"
            return datetime.strptime(written, "%b %d %Y %I:%M %p %z")
    return None


def _project_folder(file: Path) -> str:
    """Cursor names its folder for the project's path, with hyphens for all but letters and digits."""
    named = next((one.parent.name for one in file.parents if one.name == "agent-transcripts"), "")
    return str(_folder_named(Path(file.anchor), _hyphenated(named)) or "") if named else ""


def _folder_named(parent: Path, rest: str) -> Path | None:
    with suppress(OSError):
        for child in sorted(parent.iterdir()):
            name = _hyphenated(child.name)
            if name == rest and child.is_dir():
                return child
            if rest.startswith(f"{name}-") and (found := _folder_named(child, rest[len(name) + 1 :])):
                return found
    return None


def _hyphenated(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")

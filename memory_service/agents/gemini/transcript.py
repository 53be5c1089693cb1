"""Gemini CLI's `tmp/<project>/chats/session-….jsonl` and the older `.json`, read as its hooks' payloads."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from memory_service.agents import messages
from memory_service.agents.agent import Payload, event_of, object_in, objects_in, text_in
from memory_service.agents.events import Compaction
from memory_service.agents.gemini import hooks
from memory_service.agents.transcripts import Entry, Lines, Turn, blocks_of, last_rows

_APPROVED_PLAN = r"(?m)^The approved implementation plan is stored at: (.+\.md)$"
_PLAN_BYTES = 1 << 20


def recognises(row: Payload) -> bool:
    return "sessionId" in row and "projectHash" in row


def entries_of(lines: Lines, file: Path) -> Iterator[Entry]:
    chat = _Chat(file)
    for line, row in lines:
        yield from chat.read(line, row)
    yield from chat.turn.end()


def missing_from(payload: Payload) -> dict[str, str]:
    """A hook gets all the text of a turn for its answer, and only the path of an approved plan."""
    if event_of(payload) == "AfterAgent":
        rows = last_rows(text_in(payload, "transcript_path"))
        answer = next((_said_in(row) for row in rows if row.get("type") == "gemini"), "")
        is_this_turns = "".join(text_in(payload, "prompt_response").split()).endswith("".join(answer.split()))
        return {"prompt_response": answer} if answer and is_this_turns else {}
    with suppress(OSError, ValueError):
        approved = re.search(_APPROVED_PLAN, text_in(payload.get("tool_response"), "llmContent"))
        if approved and (file := Path(approved[1])).is_file() and file.stat().st_size <= _PLAN_BYTES:
            return {"plan": file.read_text(encoding="utf-8", errors="replace")}
    return {}


class _Chat:
    """A message is written again whenever it changes, and all of them after a compression. Each counts once."""

    def __init__(self, file: Path) -> None:
        self.turn = Turn()
        self._file = file
        self._at = Entry(0, "", None, "", _project_folder(file))
        self._is_helper = False
        self._seen: set[str] = set()
        self._latest = ""
        self._plans: dict[str, str] = {}  # by file name, as the agent has written them

    def read(self, line: int, row: Payload) -> Iterator[Entry]:
        if recognises(row):
            self._is_helper = row.get("kind") == "subagent"  # it works in the session that its folder is named for
            self._at = self._at._replace(
                session=self._file.parent.name if self._is_helper else text_in(row, "sessionId")
            )
        for message in [row] if "id" in row else objects_in(object_in(row, "$set") or row, "messages"):
            message_id = text_in(message, "id")
            identity = f"{self._at.session}:{message_id}"
            self._at = self._at._replace(line=line, identity=identity, time=message.get("timestamp"))
            if message_id not in self._seen:
                self._latest = message_id
                yield from self._of_user(message) if message.get("type") == "user" else ()
            if message.get("type") == "gemini":
                yield from self._of_model(message, is_latest=message_id == self._latest)
            self._seen.add(message_id)

    def _of_user(self, message: Payload) -> Iterator[Entry]:
        if self._is_helper or any("functionResponse" in part for part in blocks_of(message.get("content"))):
            return
        yield from self.turn.end()
        said = _said_in(message, "displayContent") or _said_in(message)
        if summary := messages.inside(said, "state_snapshot"):
            yield self._at.of("PostCompact", Compaction(summary))
        elif messages.typed(said) or not said:
            yield self._entry("BeforeAgent", prompt=said)

    def _of_model(self, message: Payload, *, is_latest: bool) -> Iterator[Entry]:
        calls = objects_in(message, "toolCalls")
        if is_latest and not self._is_helper and (calls or _said_in(message)):
            self.turn.answer = None if calls else self._entry("AfterAgent", prompt_response=_said_in(message))
        for position, call in enumerate(calls):
            identity = f"{self._at.identity}:{position}"
            if call.get("status") in ("success", "error") and identity not in self._seen:
                self._seen.add(identity)
                yield self._of_call(call)._replace(identity=identity, time=call.get("timestamp") or self._at.time)

    def _of_call(self, call: Payload) -> Entry:
        results = [object_in(object_in(part, "functionResponse"), "response") for part in objects_in(call, "result")]
        said = "\n".join(text_in(result, "output", "error") for result in results)
        given, failed = object_in(call, "args"), call.get("status") == "error"
        if not failed:
            self._follow_plans(given)
        approved = re.search(_APPROVED_PLAN, said) if call.get("name") == "exit_plan_mode" else None
        return self._entry(
            "AfterTool",
            tool_name=call.get("name"),
            tool_call_id=call.get("id"),
            tool_input=given,
            tool_response={"llmContent": said, "error": failed},
            plan=approved and self._plans.get(PureWindowsPath(approved[1]).name),
        )

    def _follow_plans(self, given: Payload) -> None:
        path = PureWindowsPath(text_in(given, "file_path"))  # which takes either kind of slash
        if path.suffix == ".md" and path.parent.name in ("plans", ""):
            old, new = text_in(given, "old_string"), text_in(given, "new_string")
            before = self._plans.get(path.name, "")
            self._plans[path.name] = text_in(given, "content") or (before.replace(old, new) if old else before)

    def _entry(self, name: str, **fields: object) -> Entry:
        return self._at.of(name, *hooks.events_of({"hook_event_name": name, **fields}))


def _said_in(message: Payload, field: str = "content") -> str:
    return "".join(
        said
        for part in blocks_of(message.get(field))
        if isinstance(said := part.get("text"), str) and not part.get("thought")
    )


def _project_folder(file: Path) -> str:
    """Rows do not name it."""
    for folder in file.absolute().parents[:3]:
        with suppress(OSError):
            return (folder / ".project_root").read_text(encoding="utf-8", errors="replace").strip()
    return ""

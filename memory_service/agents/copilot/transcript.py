"""Copilot CLI's `session-state/<session>/events.jsonl`, read as its hooks' payloads."""

from collections.abc import Iterator
from pathlib import Path

from memory_service.agents.agent import Payload, object_in, text_in
from memory_service.agents.copilot import hooks
from memory_service.agents.events import Compaction
from memory_service.agents.transcripts import Entry, Lines, Turn, last_rows


def recognises(row: Payload) -> bool:
    return row.get("type") == "session.start" and "sessionId" in object_in(row, "data")


def entries_of(lines: Lines, file: Path) -> Iterator[Entry]:
    session = _Session(file.parent.name)
    for line, row in lines:
        yield from session.read(line, row)
    yield from session.turn.end()


def last_answer(path: str) -> str:
    """The hook at the end of a turn is not told what the agent said."""
    rows = (row for row in last_rows(path) if not row.get("agentId"))
    last = next((row for row in rows if row.get("type") in ("user.message", "assistant.message")), {})
    return _answer_in(last) if last.get("type") == "assistant.message" else ""


class _Session:
    def __init__(self, name: str) -> None:
        self.turn = Turn()
        self._at = Entry(0, "", None, name)
        self._calls: dict[str, Payload] = {}  # those that have started and not ended
        self._reports: dict[str, str] = {}  # the last words of each sub-agent

    def read(self, line: int, row: Payload) -> Iterator[Entry]:
        data, sub_agent = object_in(row, "data"), text_in(row, "agentId")
        identity = text_in(row, "id") or f"{self._at.session}:{line}"
        self._at = self._at._replace(line=line, identity=identity, time=row.get("timestamp"))
        match row.get("type"):
            case "session.start" | "session.resume" | "session.context_changed" if not sub_agent:
                self._move(data)
            case "user.message" if not sub_agent:
                yield from self.turn.end()
                yield self._entry("UserPromptSubmit", prompt=data.get("content"))
            case "assistant.message" if sub_agent:
                self._reports[sub_agent] = _answer_in(row)
            case "assistant.message":
                self.turn.answer = (
                    self._entry("Stop", last_assistant_message=said) if (said := _answer_in(row)) else None
                )
            case "subagent.completed" if report := self._reports.pop(sub_agent, ""):
                yield self._entry("SubagentStop", last_assistant_message=report)
            case "tool.execution_start":
                self._calls[text_in(data, "toolCallId")] = data
            case "tool.execution_complete" if start := self._calls.pop(text_in(data, "toolCallId"), None):
                yield self._of_call(start, data)
            case "session.compaction_complete" if summary := text_in(data, "summaryContent"):
                yield self._at.of("PostCompact", Compaction(summary))

    def _move(self, data: Payload) -> None:
        context = object_in(data, "context") or data
        self._at = self._at._replace(session=text_in(data, "sessionId") or self._at.session)
        if folder := text_in(context, "cwd"):
            self._at = self._at._replace(folder=folder, branch=text_in(context, "branch"))

    def _of_call(self, start: Payload, end: Payload) -> Entry:
        return self._entry(
            "PostToolUse" if end.get("success") else "PostToolUseFailure",
            tool_name=start.get("toolName"),
            tool_call_id=start.get("toolCallId"),
            tool_input=start.get("arguments"),
            tool_result={"text_result_for_llm": text_in(end.get("result"), "content")},
            error=text_in(end.get("error"), "message"),
        )

    def _entry(self, name: str, **fields: object) -> Entry:
        return self._at.of(name, *hooks.events_of({"hook_event_name": name, **fields}))


def _answer_in(row: Payload) -> str:
    data = object_in(row, "data")
    return "" if data.get("toolRequests") else text_in(data, "content")

"""Codex's `sessions/<date>/rollout-….jsonl`, with either of its two kinds of history."""

import json
import re
from collections.abc import Iterator

from memory_service.hooks.agents import text_in
from memory_service.hooks.tools import text_of
from memory_service.ingest.transcripts.events import Event, Json, Lines, Turn, object_in, said_in

AGENT = "codex"

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_SHELLS = ("shell", "shell_command", "exec_command", "local_shell", "container.exec", "write_stdin")
_STILL_RUNNING = re.compile(r"(?m)^Process running with session ID (\d+)$")


def recognises(row: Json) -> bool:
    return row.get("type") in ("session_meta", "response_item", "event_msg") and "payload" in row


def events_of(lines: Lines) -> Iterator[Event]:
    rollout = _Rollout()
    for number, (line, row) in enumerate(lines):
        yield from rollout.read(number, line, row)
    yield from rollout.turn.end()


class _Rollout:
    def __init__(self) -> None:
        self.turn = Turn()
        self._meta: Json = {}
        self._folder = ""
        self._calls: dict[str, Json] = {}
        self._running: dict[str, tuple[Json, str]] = {}
        self._at = Event(0, "", None, {})

    def read(self, number: int, line: int, row: Json) -> Iterator[Event]:
        payload = object_in(row, "payload")
        if row.get("type") == "session_meta":
            self._meta = self._meta or payload  # a fork goes on to repeat its parent's
        if row.get("type") in ("session_meta", "turn_context"):
            self._folder = text_in(payload, "cwd") or self._folder
        match row.get("ordinal"), self._meta.get("subagent_history_start_ordinal"):
            case int(ordinal), int(own_from) if ordinal < own_from:
                return
        git = object_in(self._meta, "git")
        identity = f"{text_in(self._meta, 'id')}:{number}:{row.get('timestamp')}"
        self._at = Event(
            line, identity, row.get("timestamp"), {}, text_in(git, "branch"), text_in(git, "repository_url")
        )
        if row.get("type") == "event_msg":
            yield from self._of_event(payload, object_in(payload, "item"))
        elif row.get("type") == "response_item":
            yield from self._of_item(payload)

    def _of_event(self, event: Json, item: Json) -> Iterator[Event]:
        kind = item.get("type") if event.get("type") == "item_completed" else event.get("type")
        if kind == "turn_aborted":
            self.turn.answer = None
        if kind in ("task_complete", "user_message", "UserMessage"):
            yield from self.turn.end()
        if kind in ("user_message", "UserMessage") and not self._helper:
            yield self._event("UserPromptSubmit", prompt=text_in(event, "message") or said_in(item.get("content")))
        if kind == "CommandExecution" and item.get("status") in ("completed", "failed"):
            response = {"output": item.get("aggregated_output"), "exit_code": item.get("exit_code")}
            yield self._tool_event(text_in(item, "id"), "Bash", {"command": item.get("command")}, response)

    def _of_item(self, item: Json) -> Iterator[Event]:
        kind, said = item.get("type"), said_in(item.get("content"))
        if kind in _CALLS:
            self.turn.answer = None
            self._calls[text_in(item, "call_id")] = item
        elif kind in _OUTPUTS and (call := self._calls.pop(text_in(item, "call_id"), None)):
            yield from self._of_output(call, text_of(item.get("output")))
        elif item.get("role") == "assistant" and item.get("phase") != "commentary":
            # Codex also runs helpers of its own, to review and to compact. They report to nobody.
            if not self._helper or "thread_spawn" in self._helper:
                self.turn.answer = self._event("SubagentStop" if self._helper else "Stop", last_assistant_message=said)
        elif item.get("role") == "user" and said.startswith("<subagent_notification>"):
            yield self._event("UserPromptSubmit", prompt=said)

    def _of_output(self, call: Json, output: str) -> Iterator[Event]:
        name, given = text_in(call, "name") or "local_shell", _input_of(call)
        if name not in _SHELLS:
            server = text_in(call, "namespace")
            name = f"{server.rstrip('_')}__{name}" if server.startswith("mcp__") else name
            yield self._tool_event(text_in(call, "call_id"), name, given, output)
        elif self._meta.get("history_mode") != "paginated":  # which has an item for each command that ended
            call, before = self._running.pop(str(given.get("session_id")), (call, ""))
            header, mark, rest = output.partition("Output:\n")
            if running := _STILL_RUNNING.search(header):
                self._running[running[1]] = call, before + rest
            elif call.get("name") != "write_stdin":
                wrapped = _object(output)
                response = wrapped if "metadata" in wrapped else f"{header}{mark}{before}{rest}"
                yield self._tool_event(text_in(call, "call_id"), "Bash", _input_of(call), response)

    @property
    def _helper(self) -> str:
        """What kind of sub-agent wrote this rollout, if one did."""
        return str(object_in(self._meta, "source").get("subagent") or "")

    def _tool_event(self, call_id: str, name: str, given: Json, response: object) -> Event:
        event = self._event("PostToolUse", tool_name=name, tool_input=given, tool_response=response)
        # Some providers number their calls anew in each session.
        return event._replace(identity=call_id) if len(call_id) > 16 else event

    def _event(self, name: str, **fields: object) -> Event:
        """As in hooks, a sub-agent works in its parent's session."""
        spawn = object_in(object_in(object_in(self._meta, "source"), "subagent"), "thread_spawn")
        session = text_in(self._meta, "session_id") or text_in(spawn, "parent_thread_id") or text_in(self._meta, "id")
        return self._at._replace(
            payload={"hook_event_name": name, "session_id": session, "cwd": self._folder, **fields}
        )


def _input_of(call: Json) -> Json:
    return _object(text_in(call, "arguments")) or object_in(call, "action") or {"input": call.get("input")}


def _object(text: str) -> Json:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}

"""Codex's `sessions/<date>/rollout-….jsonl`, with either of its two kinds of history."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from memory_service.agents import tools
from memory_service.agents.agent import Payload, code_in, object_in, text_in
from memory_service.agents.codex import calls
from memory_service.agents.codex.hooks import of_prompt
from memory_service.agents.events import Answer, Compaction, Report, ToolCall
from memory_service.agents.transcripts import Entry, Lines, Turn, said_in

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_TIME_ORDERED_ID = r"[0-9a-f]{8}-[0-9a-f]{4}-7"
_BEFORE_A_SUMMARY = r"\AAnother language model started to solve this problem.*\n"
_RUNNING_CHARS = 100_000


def recognises(row: Payload) -> bool:
    return row.get("type") in ("session_meta", "response_item", "event_msg") and "payload" in row


def entries_of(lines: Lines, file: Path) -> Iterator[Entry]:
    rollout = _Rollout()
    for number, (line, row) in enumerate(lines):
        yield from rollout.read(number, line, row)
    yield from rollout.turn.end()
    yield from rollout.never_ended()


class _Rollout:
    def __init__(self) -> None:
        self.turn = Turn()
        self._meta: Payload = {}
        self._is_copy = False
        self._calls: dict[str, ToolCall] = {}  # by id, those that wait for their output
        self._running: dict[str, tuple[ToolCall, Entry]] = {}  # by task, those whose output goes on in later calls
        self._scripts: set[str] = set()  # the ids of calls that were made from a script
        self._at = Entry(0, "", None, "")

    def read(self, number: int, line: int, row: Payload) -> Iterator[Entry]:
        kind, payload, folder = row.get("type"), object_in(row, "payload"), self._at.folder
        if kind == "session_meta" and not self._meta:  # a fork goes on to repeat its parent's
            self._meta = payload
        if kind in ("session_meta", "turn_context"):
            folder = text_in(payload, "cwd") or folder
        git = object_in(self._meta, "git")
        identity = f"{text_in(self._meta, 'id')}:{number}:{row.get('timestamp')}"
        branch, remote = text_in(git, "branch"), text_in(git, "repository_url")
        self._at = Entry(line, identity, row.get("timestamp"), self._session, folder, branch, remote)
        if self._is_inherited(row, payload):
            return
        if kind == "event_msg":
            yield from self._of_event(payload, object_in(payload, "item"))
        elif kind == "response_item":
            yield from self._of_item(payload)
        elif kind == "compacted" and not self._helper and (summary := text_in(payload, "message")):
            yield self._at.of("PostCompact", Compaction(re.sub(_BEFORE_A_SUMMARY, "", summary)))

    def never_ended(self) -> Iterator[Entry]:
        for call, at in self._running.values():
            yield at.of("PostToolUse", *calls.events_of(replace(call, abandoned=True)))

    def _is_inherited(self, row: Payload, payload: Payload) -> bool:
        """A fork opens with its parent's history. Those turns began before it did, which their ids show."""
        match row.get("ordinal"), self._meta.get("subagent_history_start_ordinal"):
            case int(ordinal), int(own_from):
                return ordinal < own_from
        if payload.get("type") == "task_started" and self._meta.get("forked_from_id"):
            ids = text_in(payload, "turn_id"), text_in(self._meta, "id")
            self._is_copy = all(re.match(_TIME_ORDERED_ID, one) for one in ids) and ids[0][:13] < ids[1][:13]
        return self._is_copy

    def _of_event(self, event: Payload, item: Payload) -> Iterator[Entry]:
        match item.get("type") if event.get("type") == "item_completed" else event.get("type"):
            case "turn_aborted":
                self.turn.answer = None
            case "task_complete":
                yield from self.turn.end()
            case "user_message" | "UserMessage":
                yield from self.turn.end()
                if not self._helper:
                    prompt = text_in(event, "message") or said_in(item.get("content"))
                    yield self._at.of("UserPromptSubmit", *of_prompt(prompt))
            case "CommandExecution" | "exec_command_end":
                yield from self._of_command_end(item or event)

    def _of_command_end(self, end: Payload) -> Iterator[Entry]:
        """It tells of a command's end even if the model never asks, and of each command in a script."""
        call_id = text_in(end, "call_id", "id")
        if end.get("status") not in ("completed", "failed", None) or end.get("source") == "unified_exec_interaction":
            return
        waiting = {call.call_id: call for call in (*(one for one, _ in self._running.values()), *self._calls.values())}
        scripts = waiting.keys() & self._scripts
        if not (call_id in waiting or scripts or self._is_paginated):
            return  # its output came first
        for told in {call_id} if call_id in waiting else {one for one in scripts if waiting[one].command}:
            self._calls.pop(told, None)
            self._running = {task: one for task, one in self._running.items() if one[0].call_id != told}
        given = {"command": end.get("command"), "workdir": text_in(end, "cwd").removeprefix("file://")}
        call = replace(calls.call_of(call_id, calls.SHELL, given), output=text_in(end, "aggregated_output"))
        task_id = waiting[call_id].task_id if call_id in waiting else ""
        yield self._of_call(tools.exited(replace(call, task_id=task_id), code_in(end, "exit_code")))

    def _of_item(self, item: Payload) -> Iterator[Entry]:
        kind, said, call_id = item.get("type"), said_in(item.get("content")), text_in(item, "call_id")
        if kind in _CALLS:
            self.turn.answer = None
            name, server = text_in(item, "name") or "local_shell", text_in(item, "namespace")
            name = f"{server.rstrip('_')}__{name}" if server.startswith("mcp__") else name
            given = item.get("arguments") or item.get("action") or item.get("input")
            self._calls[call_id] = calls.call_of(call_id, name, given)
            if name == calls.SCRIPT:
                self._scripts.add(call_id)
        elif kind in _OUTPUTS and (call := self._calls.pop(call_id, None)):
            yield from self._of_output(call, item.get("output"))
        elif item.get("role") == "assistant" and item.get("phase") != "commentary":
            # Codex also runs helpers of its own, to review and to compact. They report to nobody.
            if not self._helper:
                self.turn.answer = self._at.of("Stop", Answer(said))
            elif "thread_spawn" in self._helper:
                self.turn.answer = self._at.of("SubagentStop", Report(said))
        elif item.get("role") == "user" and said.startswith("<subagent_notification>"):
            yield self._at.of("UserPromptSubmit", *of_prompt(said))

    def _of_output(self, call: ToolCall, response: object) -> Iterator[Entry]:
        """As in hooks, a command that took several calls is told of once, when it has ended."""
        task = calls.continued(call)
        if task and task not in self._running:
            return
        first = self._running.pop(task)[0] if task else call
        latest = calls.answered(first, response)
        output = (first.output + latest.output)[-_RUNNING_CHARS:]
        # The task is named for its first call, as Codex uses the number of a process again.
        call = replace(latest, output=output, task_id=first.call_id if task or latest.task_id else "")
        if not call.finished and (latest.task_id or task):
            self._running[latest.task_id or task] = call, self._at
        elif not (call.command and self._is_paginated):  # which has an item for each command that ended
            yield self._of_call(call)

    def _of_call(self, call: ToolCall) -> Entry:
        return self._at.of("PostToolUse", *calls.events_of(call))

    @property
    def _is_paginated(self) -> bool:
        return self._meta.get("history_mode") == "paginated"

    @property
    def _helper(self) -> str:
        """What kind of sub-agent wrote this rollout, if one did."""
        return str(object_in(self._meta, "source").get("subagent") or "")

    @property
    def _session(self) -> str:
        """As in hooks, a sub-agent works in its parent's session."""
        spawn = object_in(object_in(object_in(self._meta, "source"), "subagent"), "thread_spawn")
        return text_in(self._meta, "session_id") or text_in(spawn, "parent_thread_id") or text_in(self._meta, "id")

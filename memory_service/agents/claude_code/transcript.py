"""Claude Code's `projects/<folder>/<session>.jsonl`, and the files of its sub-agents, read as its hooks' payloads."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from memory_service.agents.agent import Payload, object_in, text_in
from memory_service.agents.claude_code import hooks
from memory_service.agents.claude_code.prompts import NOTICE
from memory_service.agents.claude_code.settings import SETUP
from memory_service.agents.events import Plan, Prompt, TaskEnded, ToolCall
from memory_service.agents.messages import inside
from memory_service.agents.transcripts import Entry, Lines, Turn, blocks_of, last_rows, said_in

_INTERRUPTED = "[Request interrupted by user"
_NOT_SENT = ("<local-command-", "<bash-std")


def recognises(row: Payload) -> bool:
    return ("sessionId" in row and "type" in row) or row.get("type") in ("summary", "file-history-snapshot")


def entries_of(lines: Lines, file: Path) -> Iterator[Entry]:
    session = _Session()
    for line, row in lines:
        yield from map(session.note_tasks, session.read(line, row))
    yield from session.turn.end()
    yield from map(session.note_tasks, session.queued.values())
    yield from session.running.values()


def latest_folder() -> str:
    """A session may enter a worktree while its MCP servers stay behind. They are told its id, and rows name folders."""
    session = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    files = SETUP.user_folder().glob(f"projects/*/{session}.jsonl") if re.fullmatch(r"[\w-]+", session) else ()
    return next((folder for file in files for row in last_rows(str(file)) if (folder := text_in(row, "cwd"))), "")


class _Session:
    """Of a sub-agent only the tool calls count: nobody typed its prompt, and its report comes back to its parent."""

    def __init__(self) -> None:
        self.turn = Turn()
        self.queued: dict[str, Entry] = {}  # by task, the notices that no later row has delivered
        self.running: dict[str, Entry] = {}  # by task, the commands that have not been heard of again
        self._calls: dict[str, Payload] = {}
        self._waiting: list[tuple[str, Entry]] = []  # what was sent while the agent worked, in its order
        self._slipped_in: dict[str, Entry] = {}  # those of them that it was shown, and that have no row of their own
        self._at = Entry(0, "", None, "")

    def read(self, line: int, row: Payload) -> Iterator[Entry]:
        self._move_to(line, row)
        message, attachment = object_in(row, "message"), object_in(row, "attachment")
        blocks = blocks_of(message.get("content"))
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for result in results:
            if call := self._calls.pop(text_in(result, "tool_use_id"), None):
                yield self._of_result(call, result, row.get("toolUseResult") if len(results) == 1 else None)
        if row.get("type") == "queue-operation":
            self._follow_queue(row)
        if row.get("type") == "assistant":
            yield from self._slipped_in.values()
            self._slipped_in = {}
            yield from self._of_assistant(row, message, blocks)
        elif results or row.get("isSidechain"):
            return
        elif row.get("type") == "user":
            yield from self._of_user(row, said_in(blocks))
        elif attachment.get("type") == "queued_command":  # it arrived while the agent worked
            yield from self._of_user(row, said_in(attachment.get("prompt")))
        elif row.get("operation") == "enqueue" and (notice := text_in(row, "content")).startswith(f"<{NOTICE}>"):
            self.queued[inside(notice, "task-id")] = self._entry("UserPromptSubmit", prompt=notice)

    def note_tasks(self, entry: Entry) -> Entry:
        for event in entry.events:
            if isinstance(event, ToolCall) and event.task_id:
                self.running[event.task_id] = entry.of(entry.name, replace(event, abandoned=True))
            elif isinstance(event, TaskEnded):
                self.running.pop(event.task_id, None)
        return entry

    def _follow_queue(self, row: Payload) -> None:
        """Older versions keep a prompt that arrived in mid-turn nowhere but in the queue."""
        operation = row.get("operation")
        if operation == "enqueue":
            prompt = text_in(row, "content")
            identity = f"{self._at.session}:{row.get('timestamp')}"
            entry = self._at.of("UserPromptSubmit", Prompt(prompt, is_aside=True))
            self._waiting.append((prompt, entry._replace(identity=identity)))
        elif operation not in ("dequeue", "remove"):
            self._waiting = []
        elif self._waiting:
            named = (at for at, (prompt, _) in enumerate(self._waiting) if prompt == row.get("content"))
            prompt, entry = self._waiting.pop(next(named, 0))
            if operation == "remove" and prompt and not prompt.startswith(("<", "{")):  # those are notices of tasks
                self._slipped_in[prompt] = entry

    def _move_to(self, line: int, row: Payload) -> None:
        """A resumed session repeats earlier rows under their first ids. A fork gives them new ones, but names those."""
        origin = object_in(row, "forkedFrom")
        session = text_in(origin, "sessionId") or text_in(row, "sessionId") or self._at.session
        identity = text_in(origin, "messageUuid") or text_in(row, "uuid") or f"{session}:{line}"
        branch = text_in(row, "gitBranch") if "cwd" in row or "gitBranch" in row else self._at.branch
        folder = text_in(row, "cwd") or self._at.folder
        self._at = Entry(line, identity, row.get("timestamp"), session, folder, "" if branch == "HEAD" else branch)

    def _of_assistant(self, row: Payload, message: Payload, blocks: list[Payload]) -> Iterator[Entry]:
        used = {text_in(block, "id"): block for block in blocks if block.get("type") == "tool_use"}
        self._calls |= used
        if row.get("isSidechain") or row.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        if used or message.get("stop_reason") == "tool_use":
            self.turn.answer = None
        elif said := said_in(blocks):
            self.turn.answer = self._entry("Stop", last_assistant_message=said)
            if message.get("stop_reason") == "end_turn":
                yield from self.turn.end()

    def _of_user(self, row: Payload, prompt: str) -> Iterator[Entry]:
        self._slipped_in = {sent: entry for sent, entry in self._slipped_in.items() if sent.strip() not in prompt}
        self._waiting = [("" if sent.strip() == prompt.strip() else sent, entry) for sent, entry in self._waiting]
        if prompt.startswith(_INTERRUPTED):
            self.turn.answer = None
            return
        yield from self.turn.end()
        is_relayed = f"<{NOTICE}>" in prompt[:1_000] or "<agent-message" in prompt[:200]
        if plan := text_in(row, "planContent"):
            yield self._at.of("UserPromptSubmit", Plan(plan))
        elif row.get("isCompactSummary"):
            yield self._entry("PostCompact", compact_summary=prompt)
        elif is_relayed or not (row.get("isMeta") or prompt.startswith(_NOT_SENT)):
            self.queued.pop(inside(prompt, "task-id"), None)
            yield self._entry("UserPromptSubmit", prompt=prompt)

    def _of_result(self, call: Payload, result: Payload, response: object) -> Entry:
        """`toolUseResult` is what a hook gets. Without it there is what the model was shown."""
        given = {"tool_name": call.get("name"), "tool_input": call.get("input"), "tool_use_id": call.get("id")}
        if result.get("is_error"):
            entry = self._entry("PostToolUseFailure", **given, error=said_in(result.get("content")))
        else:
            entry = self._entry("PostToolUse", **given, tool_response=response or result.get("content"))
        return entry._replace(identity=text_in(call, "id") or entry.identity)

    def _entry(self, name: str, **fields: object) -> Entry:
        return self._at.of(name, *hooks.events_of({"hook_event_name": name, "cwd": self._at.folder, **fields}))

"""Claude Code's `projects/<folder>/<session>.jsonl`, and the files of its sub-agents."""

from collections.abc import Iterator

from memory_service.hooks.agents import text_in
from memory_service.ingest.transcripts.events import Event, Json, Lines, Turn, blocks_of, object_in, said_in

AGENT = "claude-code"

_INTERRUPTED = "[Request interrupted by user"


def recognises(row: Json) -> bool:
    return ("sessionId" in row and "type" in row) or row.get("type") in ("summary", "file-history-snapshot")


def events_of(lines: Lines) -> Iterator[Event]:
    """Of a sub-agent only the tool calls count: nobody typed its prompt, and its report comes back to its parent."""
    turn = Turn()
    calls: dict[str, Json] = {}
    for line, row in lines:
        message = object_in(row, "message")
        blocks = blocks_of(message.get("content")) if row.get("type") in ("user", "assistant") else []
        used = {text_in(block, "id"): block for block in blocks if block.get("type") == "tool_use"}
        results = [block for block in blocks if block.get("type") == "tool_result"]
        calls |= used
        for result in results:
            if call := calls.pop(text_in(result, "tool_use_id"), None):
                yield _tool_event(line, row, call, result, is_alone=len(results) == 1)
        if results or row.get("isSidechain"):
            continue
        if row.get("type") == "assistant":
            said = said_in(blocks)
            if used or message.get("stop_reason") == "tool_use":
                turn.answer = None
            elif said and not row.get("isApiErrorMessage") and message.get("model") != "<synthetic>":
                turn.answer = _event(line, row, "Stop", last_assistant_message=said)
        elif (prompt := _prompt_in(row, blocks)).startswith(_INTERRUPTED):
            turn.answer = None
        elif prompt:
            yield from turn.end()
            yield _event(line, row, "UserPromptSubmit", prompt=prompt)
    yield from turn.end()


def _prompt_in(row: Json, blocks: list[Json]) -> str:
    """What arrives while the agent works is an attachment. What Claude Code writes as the user is marked."""
    attachment = object_in(row, "attachment")
    prompt = said_in(attachment.get("prompt") if attachment.get("type") == "queued_command" else blocks)
    is_written = row.get("isMeta") or row.get("isCompactSummary") or prompt.startswith(("<local-command-", "<bash-std"))
    return "" if is_written and not prompt.startswith("<task-notification>") else prompt


def _tool_event(line: int, row: Json, call: Json, result: Json, *, is_alone: bool) -> Event:
    """`toolUseResult` is what a hook gets. Without it there is what the model was shown."""
    given = {"tool_name": call.get("name"), "tool_input": call.get("input")}
    if result.get("is_error"):
        event = _event(line, row, "PostToolUseFailure", **given, error=said_in(result.get("content")))
    else:
        response = row["toolUseResult"] if is_alone and "toolUseResult" in row else result.get("content")
        event = _event(line, row, "PostToolUse", **given, tool_response=response)
    return event._replace(identity=text_in(call, "id") or event.identity)


def _event(line: int, row: Json, name: str, **fields: object) -> Event:
    """A resumed or forked session repeats earlier rows, under their first ids."""
    session, branch = text_in(row, "sessionId"), text_in(row, "gitBranch")
    payload = {"hook_event_name": name, "session_id": session, "cwd": row.get("cwd"), **fields}
    identity = text_in(row, "uuid") or f"{session}:{line}"
    return Event(line, identity, row.get("timestamp"), payload, "" if branch == "HEAD" else branch)

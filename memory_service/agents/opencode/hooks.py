"""The payloads of `plugin.js`. A message's `info` and its `parts` are as OpenCode stores them."""

from dataclasses import replace

from memory_service.agents import messages, tools
from memory_service.agents.agent import Payload, code_in, event_of, object_in, objects_in, text_in
from memory_service.agents.events import Answer, Compaction, Event, Other, Prompt, Report, ToolCall

_EDITORS = ("edit", "multiedit", "write", "patch", "apply_patch")


def events_of(payload: Payload) -> list[Event]:
    parts = objects_in(payload, "parts")
    match event_of(payload):
        case "chat.message":
            return [] if payload.get("is_sub_agent") or not _said_in(parts) else [Prompt(_said_in(parts))]
        case "message.completed":
            return _of_reply(object_in(payload, "info"), parts, is_sub_agent=bool(payload.get("is_sub_agent")))
        case "tool.completed":
            return [_of_tool(object_in(payload, "part"))]
    return [Other({"source": payload.get("source")})]


def _said_in(parts: list[Payload]) -> str:
    """A `synthetic` text is OpenCode's or a plugin's, such as an attached file or our own context."""
    own = (part for part in parts if part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored")))
    return "\n".join(filter(None, (text_in(part, "text") for part in own)))


def _of_reply(info: Payload, parts: list[Payload], *, is_sub_agent: bool) -> list[Event]:
    """Each step of a turn is a message. The one that calls no tool ends it."""
    said = _said_in(parts)
    if not said or info.get("error") or any(part.get("type") == "tool" for part in parts):
        return []
    if info.get("summary") is True:
        return [] if is_sub_agent else [Compaction(said)]
    return [Report(said) if is_sub_agent else Answer(said)]


def _of_tool(part: Payload) -> Event:
    state = object_in(part, "state")
    metadata = object_in(state, "metadata")
    call = ToolCall(
        call_id=text_in(part, "callID"),
        name=text_in(part, "tool"),
        input=object_in(state, "input"),
        output=text_in(state, "output", "error"),
        failed=True if state.get("status") == "error" else None,
    )
    if call.name in ("bash", "shell"):
        return _of_shell(call, code_in(metadata, "exit"))
    if call.name in _EDITORS:
        return replace(
            call, changes=tools.file_in(call.input) or tools.files_in_patch(text_in(call.input, "patchText"))
        )
    if call.name == "task" and (report := messages.inside(call.output, "task_result")):
        return Report(report)
    if call.name == "question" and isinstance(answers := metadata.get("answers"), list):
        return tools.choice_of(call, lambda position, _: answers[position] if position < len(answers) else None) or call
    return call


def _of_shell(call: ToolCall, code: int | None) -> ToolCall:
    """A command has no exit code when it was stopped or timed out, or when it was refused, which is an error."""
    call = replace(call, command=tools.command_of(call.input.get("command")), folder=text_in(call.input, "workdir"))
    return replace(call, finished=False, abandoned=not call.failed) if code is None else tools.exited(call, code)

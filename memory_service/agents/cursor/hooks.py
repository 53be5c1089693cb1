"""Cursor's hook payloads."""

from dataclasses import replace

from memory_service.agents import messages, tools
from memory_service.agents.agent import Payload, code_in, event_of, text_in
from memory_service.agents.events import Answer, Event, Other, Prompt, Report, ToolCall

_EDITORS = ("Write", "StrReplace", "Edit", "MultiEdit", "Delete", "EditNotebook")


def events_of(payload: Payload) -> list[Event]:
    match event_of(payload):
        case "beforeSubmitPrompt":
            prompt = text_in(payload, "prompt")
            return [Prompt(messages.inside(prompt, "user_query") or prompt)]
        case "afterAgentResponse":
            return [Answer(text_in(payload, "text"))]
        case "subagentStop" if summary := text_in(payload, "summary"):
            return [Report(summary)]
        case "afterShellExecution":
            return [_of_tool(payload | {"tool_name": "Shell", "tool_input": payload})]
        case "afterFileEdit":
            return [_of_tool({"tool_name": "Edit", "tool_input": payload})]
        case "postToolUse" | "postToolUseFailure" | "afterMCPExecution" if text_in(payload, "tool_name"):
            return [_of_tool(payload)]
    return [Other(payload)]


def _of_tool(payload: Payload) -> Event:
    """Inputs and results may come as JSON in a string."""
    said = payload.get("tool_output") or payload.get("result_json")
    result = tools.as_object(said)
    call = ToolCall(
        call_id=text_in(payload, "tool_use_id"),
        name=text_in(payload, "tool_name"),
        input=tools.as_object(payload.get("tool_input")),
        output=text_in(payload, "error_message", "output") or tools.text_of(result or said),
        failed=event_of(payload) == "postToolUseFailure" or None,
        finished=not (payload.get("is_interrupt") or payload.get("failure_type") in ("timeout", "permission_denied")),
    )
    if call.name in _EDITORS:
        return replace(call, changes=tools.file_in(call.input))
    if call.name == "Task" and call.output and call.finished and not call.failed:
        return Report(call.output)
    if call.name != "Shell":
        return call
    call = replace(
        call,
        command=tools.command_of(call.input.get("command")),
        folder=text_in(call.input, "working_directory", "cwd"),
        finished=call.finished and not call.input.get("is_background"),
    )
    return tools.exited(tools.with_leading_exit_code(call), code_in(payload | result, "exitCode", "exit_code"))

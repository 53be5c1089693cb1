"""Gemini CLI's hook payloads."""

import re
from dataclasses import replace

from memory_service.agents import tools
from memory_service.agents.agent import Payload, event_of, object_in, text_in
from memory_service.agents.events import Answer, Event, Other, Plan, Prompt, Report, ToolCall

_EDITORS = ("write_file", "replace")
_DELEGATES = ("invoke_agent", "delegate_to_agent", "codebase_investigator")
_FILES = "--- Content from referenced files ---"
_WRAPPER = r'(?s)\A<untrusted_context(?: source="[\w-]*")?>\n(.*?)(?:\n</untrusted_context>)?\Z'
_TRAILER = r"(?m)(?:^(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*\n?)+\Z"
_NOT_FINISHED = r"Command (?:was (?:automatically )?cancelled|moved to background|is running in background)"
_BEFORE_A_REPORT = r"\ASubagent '.{0,200}' finished\.\nTermination Reason: .*\nResult:\n"


def events_of(payload: Payload) -> list[Event]:
    match event_of(payload):
        case "BeforeAgent":
            return [Prompt(text_in(payload, "prompt").partition(_FILES)[0])]
        case "AfterAgent":
            return [Answer(text_in(payload, "prompt_response"))]
        case "AfterTool" if text_in(payload, "tool_name"):
            return [_of_tool(payload)]
    return [Other(payload)]


def _of_tool(payload: Payload) -> Event:
    """Only a transcript has a `tool_call_id`, and `plan` is added by the hook command."""
    response = object_in(payload, "tool_response")
    said = tools.text_of(response.get("llmContent", payload.get("tool_response")))
    call = ToolCall(
        call_id=text_in(payload, "tool_call_id"),
        name=text_in(payload, "tool_name"),
        input=object_in(payload, "tool_input"),
        output=re.sub(_WRAPPER, r"\1", said),
        failed=True if response.get("error") else None,
    )
    if call.name == "run_shell_command":
        return _of_shell(call)
    if call.name in _EDITORS:
        return replace(call, changes=tools.file_in(call.input))
    if call.name in _DELEGATES and call.output and not call.failed:
        return Report(re.sub(_BEFORE_A_REPORT, "", call.output))
    if call.name == "ask_user":
        answers = object_in(tools.as_object(call.output), "answers")
        return tools.choice_of(call, lambda position, _: answers.get(str(position))) or call
    return Plan(plan) if (plan := text_in(payload, "plan")) else call


def _of_shell(call: ToolCall) -> ToolCall:
    """The output ends with lines of Gemini's own, which name the exit code only when that is not 0."""
    trailer = found[0] if (found := re.search(_TRAILER, call.output[-1_000:])) else ""
    call = replace(
        call,
        command=tools.command_of(call.input.get("command")),
        folder=text_in(call.input, "dir_path", "directory"),
        output=call.output.removesuffix(trailer).removeprefix("Output: ").removeprefix("(empty)"),
        finished=not (call.input.get("is_background") or re.match(_NOT_FINISHED, call.output)),
    )
    if code := re.search(r"Exit Code: (-?\d{1,9})\b", trailer):
        return tools.exited(call, int(code[1]))
    if call.failed or re.search(r"Signal: (?!\(none\))", trailer):
        return replace(call, failed=True)
    return replace(call, failed=False) if trailer else call

"""Copilot CLI's hook payloads, in the form that it gives to hooks named as Claude Code's are."""

import re
from dataclasses import replace

from memory_service.agents import tools
from memory_service.agents.agent import Payload, event_of, text_in
from memory_service.agents.events import Answer, Choice, Event, Other, Prompt, Report, TaskEnded, ToolCall

# Hooks know its tools by Claude Code's names, and transcripts by its own.
_NAMES = {
    "bash": "Bash",
    "powershell": "Bash",
    "view": "Read",
    "create": "Write",
    "edit": "Edit",
    "str_replace_editor": "Edit",
    "apply_patch": "Edit",
    "grep": "Grep",
    "rg": "Grep",
    "glob": "Glob",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "ask_user": "AskUserQuestion",
    "update_todo": "TodoWrite",
    "task": "Agent",
}
_READS_A_SHELL = ("read_bash", "write_bash", "read_powershell", "write_powershell")
_EXITED = r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,9})>\s*\Z"
_STILL_RUNS = r"<command [^<>]*?(?:shellId|sessionId): ([^\s>]+)[^<>]*>\s*\Z"
_USERS_ANSWER = r"(?s)User (?:selected|responded): (.+)"


def events_of(payload: Payload) -> list[Event]:
    is_sub_agents = bool(text_in(payload, "parent_agent_id"))
    match event_of(payload):
        case "UserPromptSubmit" | "Stop" if is_sub_agents:
            return []  # nobody typed its prompt, and `SubagentStop` has its report
        case "UserPromptSubmit":
            return [Prompt(_typed(text_in(payload, "prompt")))]
        case "Stop":
            return [Answer(text_in(payload, "last_assistant_message"))]
        case "SubagentStop":
            return [Report(text_in(payload, "last_assistant_message"))]
        case "PostToolUse" | "PostToolUseFailure" if text_in(payload, "tool_name"):
            return [_of_tool(payload)]
    return [Other({name: value for name, value in payload.items() if name != "initial_prompt"})]


def _typed(prompt: str) -> str:
    return "" if prompt.lstrip().startswith(("<system_notification>", "<skill-context")) else prompt


def _of_tool(payload: Payload) -> Event:
    """Only a transcript has a `tool_call_id`."""
    name, given = text_in(payload, "tool_name"), payload.get("tool_input")
    call = ToolCall(
        call_id=text_in(payload, "tool_call_id"),
        name=_NAMES.get(name, name),
        input=tools.as_object(given),
        output=text_in(payload.get("tool_result"), "text_result_for_llm") or text_in(payload, "error"),
        failed=True if event_of(payload) == "PostToolUseFailure" else None,
    )
    match call.name:
        case "Bash":
            return _of_shell(replace(call, command=tools.command_of(call.input.get("command"))))
        case "Write" | "Edit" if call.input.get("command") != "view":
            patch = given if isinstance(given, str) else text_in(given, "input", "patch")
            return replace(call, changes=tools.file_in(call.input) or tools.files_in_patch(patch))
        case "Agent" if not call.failed and call.input.get("mode") != "background":
            return Report(call.output)
        case "AskUserQuestion" if answer := re.match(_USERS_ANSWER, call.output):
            return Choice(call.call_id, [(text_in(call.input, "question", "message"), answer[1])])
        case "task_complete" if not call.failed:
            return Answer(text_in(call.input, "summary"))
    if name in _READS_A_SHELL and (ended := _of_shell(call)).finished:
        return TaskEnded(text_in(call.input, "shellId", "sessionId"), "", ended.output, ended.exit_code, ended.failed)
    return call


def _of_shell(call: ToolCall) -> ToolCall:
    """The output ends with a line of Copilot's own. Without an exit code, the command still runs or never did."""
    if exited := re.search(_EXITED, call.output):
        return tools.exited(replace(call, output=call.output[: exited.start()]), int(exited[1]))
    running = re.search(_STILL_RUNS, call.output[-1_000:])
    return replace(call, finished=False, task_id=running[1] if running else "")

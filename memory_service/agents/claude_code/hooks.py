"""Claude Code's hook payloads."""

import posixpath
import re
from dataclasses import replace

from memory_service.agents import messages, tools
from memory_service.agents.agent import Payload, code_in, event_of, object_in, objects_in, text_in
from memory_service.agents.claude_code import prompts
from memory_service.agents.events import Answer, Compaction, Event, Other, Plan, Report, TaskEnded, ToolCall
from memory_service.agents.runs import shell, signs

_SHELLS = ("Bash", "PowerShell")
_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_API_ERROR = r"API Error\b|Prompt is too long$|Invalid API key\b|You've hit your (?:\w+ )?limit\b"
_NOT_FINISHED = r"""(?xi)
    Command[ ](?:was[ ](?:automatically[ ])?cancelled|timed[ ]out) | \[Request[ ]interrupted
  | The[ ]user[ ]doesn't[ ]want | Permission[ ]to[ ]use | PreToolUse:\w+[ ]hook | <tool_use_error>
"""
_TIMED_OUT = r"(?m)\A(?:.*\n)?Command timed out"
_IN_BACKGROUND = r"Command (?:running in|.{0,80}?(?:moved to|backgrounded))(?: the)?.{0,30}?\bID: ([\w-]+)"
_BEFORE_A_SUMMARY = r"(?s)\AThis session is being continued from(?:.*?\nSummary:\n|.*?\n)"
_AFTER_A_SUMMARY = (
    r"\n(?:If you need specific details from before compaction|(?:Please c|C)ontinue the conversation from)"
)


def events_of(payload: Payload) -> list[Event]:
    last, agent_type = text_in(payload, "last_assistant_message"), text_in(payload, "agent_type")
    match event_of(payload):
        case "UserPromptSubmit":
            return prompts.events_of(text_in(payload, "prompt"))
        case "PostToolUse" | "PostToolUseFailure" if text_in(payload, "tool_name"):
            return _of_tool(payload)
        case "Stop" if not re.match(_API_ERROR, last):
            return [Answer(last)]
        # Claude Code also stops helpers of its own, which write recaps and suggestions. Their type is empty, or with
        # `--agent` that of the session itself. And a sub-agent that has handed its report back only takes its leave.
        case "SubagentStop" if payload.get("agent_type") != "" and (report := prompts.report_in(last)):
            return [Report(report, (f"runs as {agent_type}", f"handed back {text_in(payload, 'agent_id')}"))]
        case "SessionStart" if agent_type:
            return [Other(payload), Other({"agent_type": agent_type}, f"runs as {agent_type}")]
        case "PostCompact" if summary := text_in(payload, "compact_summary"):
            return [Compaction(_summary_in(summary))]
    return [Other(payload)]


def _summary_in(text: str) -> str:
    """A hook gets the model's whole reply; a transcript has the summary between two instructions."""
    text = messages.inside(text, "summary") if text.lstrip().startswith(("<analysis>", "<summary>")) else text
    return re.split(_AFTER_A_SUMMARY, re.sub(_BEFORE_A_SUMMARY, "", text), maxsplit=1)[0]


def _of_tool(payload: Payload) -> list[Event]:
    response, failed = object_in(payload, "tool_response"), event_of(payload) == "PostToolUseFailure"
    call = ToolCall(
        call_id=text_in(payload, "tool_use_id"),
        name=text_in(payload, "tool_name"),
        input=object_in(payload, "tool_input"),
        output=text_in(payload, "error") or tools.text_of(payload.get("tool_response")),
        failed=failed or None,
        finished=not (payload.get("is_interrupt") or response.get("interrupted")),
    )
    if call.name in _SHELLS:
        return [_of_shell(call, response, text_in(payload, "cwd"))]
    if call.name in _EDITORS:
        return [replace(call, changes=tools.file_in(call.input))]
    if call.name == "SubagentHandback" and not failed and (report := text_in(call.input, "message")):
        helper = text_in(payload, "agent_id")
        return [Report(report), *([Other({"message": call.name}, f"handed back {helper}")] if helper else [])]
    return [(not failed and call.finished and _outcome_of(call, response)) or call]


def _outcome_of(call: ToolCall, response: Payload) -> Event | None:
    """For the tools whose result is more than a tool's result."""
    match call.name:
        case "ExitPlanMode" if not (response.get("isAgent") or response.get("awaitingLeaderApproval")):
            return Plan(plan) if (plan := text_in(response, "plan") or text_in(call.input, "plan")) else None
        case "AskUserQuestion":
            answers = object_in(response, "answers")
            asked = replace(call, input={"questions": objects_in(response, "questions")} | call.input)
            return tools.choice_of(asked, lambda _, question: answers.get(text_in(question, "question")))
        case "Agent" | "Task" if response.get("status", "completed") == "completed":
            return Report(report) if (report := prompts.report_in(call.output)) else None
        case "TaskOutput" | "BashOutput":
            return _of_task(call, object_in(response, "task") or response)
        case "TaskStop" | "KillShell" | "KillBash":
            return TaskEnded(text_in(call.input, "task_id", "shell_id"), call=call)
    return None


def _of_task(call: ToolCall, task: Payload) -> Event | None:
    status = text_in(task, "status")
    if status not in (*prompts.FAILED_BY_STATUS, "killed"):
        return None
    if text_in(task, "task_type") == "local_agent":
        report = prompts.report_in(text_in(task, "result", "output"))
        return Report(report) if report and status == "completed" else None
    task_id = text_in(task, "task_id", "shellId") or text_in(call.input, "task_id", "bash_id")
    output = re.sub(r"(?m)^\[stderr\] ", "", tools.text_of(task))
    return prompts.with_status(TaskEnded(task_id, output=output, call=call), status, code_in(task, "exitCode"))


def _of_shell(call: ToolCall, response: Payload, cwd: str) -> ToolCall:
    command, moved = tools.command_of(call.input.get("command")), re.match(_IN_BACKGROUND, call.output)
    task_id = text_in(response, "backgroundTaskId") or (moved[1] if moved else "")
    cut_short = any(re.match(_NOT_FINISHED, line) for line in call.output[:400].split("\n")[:4])
    call = replace(
        call,
        command=command,
        output=f"{call.output}\n{signs.UNFINISHED}" if response.get("persistedOutputPath") else call.output,
        folder=_started_in(command, cwd),
        task_id=task_id,
        abandoned=not task_id and bool(re.search(_TIMED_OUT, call.output[:400])),
        finished=call.finished and not (task_id or cut_short or call.input.get("run_in_background")),
    )
    if call.abandoned or call.task_id:
        return replace(call, failed=None)
    if "stdout" not in response:
        return tools.with_leading_exit_code(call)
    # A command that failed goes to another event, unless its exit code has a meaning of its own, as grep's has.
    if "interrupted" in response and not response.get("returnCodeInterpretation"):
        call = replace(call, failed=bool(call.failed))
    return tools.exited(call, code_in(response, "exit_code", "exitCode"))


def _started_in(command: str, cwd: str) -> str:
    """`cwd` is where the shell is afterwards, so it already holds the `cd` that opens a command."""
    match [step.words for step in shell.steps(command[:1_000])[:1]]:
        case [["cd", target]] if cwd.endswith(f"/{posixpath.normpath(target)}"):
            return cwd.removesuffix(f"/{posixpath.normpath(target)}")
    return ""

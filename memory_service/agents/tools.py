"""What the tool calls of all agents have in common."""

import json
import re
import shlex
from collections.abc import Callable
from dataclasses import replace

from memory_service.agents.agent import Payload, objects_in, text_in
from memory_service.agents.events import Choice, ToolCall
from memory_service.agents.runs import shell

FILE_FIELDS = ("file_path", "filePath", "notebook_path", "absolute_path", "target_file", "path", "relative_path")

_OUR_TOOL = (
    r"(?i)^mcp_+(?:memory(?:[-_]service)?|plugin_memory-service)_|(?:^|[\W_])memory_(?:{})$|^MCP:memory_".format(
        "capture|search|recent|context|read|correct|forget|outcome|fact_[a-z]+"
    )
)
_OUR_COMMAND = r"memory[-_](?:service|hook)(?: |$)"
_FILE_TOOL = r"(?i)read|write|edit|patch|replace|grep|view|notebook|file|diff|search_?code|codebase|resource|lsp|output"
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
_EXIT_CODE = r"(?i)\A(?:Error: )?(?:Command (?:failed|exited) with (?:non-zero )?)?(?:exit|status) code:? (-?\d{1,9})\b"


def is_ours(call: ToolCall) -> bool:
    steps = shell.steps(shell.line_of(call.command))
    return bool(re.search(_OUR_TOOL, call.name)) or any(re.match(_OUR_COMMAND, step.program) for step in steps)


def shows_files(call: ToolCall) -> bool:
    """Whether the output may be the contents of a file."""
    if call.command:
        return shell.shows_files(shell.line_of(call.command))
    return bool(re.search(_FILE_TOOL, call.name) or text_in(call.input, *FILE_FIELDS))


def subject_of(call: ToolCall) -> str:
    """What the call was about: its command, its files or its query."""
    named = text_in(call.input, "pattern", *FILE_FIELDS, "url", "query", "description", "skill", "agent_name")
    return shell.line_of(call.command) or ", ".join(call.changes[:20]) or named


def command_of(given: object) -> str:
    """A shell tool is given a line, or a list of words that may hand a line to a shell."""
    match given:
        case str():
            return given
        case [str(program), "-c" | "-lc", str(line)] if program.endswith("sh"):
            return line
        case list():
            return shlex.join(word for word in given if isinstance(word, str))
    return ""


def file_in(given: Payload) -> list[str]:
    """The file that a tool's input names, as a list for `ToolCall.changes`."""
    return [path] if (path := text_in(given, *FILE_FIELDS)) else []


def files_in_patch(patch: str) -> list[str]:
    return [path.strip() for path in re.findall(_PATCHED_FILE, patch)]


def exited(call: ToolCall, code: int | None) -> ToolCall:
    return call if code is None else replace(call, exit_code=code, failed=code != 0)


def with_leading_exit_code(call: ToolCall) -> ToolCall:
    """For an output that opens with words such as "Exit code 1"."""
    found = re.match(_EXIT_CODE, call.output)
    return exited(replace(call, output=call.output[found.end() :]), int(found[1])) if found else call


def choice_of(call: ToolCall, answer_to: Callable[[int, Payload], object]) -> Choice | None:
    """`answer_to` is given each question with its position, and returns a text or a list of them."""
    answers = []
    for position, question in enumerate(objects_in(call.input, "questions")):
        answer = answer_to(position, question)
        labels = [one for one in (answer if isinstance(answer, list) else [answer]) if isinstance(one, str) and one]
        meanings = {text_in(one, "label"): text_in(one, "description") for one in objects_in(question, "options")}
        if said := "; ".join(f"{label} ({meanings[label]})" if meanings.get(label) else label for label in labels):
            answers.append((text_in(question, "question", "header"), said))
    return Choice(call.call_id, answers) if answers else None


def text_of(response: object, depth: int = 4) -> str:
    """The text in a tool's response or in a message: a string, content blocks, or an object with output."""
    if isinstance(response, str):
        return response
    if depth and isinstance(response, list):
        parts = response[:200]
    elif depth and isinstance(response, dict):
        parts = [response.get(name) for name in ("content", "text", "result", "output", "stdout", "stderr")]
    else:
        return ""
    return "\n".join(filter(None, (text_of(part, depth - 1) for part in parts)))


def as_object(value: object) -> Payload:
    """An object, also when it comes as JSON in a string; else an empty one."""
    try:
        value = json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}

"""Codex's tool calls, as both its hooks and its transcripts give them."""

import re
from dataclasses import replace

from memory_service.agents import tools
from memory_service.agents.agent import Payload, code_in, object_in, text_in
from memory_service.agents.events import Event, Report, TaskEnded, ToolCall

SCRIPT = "exec"
SHELL = "Bash"

_SHELLS = (SHELL, "shell", "shell_command", "exec_command", "local_shell", "container.exec")
_HEADER = r"""(?x) \A (?: Command:[ ](?s:.*?)\n (?=Chunk[ ]ID|Wall[ ]time) )?
    (?P<status> (?: (?:Chunk[ ]ID|Wall[ ]time|Exit[ ]code|Process|Original[ ]token|Total[ ]output|Script) \b.*\n )+ )
    Output:\n?
"""
_NOT_FINISHED = (
    r"aborted by user|failed to parse function|write_stdin failed|\w+ failed for `.*Rejected|.*rejected by user"
)
_NOT_RUN = r"(?s)exec_command failed for `.*?\bexit_code: (-?\d{1,9})\b"
_PATCH_FAILED = r"apply_patch verification failed|patch rejected|Failed to "
_CALL_IN_SCRIPT = r"\btools\.(\w+)\("
_FIELD_IN_SCRIPT = r"""["']?\b(cmd|command|workdir|session_id)["']?\s*:\s*("(?:[^"\\]|\\.)*+"|\d+)\s*[,}]"""


def call_of(call_id: str, name: str, given: object) -> ToolCall:
    """A call that has no result yet. `given` is an object, or the text of a patch or of a script."""
    fields = tools.as_object(given)
    source = text_in(fields, "command", "patch", "input", "code") or (given if isinstance(given, str) else "")
    if name == SCRIPT:
        return _of_script(call_id, source)
    if name == "apply_patch":
        return ToolCall(call_id, name, {}, changes=tools.files_in_patch(source))
    if name not in _SHELLS:
        return ToolCall(call_id, name, fields)
    command = tools.command_of(fields.get("command") or fields.get("cmd"))
    if command.startswith(("apply_patch", "applypatch")):
        return call_of(call_id, "apply_patch", command)
    return ToolCall(call_id, SHELL, {}, command=command, folder=text_in(fields, "workdir"))


def _of_script(call_id: str, source: str) -> ToolCall:
    """In code mode, tools are called from JavaScript. A script that makes one plain call is taken for that call."""
    names, found = re.findall(_CALL_IN_SCRIPT, source), re.findall(_FIELD_IN_SCRIPT, source)
    fields = tools.as_object("{" + ", ".join(f'"{name}": {value}' for name, value in found) + "}")
    if len(names) == 1 and names[0] in (*_SHELLS, "write_stdin") and len(found) == len(fields):
        call = call_of(call_id, names[0], fields)
        if call.command or "session_id" in call.input:
            return call
    return ToolCall(call_id, SCRIPT, {}, changes=tools.files_in_patch(source.replace("\\n", "\n")))


def answered(call: ToolCall, response: object) -> ToolCall:
    """The call with its result. One that goes on has a `task_id`, which `continued` finds in a later call."""
    output, status = tools.text_of(response), ""
    if header := re.match(_HEADER, output):
        output, status = output[header.end() :].removeprefix("\n"), header["status"]
    code = (
        int(found[1]) if (found := re.search(r"code:? (-?\d{1,9})\b", status) or re.match(_NOT_RUN, output)) else None
    )
    task = " ".join(found.groups()) if (found := re.search(r"running with (session|cell) ID (\S+)", status)) else ""
    wrapped = response if isinstance(response, dict) else tools.as_object(output.strip())
    if "output" in wrapped and (call.command or not wrapped.keys().isdisjoint(("metadata", "exit_code", "session_id"))):
        output = tools.text_of(wrapped["output"])
        code = code_in(object_in(wrapped, "metadata") | wrapped, "exit_code") if code is None else code
        task = task or (f"session {wrapped['session_id']}" if code is None and wrapped.get("session_id") else "")
    failed = True if call.changes and re.match(_PATCH_FAILED, output) else None
    finished = not (task or (not status and re.match(_NOT_FINISHED, output[:2_000])))
    return tools.exited(replace(call, output=output, task_id=task, failed=failed, finished=finished), code)


def continued(call: ToolCall) -> str:
    """The task whose further output a call fetches."""
    sort = {"write_stdin": "session", "wait": "cell"}.get(call.name)
    return f"{sort} {call.input[f'{sort}_id']}" if f"{sort}_id" in call.input else ""


def events_of(call: ToolCall) -> list[Event]:
    if task := continued(call):
        poll = replace(call, input={}, output="")
        has_ended = call.finished and call.name == "write_stdin"
        return [TaskEnded(task, "", call.output, call.exit_code, call.failed, poll) if has_ended else poll]
    if call.name in (SCRIPT, "wait"):
        return [replace(call, output="")]  # a script may print whatever it has read
    result = tools.as_object(call.output)
    if call.name == "request_user_input":
        answers = object_in(result, "answers")
        return [tools.choice_of(call, lambda _, asked: _answer_in(answers, asked)) or call]
    if call.name.endswith(("wait_agent", "close_agent")):
        states = [*object_in(result, "status").values(), result.get("previous_status")]
        return [replace(call, output=""), *(Report(said) for one in states if (said := text_in(one, "completed")))]
    return [call]


def _answer_in(answers: Payload, question: Payload) -> object:
    return None if question.get("isSecret") else object_in(answers, text_in(question, "id")).get("answers")

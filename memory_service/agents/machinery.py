"""The text of a `hook_event`: what was done and how it ended.

A secret that a program prints looks like any other word, so output is kept only where `keep_output` asks for it.
"""

import json
import re

from memory_service.agents import text, tools
from memory_service.agents.agent import Payload, text_in
from memory_service.agents.events import ToolCall
from memory_service.agents.runs import shell
from memory_service.capture.redact import secrets_in, without_odd_words, without_private, without_repeats

_HEADLINES = (
    "message summary last_assistant_message prompt_response task_subject command_name file_path error reason status "
    "source trigger agent_type subagent_type"
).split()
# Any other field of an event may hold what a tool was given or printed.
_DESCRIBING = (*_HEADLINES, "command", "exit_code", "tool_name", "notification_type", "title", "agent_id", "task_id")
# Fields that every event has, that repeat another event's, or that may hold a file or a person's address.
_LEFT_OUT = r"""(?xi)
    ^(?: hook_event_name | cwd | workspace_roots | timestamp | model | permission_mode | cursor_version | prompt
       | stop_hook_active | (?:session|conversation|generation|turn|prompt|tool_use)_id )$
  | transcript | mail | content | diff | patch | edit | _string$ | original | code$(?<!exit_code) | body | data
"""
_NO_FILE = r"(?m)^[\w-]{1,20}: .{1,150}: (?:No such file or directory|Permission denied|Is a directory)$"
_ERROR = r"""(?xi)
    (?<![\w./=-]) (?: \w*(?:error|exception)(?!\w|"?:[ ]?(?:null|false|0|"")) | err! | fatal | panic | failed
      | denied | refused | forbidden | unauthori[sz]ed | invalid | illegal | unrecogni[sz]ed | unknown[ ]\w+
      | unable[ ]to | cannot | can't | could[ ]?n[o']t | not[ ](?:found|permitted|allowed|a[ ]\w+) | no[ ]such
      | does[ ]not[ ]exist | already[ ](?:exists|in[ ]use) | timed[ ]out | wrongpass | noauth | conflict ) (?![\w/=-])
"""
# A variable, a row of a table or a JSON record is data, whatever words it holds.
_DATA = r"""^\s*(?:(?:export |declare -x )?[\w.]+=|\[?\s*\{(?!\s*"(?:errors?|message)")|")| \| |\t"""
_AFTER_A_CALL = r"(?i)post_?tool|aftertool"
_FAILED = " (failed)"
_OUTPUT_CHARS = 2_000
_SEARCHED_CHARS = 16_000
_FIELD_CHARS = 500
_ERROR_CHARS = 200
_MOST_FIELDS = 12
_MOST_ERRORS = 5


def of_event(title: str, fields: Payload, *, keep_output: bool = False) -> str:
    fields = fields if keep_output else _describing(fields)
    headline = next((name for name in _HEADLINES if text_in(fields, name)), "")
    first = text.one_line(text_in(fields, headline), 200)
    return "\n".join([f"{title}: {first}" if first else title, *_fields(fields, headline)])


def of_tool_call(title: str, call: ToolCall, *, keep_output: bool = False) -> str:
    subject = tools.subject_of(call)
    first = f"{title}: {text.one_line(call.name, 100)} {text.one_line(subject, 500)}".strip()
    first += f" (exit {call.exit_code})" if call.exit_code else _FAILED if call.failed else ""
    if keep_output and not tools.shows_files(call):
        lines = [*([] if subject else _fields(call.input)), text.output(_said(call), _OUTPUT_CHARS)]
    else:
        lines = [text.one_line(without_odd_words(one), _ERROR_CHARS) for one in _errors_of(call)] if call.failed else []
    return "\n".join(filter(None, [first, *lines]))


def without_output(content: str, *, is_call: bool) -> str:
    """A stored event as it would be if output had not been kept. `is_call` says that it is known to be a tool's."""
    first, *rest = content.split("\n")
    title = first.partition(":")[0]
    if not is_call and not re.search(_AFTER_A_CALL, title):
        rest = [line for line in rest if line.partition(":")[0] in _DESCRIBING]
    elif not re.search(r"\((?:exit -?\d+|failed)\)$", first) and "Failure" not in title:
        rest = []
    elif len(rest) > 1 or not first.endswith(_FAILED):
        rest = _error_lines(rest)
    return "\n".join([first, *rest])


def _describing(fields: Payload) -> Payload:
    kept = {name: value for name, value in fields.items() if name in _DESCRIBING}
    return kept | {"command": shell.line_of(fields.get("command")), "error": _first_line(text_in(fields, "error"))}


def _said(call: ToolCall) -> str:
    """Its output, less the secrets that it was given."""
    given = call.command or json.dumps(call.input, ensure_ascii=False, default=str)
    return without_repeats(without_private(call.output), secrets_in(given[:_SEARCHED_CHARS]))


def _errors_of(call: ToolCall) -> list[str]:
    said = text.output(_said(call), _SEARCHED_CHARS)
    if not call.command:
        return [_first_line(said)]  # the rest may quote a file
    return re.findall(_NO_FILE, said)[:_MOST_ERRORS] if tools.shows_files(call) else _error_lines(said.split("\n"))


def _error_lines(lines: list[str]) -> list[str]:
    """A command that fails may have printed anything before it did."""
    openings = {line[:_ERROR_CHARS]: line for line in lines}
    errors = [line for start, line in openings.items() if re.search(_ERROR, start) or re.match(_NO_FILE, start)]
    return [line for line in errors if not re.search(_DATA, line)][-_MOST_ERRORS:]


def _first_line(said: str) -> str:
    return said.strip().partition("\n")[0]


def _fields(payload: Payload, shown: str = "") -> list[str]:
    """Plain values only. What is nested is a conversation, an attachment or a batch of calls."""
    fields = [
        (name, str(value))
        for name, value in payload.items()
        if isinstance(value, str | int | float)
        and value != ""
        and name != shown
        and not re.search(_LEFT_OUT, name[:100])
    ]
    # Name and value are redacted together, as `password: …` is known by its name.
    lines = [text.one_line(f"{name[:100]}: {value}", _FIELD_CHARS) for name, value in fields[:_MOST_FIELDS]]
    return [line for line in lines if not line.endswith(":")]

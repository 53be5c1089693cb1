"""The text of a `hook_event`: a readable first line, then what an investigation may want."""

import re

from memory_service.hooks import text
from memory_service.hooks.agents import Payload, event_of, text_in
from memory_service.hooks.tools import ToolCall

_HEADLINES = (
    "message summary last_assistant_message prompt_response task_subject command_name file_path error reason status "
    "source trigger agent_type subagent_type"
).split()
# Fields that every event has, that repeat another event's, or that may hold a file or a person's address.
_LEFT_OUT = r"""(?xi)
    ^(?: hook_event_name | cwd | workspace_roots | timestamp | model | permission_mode | cursor_version | prompt
       | stop_hook_active | (?:session|conversation|generation|turn|prompt|tool_use)_id )$
  | transcript | mail | content | diff | patch | edit | _string$ | original | code$(?<!exit_code) | body | data
"""
_NO_FILE = r"(?m)^[\w-]{1,20}: .{1,150}: (?:No such file or directory|Permission denied|Is a directory)$"
_OUTPUT_CHARS = 2_000
_FIELD_CHARS = 500
_MOST_FIELDS = 12


def of_event(payload: Payload) -> str:
    headline = next((name for name in _HEADLINES if text_in(payload, name)), "")
    first = text.one_line(text_in(payload, headline), 200)
    return "\n".join([f"{_title(payload)}: {first}" if first else _title(payload), *_fields(payload, headline)])


def of_tool_call(payload: Payload, call: ToolCall) -> str:
    first = f"{_title(payload)}: {text.one_line(call.name, 100)} {text.one_line(call.subject, 500)}".strip()
    lines = [first + (f" (exit {call.exit_code})" if call.exit_code else "")]
    if not call.shows_files:
        lines += [*([] if call.subject else _fields(call.input)), text.output(call.output, _OUTPUT_CHARS)]
    elif call.error and not call.is_shell:
        lines.append(text.one_line(call.error.strip().partition("\n")[0], 200))  # the rest may quote the file
    elif call.output:
        lines += [text.one_line(line, 200) for line in re.findall(_NO_FILE, call.error[:_OUTPUT_CHARS])[:3]]
        lines.append("[output not kept: it may hold the contents of a file]")
    return "\n".join(filter(None, lines))


def _title(payload: Payload) -> str:
    return text.one_line(event_of(payload), 100) or "Unnamed event"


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

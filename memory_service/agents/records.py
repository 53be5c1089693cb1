"""From events to what is remembered of them. Pure: the same events always give the same records."""

import json
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from hashlib import sha256
from typing import Any

from memory_service.agents import machinery, messages, registry, text, tools
from memory_service.agents.agent import Agent, Payload, event_of, text_in
from memory_service.agents.events import (
    Answer,
    Choice,
    Compaction,
    Event,
    Occasion,
    Other,
    Plan,
    Prompt,
    Report,
    TaskEnded,
    ToolCall,
)
from memory_service.agents.runs import commits_of, outline, run_of, shell
from memory_service.capture.redact import without_private

Fields = dict[str, Any]
"""An `Observation` of the protocol, as JSON. It is already redacted and cut, so it may be written to disk."""

_MESSAGE_CHARS = 64_000
_TASK_OUTPUT_CHARS = 48_000
_COMMAND_CHARS = 2_000
_PATH_CHARS = 300
_MOST_FILES = 40
_MOST_EVENTS = 40
_LEAST_ANSWER_BYTES = 80
_KNOWN_OF_AN_END = ("nothing", "notice", "output")
_UNIQUE_ID_CHARS = 17  # some providers number their calls anew in each session


def translate(
    agent: Agent,
    payload: Payload,
    *,
    project: str | None = None,
    branch: str | None = None,
    root: str | None = None,
    occurred_at: str | float | None = None,
    event_id: str | None = None,
    keep_output: bool = False,
) -> list[Fields]:
    """The records of a hook's payload. With one `event_id`, a payload is stored once."""
    agent = registry.sender(agent, payload)
    occasion = Occasion(
        agent=agent.name,
        name=text.one_line(event_of(payload), 100),
        session=session_of(agent, payload),
        identity=agent.identity_of(payload) or event_id or "",
        time=_own_time(payload) or occurred_at,
        folder=agent.folder_of(payload),
        root=root or "",
        project=project,
        branch=branch,
        keep_output=keep_output,
    )
    return records_of(occasion, registry.events_of(agent, payload))


def session_of(agent: Agent, payload: Payload) -> str:
    return text.one_line(agent.session_of(payload), 200)


def records_of(occasion: Occasion, events: Sequence[Event]) -> list[Fields]:
    """Usually one for an event; none for a call to our own tools."""
    shared = {
        "project": occasion.project,
        "branch": occasion.branch,
        "agent_id": occasion.agent,
        "session_id": occasion.session,
        "source": f"{occasion.route}:{occasion.name or 'unnamed'}",
        "occurred_at": occasion.time,
    }
    records = []
    for number, event in enumerate(events[:_MOST_EVENTS]):
        key = occasion.identity and _key("event", occasion.identity, number)
        records += [_present(shared | {"idempotency_key": key} | fields) for fields in _of_event(occasion, event)]
    return records


def records_at_end(start: Fields, end: Fields) -> list[Fields]:
    """What a background command did, from the records of its start and of its end."""
    started, ended = start["metadata"], end["ends"]
    call = ToolCall(
        call_id=text_in(started, "call_id"),
        name="",
        input={},
        command=text_in(started, "command"),
        output=ended.get("output") or "",
        exit_code=ended.get("exit_code"),
        failed=ended.get("failed"),
    )
    folder, root = text_in(started, "cwd"), text_in(started, "root")
    occasion = Occasion(start["agent_id"], "", "", folder=folder, root=root, branch=start.get("branch"))
    has_output = ended.get("output") is not None
    records = []
    for number, fields in enumerate(_of_command(occasion, call, has_output=has_output)):
        _put_in_turn(fields, ended["start"], number, "output" if has_output else "notice")
        records.append(_present(end | {"ends": None, "branch": start.get("branch")} | fields))
    return records


def _of_event(occasion: Occasion, event: Event) -> list[Fields]:
    title = occasion.name or "Unnamed event"
    match event:
        case Prompt() if typed := messages.typed(text.without_echo(event.text)):
            metadata = _present({"aside": event.is_aside})
            return [{"content": text.kept(typed, _MESSAGE_CHARS), "thought_type": "prompt", "metadata": metadata}]
        case Prompt():
            return [_noise(f"{title}: nothing was typed")]
        case Answer() if len((answer := _message(event.text)).encode(errors="replace")) >= _LEAST_ANSWER_BYTES:
            return [{"content": answer, "thought_type": "handoff"}]
        case Answer():
            return [_noise(machinery.of_event(title, {"message": _message(event.text)}), ends_turn=True)]
        case Report() if report := _message(event.text):
            key = _key("report", occasion.session, messages.fingerprint(report))
            unless = [_key("mark", occasion.session, mark) for mark in event.unless]
            return [{"content": report, "thought_type": "dispatch", "idempotency_key": key, "unless": unless}]
        case Plan() if plan := _message(event.text):
            # Without the session: a plan that was approved in one may open the next.
            key = _key("plan", messages.fingerprint(plan))
            return [{"content": plan, "thought_type": "plan", "kind": "dispatch_summary", "idempotency_key": key}]
        case Compaction() if summary := _message(event.summary):
            # It repeats the session's answers less exactly, and in ordinary recall it took their place.
            return [{"content": summary, "thought_type": "compaction", "kind": "hook_event"}]
        case Choice():
            return [_of_choice(occasion, event)]
        case ToolCall():
            return [] if tools.is_ours(event) else _of_tool_call(occasion, event)
        case TaskEnded():
            return [_of_task_end(occasion, event)]
        case Other():
            marked = {"idempotency_key": _key("mark", occasion.session, event.mark)} if event.mark else {}
            return [_noise(machinery.of_event(title, event.fields, keep_output=occasion.keep_output)) | marked]
    return [_noise(title)]


def _of_choice(occasion: Occasion, choice: Choice) -> Fields:
    said = "\n\n".join(f"{question}\nThe user chose: {answer}" for question, answer in choice.answers)
    return {
        "content": _message(said),
        "thought_type": "choice",
        "kind": "durable_memory",
        "tier": "warm",
        "metadata": _present({"call_id": _name(choice.call_id)}),
        "idempotency_key": _call_key("choice", occasion, choice.call_id),
    }


def _of_tool_call(occasion: Occasion, call: ToolCall) -> list[Fields]:
    root = _root_of(occasion)
    call = replace(call, command=without_private(call.command))  # the shell's grammar takes a tag for redirections
    if call.folder:
        occasion = replace(occasion, folder=posixpath.join(_slashed(occasion.folder), _slashed(call.folder)), root=root)
    records = _of_command(occasion, call) if call.command and (call.finished or call.abandoned) else []
    start_key = call.task_id and _key("task", occasion.session, call.task_id)
    for number, fields in enumerate(records if start_key else ()):
        _put_in_turn(fields, start_key, number, "output" if call.finished else "nothing")
    if any(fields["thought_type"] == "result" for fields in records):
        return records
    event = _event_of_call(occasion, call)
    if start_key and call.command and not call.finished:  # what `records_at_end` will need
        command = text.kept(shell.line_of(call.command), _COMMAND_CHARS)
        event["metadata"] |= _present({"command": command, "cwd": _name(occasion.folder), "root": _name(root)})
        event["idempotency_key"] = start_key
    return [event, *records]


def _put_in_turn(fields: Fields, start_key: str, number: int, known: str) -> None:
    """A background command's end may be told several times. Only the record that knows most of it stays."""
    keys, at = [_key(one, start_key, number) for one in _KNOWN_OF_AN_END], _KNOWN_OF_AN_END.index(known)
    fields |= {"replaces": keys[:at], "idempotency_key": keys[at], "unless": keys[at + 1 :]}
    fields["metadata"] |= _present({"provisional": bool(fields["unless"])})


def _event_of_call(occasion: Occasion, call: ToolCall) -> Fields:
    changed = call.changes if call.finished and not call.failed else []
    files = list(dict.fromkeys(_path(path, occasion.folder, _root_of(occasion)) for path in changed))[:_MOST_FILES]
    content = machinery.of_tool_call(occasion.name, call, keep_output=occasion.keep_output)
    event = _noise(content, call_id=_name(call.call_id), files=files)
    return event | {"idempotency_key": _call_key("event", occasion, call.call_id)}


def _of_command(occasion: Occasion, call: ToolCall, *, has_output: bool = True) -> list[Fields]:
    """Its run, then its commits and pull requests. Output that nobody fetched is not silence."""
    records: list[Fields] = []
    folder, root = posixpath.normpath(_slashed(occasion.folder) or "/"), _root_of(occasion)
    own = _present({"call_id": _name(call.call_id)})
    if run := run_of(
        call.command,
        call.output,
        call.exit_code,
        call.failed,
        folder,
        root or folder,
        ended=call.finished and has_output,
    ):
        # Where the checkout is not known, only the whole path tells two of its folders apart.
        place = run.folder if root or not occasion.folder else posixpath.normpath(posixpath.join(folder, run.folder))
        about = {"outcome": run.outcome, "command": run.command[:_COMMAND_CHARS], "folder": _name(place)}
        records.append(
            {
                "content": run.content,
                "thought_type": "result",
                "metadata": _present(about | own | {"failing": run.failing}),
                "series": _key("run", occasion.branch, run.command, *filter(None, [place])),
                "idempotency_key": _call_key("result", occasion, call.call_id),
            }
        )
    for number, message in enumerate(commits_of(call.command, call.output, call.failed) if call.finished else ()):
        records.append(
            {
                "content": message.content,
                "thought_type": message.thought_type,
                "kind": "execution_fact",
                "metadata": message.metadata | own,
                "idempotency_key": _call_key("message", occasion, call.call_id, number),
            }
        )
    return records


def _of_task_end(occasion: Occasion, end: TaskEnded) -> Fields:
    """An event, unless the task's start turns out to be a run or a commit: see `records_at_end`."""
    if end.call:
        event = _event_of_call(occasion, end.call)
    else:
        event = _noise(f"Background task ended: {text.one_line(end.summary, 500)}".strip(": "))
    output = end.output and text.output(end.output, _TASK_OUTPUT_CHARS)
    ends = {
        "start": _key("task", occasion.session, end.task_id),
        "output": outline.of(output) if output and not occasion.keep_output else output,
        "exit_code": end.exit_code,
        "failed": end.failed,
    }
    return event | {"ends": ends if end.task_id else None}


def _root_of(occasion: Occasion) -> str:
    """A caller that names no checkout may have named the project after its folder."""
    if occasion.root:
        return posixpath.normpath(_slashed(occasion.root))
    parts, name = _slashed(occasion.folder).split("/"), (occasion.project or "").rpartition("/")[2].lower()
    return next(("/".join(parts[: at + 1]) for at, part in enumerate(parts) if name and part.lower() == name), "")


def _path(path: str, folder: str, root: str) -> str:
    whole = posixpath.normpath(_slashed(path) if path[1:2] == ":" else posixpath.join(_slashed(folder), _slashed(path)))
    top = root or _slashed(folder)
    return _name(whole.removeprefix(f"{top}/") if top else whole)


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _name(name: str) -> str:
    return text.kept(name, _PATH_CHARS)


def _message(said: str) -> str:
    return text.kept(messages.said(said), _MESSAGE_CHARS).strip()


def _noise(content: str, **metadata: object) -> Fields:
    return {"content": content, "thought_type": "event", "metadata": _present(metadata)}


def _present(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value}


def _own_time(payload: Payload) -> str | None:
    try:
        moment = datetime.fromisoformat(text_in(payload, "timestamp"))
    except ValueError:
        return None
    return moment.isoformat() if moment.tzinfo and 1970 < moment.year < 9999 else None


def _call_key(purpose: str, occasion: Occasion, call_id: str, number: int = 0) -> str:
    """A call's own id is the same in a hook, in the transcript and in a fork of it."""
    identity = f"{occasion.agent}:{call_id}" if len(call_id) >= _UNIQUE_ID_CHARS else occasion.identity
    return identity and _key(purpose, identity, number)


def _key(purpose: str, *parts: object) -> str:
    return f"{purpose}:{sha256(json.dumps(parts).encode()).hexdigest()[:32]}"

"""From one hook payload to what is remembered of it. Pure: the same payload always gives the same observations."""

import json
from hashlib import sha256

from memory_service.hooks import agents, machinery, messages, text
from memory_service.hooks.agents import Payload, event_of, text_in
from memory_service.hooks.runs import run_of
from memory_service.hooks.tools import ToolCall

Fields = dict[str, object]
"""An `Observation` of the protocol, as JSON. It is already redacted and cut, so it may be written to disk."""

_MESSAGE_CHARS = 64_000
_MOST_NOTICES = 20


def translate(
    agent: str,
    payload: Payload,
    *,
    project: str | None = None,
    branch: str | None = None,
    occurred_at: str | float | None = None,
    event_id: str | None = None,
) -> list[Fields]:
    """Usually one observation; none for a call to our own tools. With one `event_id`, a payload is stored once."""
    agent = agents.sender(agent, payload)
    session = session_of(payload)
    shared = {
        "project": project,
        "branch": branch,
        "agent_id": agent,
        "session_id": session,
        "source": f"hook:{text.one_line(event_of(payload), 100) or 'unnamed'}",
        "occurred_at": _own_time(payload) or occurred_at,
    }
    observations = _observed(payload, session, branch)
    for number, fields in enumerate(observations):
        identity = _identity_in_cursor(payload, fields) if agent == "cursor" else None
        if identity := identity or event_id:
            fields.setdefault("idempotency_key", _key("event", identity, number))
    return [{name: value for name, value in (shared | fields).items() if value} for fields in observations]


def session_of(payload: Payload) -> str:
    return text.one_line(text_in(payload, "session_id", "conversation_id"), 200)


def _observed(payload: Payload, session: str, branch: str | None) -> list[Fields]:
    event = event_of(payload)
    if event in agents.PROMPTS:
        return _of_prompt(payload, session)
    if (call := ToolCall(payload)).name:
        return [] if call.is_ours else [_of_tool_call(payload, call, session, branch)]
    if event in agents.ANSWERS:
        answer = text.kept(text_in(payload, agents.ANSWERS[event]), _MESSAGE_CHARS).strip()
        if messages.is_substantial(answer):
            return [{"content": answer, "thought_type": "handoff", "series": session and _key("hand-over", session)}]
    # Claude Code also stops helpers of its own, which have an empty type and write recaps and suggestions.
    if event in agents.REPORTS and payload.get("agent_type") != "":
        return [_report(text_in(payload, agents.REPORTS[event]), session) or _event(machinery.of_event(payload))]
    return [_event(machinery.of_event(payload))]


def _of_prompt(payload: Payload, session: str) -> list[Fields]:
    prompt = text.without_echo(text_in(payload, "prompt"))
    observations = [
        _report(report, session) or _event(f"Background task ended: {text.one_line(summary, 500)}".strip(": "))
        for summary, report in messages.notices(prompt)[:_MOST_NOTICES]
    ]
    if typed := messages.typed(prompt):
        observations.append({"content": text.kept(typed, _MESSAGE_CHARS), "thought_type": "prompt"})
    return observations or [_event(f"{event_of(payload)}: nothing was typed")]


def _of_tool_call(payload: Payload, call: ToolCall, session: str, branch: str | None) -> Fields:
    if call.is_shell and (run := run_of(call, agents.folder_of(payload))):
        return {
            "content": run.content,
            "thought_type": "result",
            "metadata": {"outcome": run.outcome},
            "series": _key("run", branch, run.command),
        }
    return _report(call.report, session) or _event(machinery.of_tool_call(payload, call))


def _report(said: str, session: str) -> Fields | None:
    report = text.kept(messages.report(said), _MESSAGE_CHARS).strip()
    if not report:
        return None
    key = _key("report", session, messages.fingerprint(report))
    return {"content": report, "thought_type": "dispatch", "idempotency_key": key}


def _event(content: str) -> Fields:
    return {"content": content, "thought_type": "event"}


def _identity_in_cursor(payload: Payload, fields: Fields) -> str | None:
    """Cursor sends an event twice when Claude Code's hooks are set up too. Ids and timings tell it from a repeat."""
    names = ("conversation_id", "generation_id", "hook_event_name", "tool_use_id", "duration")
    marks = [value for name in names if isinstance(value := payload.get(name), str | int | float)]
    return _key("cursor", *marks, fields["content"]) if text_in(payload, "generation_id") else None


def _own_time(payload: Payload) -> str | None:
    if not (stamp := text_in(payload, "timestamp")):
        return None
    from datetime import datetime

    try:
        moment = datetime.fromisoformat(stamp)
    except ValueError:
        return None
    return moment.isoformat() if moment.tzinfo and 1970 < moment.year < 9999 else None


def _key(purpose: str, *parts: object) -> str:
    return f"{purpose}:{sha256(json.dumps(parts).encode()).hexdigest()[:32]}"

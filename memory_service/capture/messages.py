"""A conversation, in the shapes of the OpenAI and Anthropic APIs, as captures."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from hashlib import sha256
from typing import Any, NamedTuple

from memory_service.capture import names
from memory_service.capture.clean import remove_context_blocks
from memory_service.capture.redact import redact
from memory_service.protocol.errors import invalid
from memory_service.protocol.kinds import Kind, Tier
from memory_service.protocol.memories import Capture
from memory_service.protocol.times import read_time
from memory_service.protocol.users import CaptureMessages
from memory_service.recall.cues import MESSAGES
from memory_service.recall.prompts import is_small_talk

_SPEAKERS = ("user", "assistant")
_ROLES = (*_SPEAKERS, "system", "developer", "tool", "function")
_TEXT = ("text", "input_text", "output_text", "refusal")
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "function", "function_call", "custom_tool_call")
_RESULTS = ("tool_result", "mcp_tool_result", "function_call_output", "custom_tool_call_output")
_HOLDS_TEXT = ("content", "contents", "parts", "text", "message", "data")
_NOISE_CHARS = 16_000


class Part(NamedTuple):
    """What becomes one record. `position` is that of its message."""

    position: int
    role: str
    text: str
    is_said: bool


def captures_of(request: CaptureMessages, erased_at: datetime | None = None) -> tuple[str, list[Capture]]:
    """The session's id, and the captures in order. Each has a key that is the same whenever it is sent.

    `erased_at` is when the user was last erased.
    """
    parts = [part for position, message in enumerate(request.messages) for part in _parts(position, message)]
    said = [part for part in parts if part.is_said]
    # Many conversations open with the same greetings, so one is named by what the user says after them.
    first = next((part for part in said if part.role == "user" and not is_small_talk(part.text)), None)
    opening = _session_of(request, said[0].text if said else "", erased_at)
    session = _session_of(request, first.text, erased_at) if first else opening
    seen: Counter[tuple[str, str]] = Counter()
    captures = []
    for part in parts:
        message = request.messages[part.position]
        seen[part.role, part.text] += 1
        known_in = opening if first and part.position < first.position else session  # as when it was sent alone
        is_noise = not part.is_said or is_small_talk(part.text)
        name = {"name": message["name"]} if isinstance(message.get("name"), str) and part.is_said else {}
        captures.append(
            Capture(
                content=part.text,
                kind=_noise_kind(part) if is_noise else Kind.DURABLE_MEMORY,
                tier=None if is_noise else Tier.WARM,
                source=MESSAGES,
                project=request.project,
                tags=request.tags,
                agent_id=request.agent_id,
                session_id=session,
                metadata=(request.metadata or {}) | {"role": part.role} | name,
                occurred_at=_time_of(part.position, message) or request.occurred_at,
                expires_at=request.expires_at,
                idempotency_key=f"message:{_digest(known_in, part.role, part.text, seen[part.role, part.text])}",
            )
        )
    return session, captures


def _session_of(request: CaptureMessages, text: str, erased_at: datetime | None) -> str:
    """A user who returns after being erased begins new conversations, even with the same words."""
    since = [erased_at.timestamp()] if erased_at else []
    return names.trimmed(request.session_id) or f"chat-{_digest(request.user_id, text, *since)[:16]}"


def _parts(position: int, message: dict[str, Any]) -> Iterator[Part]:
    """The text of a message, then its tool calls and their results. Images and a model's reasoning are left out."""
    role, content = message.get("role"), message.get("content")
    if role is None and _is_an_item(message):
        role, content = "assistant", [message]
    if role not in _ROLES:
        raise invalid(f"messages[{position}].role", f"must be one of {', '.join(_ROLES)}")
    if not isinstance(content, str | list | None):
        raise invalid(f"messages[{position}].content", "must be a text, a list of blocks or null")
    _refuse_unread_text(position, message)
    if text := remove_context_blocks(_text_in(content) or _text_in(message.get("refusal"))).strip():
        yield Part(position, role, text if role in _SPEAKERS else _noise(text), is_said=role in _SPEAKERS)
    for block in (*_objects(content), *_objects(message.get("tool_calls"))):
        if block.get("type") in _CALLS:
            call = block["function"] if isinstance(block.get("function"), dict) else block
            given = call.get("arguments", call.get("input", ""))
            arguments = given if isinstance(given, str) else json.dumps(given, default=float, ensure_ascii=False)
            yield Part(position, "tool", _noise(f"Tool call: {call.get('name')} {arguments}"), is_said=False)
        elif block.get("type") in _RESULTS and (result := _text_in(block.get("content", block.get("output"))).strip()):
            yield Part(position, "tool", _noise(result), is_said=False)


def _is_an_item(message: dict[str, Any]) -> bool:
    """Of OpenAI's Responses API, such as a tool call. Other formats use `type` to say who speaks."""
    kind = message.get("type")
    return isinstance(kind, str) and (kind in ("reasoning", *_RESULTS) or message.keys().isdisjoint(_HOLDS_TEXT))


def _refuse_unread_text(position: int, message: dict[str, Any]) -> None:
    """A message of another format would be stored as nothing, and its sender would take it for remembered."""
    if message.get("role") is None:
        return
    field, content = f"messages[{position}].content", message.get("content")
    elsewhere = next((key for key in _HOLDS_TEXT if message.get(key)), None)
    if not content and elsewhere:
        raise invalid(field, f"must hold the text; `{elsewhere}` is not read")
    if "content" not in message and message["role"] == "user":
        raise invalid(field, "is required", "missing_field")
    for block in _objects(content):
        if "type" not in block or (block["type"] in _TEXT and block.keys().isdisjoint(("text", "refusal"))):
            raise invalid(field, 'takes blocks such as {"type": "text", "text": "Hello"}')


def _text_in(content: object) -> str:
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = (
        one.get("text", one.get("refusal")) if isinstance(one, dict) and one.get("type") in _TEXT else one
        for one in content
    )
    return "\n".join(text for text in texts if isinstance(text, str))


def _objects(value: object) -> list[dict[str, Any]]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def _noise(text: str) -> str:
    """Redacted before it is cut, since half a secret is no longer known."""
    return text if len(text) <= _NOISE_CHARS else f"{redact(text[: 2 * _NOISE_CHARS])[0][:_NOISE_CHARS]}…"


def _noise_kind(part: Part) -> Kind:
    return Kind.USER_PROMPT if part.role == "user" else Kind.HOOK_EVENT


def _time_of(position: int, message: dict[str, Any]) -> Any:
    try:
        return None if message.get("occurred_at") is None else read_time(message["occurred_at"])
    except ValueError as error:
        raise invalid(f"messages[{position}].occurred_at", str(error)) from None


def _digest(*parts: object) -> str:
    """Of redacted text: the hash of a password would be a way to guess it."""
    return sha256(json.dumps([redact(one)[0] if isinstance(one, str) else one for one in parts]).encode()).hexdigest()

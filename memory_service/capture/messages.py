"""A conversation, in the shapes of the OpenAI and Anthropic APIs, as captures."""

import json
import re
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from memory_service.capture.clean import remove_context_blocks
from memory_service.capture.redact import redact
from memory_service.protocol.errors import invalid
from memory_service.protocol.kinds import Kind, Tier
from memory_service.protocol.memories import Capture
from memory_service.protocol.times import read_time
from memory_service.protocol.users import CaptureMessages
from memory_service.recall.cues import MESSAGES
from memory_service.recall.prompts import is_small_talk
from memory_service.recall.words import unaccented

SPEAKERS = ("user", "assistant")
_ROLES = (*SPEAKERS, "system", "developer", "tool", "function")
_TEXT = ("text", "input_text", "output_text", "refusal")
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "function", "function_call", "custom_tool_call")
_RESULTS = ("tool_result", "mcp_tool_result", "function_call_output", "custom_tool_call_output")
_HOLDS_TEXT = ("content", "contents", "parts", "text", "message", "data")
_NOISE_CHARS = 16_000
_REASONING = re.compile(r"\A\s*<(think|thinking)>.*?</\1>", re.DOTALL)  # as open models put it before their answer
_QUESTION = re.compile("[?\uff1f\u061f]")
_ASKING_CHARS = 300
_COURTESY_CHARS = 80
# Greetings and thanks, which answer no question.
_COURTESIES = frozenset(
    unaccented(
        """
        hi hello hey bye goodbye thanks thank you thx ty cheers olá oi tchau obrigado obrigada valeu hola adiós gracias
        bonjour bonsoir salut merci beaucoup hallo tschüss danke vielen dank ciao buongiorno grazie bedankt merhaba
        teşekkürler cześć dzięki dziękuję привет здравствуйте пока спасибо مرحبا شكرا 你好 您好 谢谢 謝謝 再见
        こんにちは ありがとう ありがとうございます さようなら 안녕하세요 감사합니다 고마워요
        """
    ).split()
)


class Part(NamedTuple):
    """What becomes one record. `position` is that of its message, and `mark` is the same whenever it is sent."""

    position: int
    role: str
    text: str
    is_said: bool
    mark: str = ""

    @property
    def tells(self) -> bool:
        """Whether it says something, whatever came before it."""
        return self.is_said and not (is_small_talk(self.text) or _words_in(self.text) <= _COURTESIES)


def parts_of(request: CaptureMessages) -> list[Part]:
    return [
        part._replace(mark=digest(part.role, part.text, _name_in(message), str(_time_of(position, message))))
        for position, message in enumerate(request.messages)
        for part in _parts(position, message)
    ]


def captures_of(
    request: CaptureMessages, session: str, parts: Sequence[Part], keys: Sequence[str | None], before: Part | None
) -> list[Capture]:
    """Of the parts that have a key, in order. `before` is what was said last in the session."""
    captures = []
    for part, key in zip(parts, keys, strict=True):
        message = request.messages[part.position]
        is_noise = not (part.tells or _answers(part, before))
        before = part if part.is_said else before
        name = {"name": _name_in(message)} if _name_in(message) and part.is_said else {}
        if key:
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
                    idempotency_key=key,
                )
            )
    return captures


def _answers(part: Part, before: Part | None) -> bool:
    """A bare "No" is all that there is to know after "Do you smoke?"."""
    is_asked = before and before.role == "assistant" and before.tells and _QUESTION.search(before.text[-_ASKING_CHARS:])
    words = _words_in(part.text)
    return bool(is_asked and part.role == "user" and not (words and words <= _COURTESIES | {"ok", "okay"}))


def _words_in(text: str) -> set[str]:
    """Of a text that is short enough to be small talk."""
    return set(re.findall(r"\w+", unaccented(text).lower())) if len(text) <= _COURTESY_CHARS else {text}


def _name_in(message: dict[str, Any]) -> str:
    return name if isinstance(name := message.get("name"), str) else ""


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
    text = _text_in(content) or _text_in(message.get("refusal")) or _text_in([message.get("audio")])
    if text := remove_context_blocks(_REASONING.sub("", text) if role == "assistant" else text).strip():
        yield Part(position, role, text if role in SPEAKERS else _noise(text), is_said=role in SPEAKERS)
    older_call = [{"type": "function", "function": call} for call in _objects([message.get("function_call")])]
    for block in (*_objects(content), *_objects(message.get("tool_calls")), *older_call):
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
    texts = (_text_of_block(one) if isinstance(one, dict) else one for one in content)
    return "\n".join(text for text in texts if isinstance(text, str))


def _text_of_block(block: dict[str, Any]) -> object:
    """What is written in it, or spoken."""
    return block.get("text", block.get("refusal")) if block.get("type") in _TEXT else block.get("transcript")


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


def digest(*texts: str) -> str:
    """Of redacted text: the hash of a password would be a way to guess it."""
    return sha256(json.dumps([redact(one)[0] for one in texts]).encode()).hexdigest()

"""What ranking knows of a record's text without reading it, packed into one integer when the record is stored."""

import re
import zlib
from collections.abc import Iterable

from memory_service.protocol.memories import Memory
from memory_service.recall.dates import DOUBTFUL_MONTHS, MONTHS
from memory_service.recall.words import unaccented

LENGTH = (1 << 10) - 1
"""Its bytes, as far as these bits can count."""

ASKS = 1 << 10
TELLS_TIME = 1 << 11
BY_USER, BY_ASSISTANT = 1 << 12, 1 << 13
SPEAKER = (1 << 31) - (1 << 14)
"""A hash of a message's `name`, or of the name in `Name: …`, or 0."""

MESSAGES = "messages"
"""The `source` of what an application's users and its assistant said."""

_READ_CHARS = 600
_SPEAKER = re.compile(r"\s*\[?([^\W\d_]+)(?: [^\W\d_]+){0,2}\]?: ")
_TIME = re.compile(
    rf"""\b(?:
        yesterday|today|tonight|tomorrow|ago|recently|the\ other\ day|for\ \w+\ (?:year|month)s
        |(?:last|next|this|past)\ (?:night|morning|week|weekend|month|year|spring|summer|autumn|fall|winter
            |mon|tues?|wed|thu|thurs|fri|sat|sun)
        |(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:19|20)\d\d
        |in\ may|{"|".join(name for name in MONTHS if name not in DOUBTFUL_MONTHS)}
        |ontem|hoje|amanha|atras|recentemente|\w+-feira|ayer|hoy|manana|hace\ \w+\ (?:dia|semana|mes|ano)e?s?
        |(?:semana|mes|ano)\ (?:pass?ad[oa]|que\ v(?:em|iene))
    )\b""",
    re.VERBOSE,
)
_OF_THE_ASSISTANT = re.compile(
    r"\b(?:assistant|assistente|asistente|(?:did|have|had) you"
    r"|you (?:said|told|gave|\w+ed)|your (?:advice|\w+tions?))\b"
)
_OF_THE_USER = re.compile(
    r"""\b(?: user|i|me|my | usuari[oa]|eu|meus?|minhas?|yo|mis? | utilisateur|je|mon|mes | utente|mi[oa]
        |(?:be)?nutzer\w*|ich|mein\w* | пользовател\w+|я|меня|мо[еия] | 나|내|제 )\b|用户|用戶|我|ユーザー|私|사용자""",
    re.VERBOSE,
)
_WHEN = re.compile(
    r"^\W*(?:when|quando|cuando)\b|\bhow long\b"
    r"|\b(?:what|which|que|qual) (?:day|date|month|year|dia|data|fecha|mes|ano)\b"
)


def of(memory: Memory) -> int:
    content = memory.content
    start = unaccented(content[:_READ_CHARS]).lower()
    name = name_in_conversation(memory)
    speaker = _SPEAKER.match(f"{unaccented(name).lower()}: " if name else start)
    role = memory.metadata.get("role") if is_a_message(memory) else None
    return (
        min(len(content[:LENGTH].encode()), LENGTH)
        | ASKS * ("?" in start)
        | TELLS_TIME * bool(_TIME.search(start))
        | BY_USER * (role == "user")
        | BY_ASSISTANT * (role == "assistant")
        | (_hashed(speaker[1]) if speaker else 0)
    )


def is_a_message(memory: Memory) -> bool:
    return memory.source == MESSAGES and "role" in memory.metadata


def name_in_conversation(memory: Memory) -> str:
    return name if is_a_message(memory) and isinstance(name := memory.metadata.get("name"), str) else ""


def role_in_conversation(memory: Memory) -> str:
    """Who said it, in words."""
    return name_in_conversation(memory) or f"the {memory.metadata['role']}" if is_a_message(memory) else ""


def role_asked_about(query: str) -> int:
    """Most questions are about the user, and the assistant mostly repeats what the user said."""
    return BY_ASSISTANT if _OF_THE_ASSISTANT.search(unaccented(query[:_READ_CHARS]).lower()) else BY_USER


def asks_about_the_user(query: str) -> bool:
    return bool(_OF_THE_USER.search(unaccented(query[:_READ_CHARS]).lower()))


def asks_when(query: str) -> bool:
    return bool(_WHEN.search(unaccented(query[:_READ_CHARS]).lower()))


def speakers(names: Iterable[str]) -> frozenset[int]:
    return frozenset(map(_hashed, names))


def _hashed(name: str) -> int:
    return zlib.crc32(name.encode()) & SPEAKER or SPEAKER

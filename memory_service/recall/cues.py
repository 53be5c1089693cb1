"""What ranking knows of a record's text without reading it, packed into one integer when the record is stored."""

import re
import zlib
from collections.abc import Iterable

from memory_service.recall.words import unaccented

LENGTH = (1 << 10) - 1
"""Its bytes, as far as these bits can count."""

ASKS = 1 << 10
TELLS_TIME = 1 << 11
SPEAKER = (1 << 31) - (1 << 12)
"""A hash of the name in `Name: …`, or 0."""

_READ_CHARS = 600
_SPEAKER = re.compile(r"\s*\[?([^\W\d_]+)(?: [^\W\d_]+){0,2}\]?: ")
_TIME = re.compile(
    r"""\b(?:
        yesterday|today|tonight|tomorrow|ago|recently|the\ other\ day|for\ \w+\ (?:year|month)s
        |(?:last|next|this|past)\ (?:night|morning|week|weekend|month|year|spring|summer|autumn|fall|winter
            |mon|tues?|wed|thu|thurs|fri|sat|sun)
        |(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:19|20)\d\d
        |january|february|march|april|in\ may|june|july|august|september|october|november|december
        |ontem|hoje|amanha|atras|recentemente|\w+-feira|ayer|hoy|manana|hace\ \w+\ (?:dia|semana|mes|ano)e?s?
        |(?:semana|mes|ano)\ (?:pass?ad[oa]|que\ v(?:em|iene))
    )\b""",
    re.VERBOSE,
)
_WHEN = re.compile(
    r"^\W*(?:when|quando|cuando)\b|\bhow long\b"
    r"|\b(?:what|which|que|qual) (?:day|date|month|year|dia|data|fecha|mes|ano)\b"
)


def of(content: str) -> int:
    start = unaccented(content[:_READ_CHARS]).lower()
    speaker = _SPEAKER.match(start)
    return (
        min(len(content[:LENGTH].encode()), LENGTH)
        | ASKS * ("?" in start)
        | TELLS_TIME * bool(_TIME.search(start))
        | (_hashed(speaker[1]) if speaker else 0)
    )


def asks_when(query: str) -> bool:
    return bool(_WHEN.search(unaccented(query[:_READ_CHARS]).lower()))


def speakers(names: Iterable[str]) -> frozenset[int]:
    return frozenset(map(_hashed, names))


def _hashed(name: str) -> int:
    return zlib.crc32(name.encode()) & SPEAKER or SPEAKER

"""Cutting a JSON value into parts that each fit a record, and joining them again.

A value is not stored as JSON text, which the redaction of a secret could leave unreadable. It is cut along its own
structure, so that the service still sees each text whole, and each short one under its name.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from memory_service.protocol import limits
from memory_service.protocol.context import OPENING_LINE

TEXT_CHARS = limits.CONTENT_BYTES // 4 - limits.NAME_CHARS  # a character takes up to four bytes

_PART_BYTES = limits.METADATA_BYTES * 3 // 4
_ENCODED = re.compile(r"(?:data:[\w/+.;=-]{,100},)?[A-Za-z0-9+/=]+")
# Capture removes a block of recalled context from a text, unless the line by which it is known is cut in two.
_WITHIN_OPENING = re.compile(f"(?<={re.escape(OPENING_LINE[:9])})(?={re.escape(OPENING_LINE[9:])})")


class Part(NamedTuple):
    """More of what lies `depth` steps down, each step to the last member so far. Prose goes in a record's content."""

    depth: int
    more: Any
    is_prose: bool = False


def fits(value: Any) -> bool:
    return len(json.dumps(value)) <= _PART_BYTES


def cut(value: Any, depth: int = 0) -> Iterator[Part]:
    if fits(value):
        yield Part(depth, value)
    elif isinstance(value, str) and _ENCODED.fullmatch(value):  # such as an image, which is not worth embedding
        yield from (Part(depth, piece) for piece in _pieces(value, _PART_BYTES))
    elif isinstance(value, str):
        for text in _WITHIN_OPENING.split(value):
            yield from (Part(depth, piece, is_prose=True) for piece in _pieces(text, TEXT_CHARS))
    else:
        kind = type(value)
        members = list(value.items() if kind is dict else value)
        if half := len(members) // 2:
            yield from cut(kind(members[:half]), depth)
            yield from cut(kind(members[half:]), depth)
        else:
            key, only = members[0] if kind is dict else (None, members[0])
            is_whole = not isinstance(only, str | list | dict)
            start = only if is_whole else type(only)()
            yield Part(depth, {key: start} if kind is dict else [start])
            yield from () if is_whole else cut(only, depth + 1)


def joined(parts: Iterable[Part]) -> dict[str, Any]:
    top: list[dict[str, Any]] = [{}]
    for depth, more, _ in parts:
        holder: Any = top
        for _step in range(depth):
            holder = holder[_last(holder)]
        if isinstance(more, dict):
            holder[_last(holder)] |= more
        else:
            holder[_last(holder)] += more
    return top[0]


def _last(holder: dict[str, Any] | list[Any]) -> Any:
    return next(reversed(holder)) if isinstance(holder, dict) else -1


def _pieces(text: str, chars: int) -> Iterator[str]:
    """Each ends with a line if it can, since half a secret is no longer known."""
    start = 0
    while start < len(text):
        end = start + chars
        if end < len(text):
            end = text.rfind("\n", start + chars // 2, end) + 1 or end
        yield text[start:end]
        start = end

"""Packing records into the text of a context, within its caps."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memory_service.protocol.context import OPENING_LINE, WRAPPER, Via
from memory_service.protocol.facts import Fact
from memory_service.protocol.memories import Memory, Outcomes
from memory_service.recall.excerpts import Span, resized

BYTES_PER_TOKEN = 3
"""Tokenisers differ, so tokens are counted by a rule that anyone can repeat. It errs on the safe side for English
prose, and is about right for code, ids and CJK, where it gives a token for each character."""

_NARROWEST = 160
_NOTE_CHARS = 160
_CUT = "…"
_WRAPPER_TAG = re.compile(rf"(<|&(?:amp;)?lt;|\\u003c)(?=\s{{0,8}}/?\s{{0,8}}{WRAPPER})", re.IGNORECASE)
_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


def count_tokens(text: str) -> int:
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


class Caps(NamedTuple):
    tokens: int
    chars: int | None = None
    items: int | None = None

    def hold(self, text: str) -> bool:
        return count_tokens(text) <= self.tokens and (self.chars is None or len(text) <= self.chars)


@dataclass(frozen=True)
class Entry:
    """A record to show: at most `width` characters of it, around `span`. Lower sections are printed first."""

    memory: Memory
    via: Via
    span: Span
    width: int
    fact: Fact | None = None
    section: tuple[int, str] = (0, "")


class Packed(NamedTuple):
    text: str
    entries: list[Entry]


def pack(entries: Sequence[Entry], caps: Caps) -> Packed:
    """As many entries as fit, the earlier ones by preference. The room left is shared evenly among the long ones."""
    chosen = list(entries[: caps.items])
    if caps.hold(text := _render(chosen, None)):
        return Packed(text, _in_print_order(chosen))
    chosen = []
    for entry in entries:
        if len(chosen) != caps.items and caps.hold(_render([*chosen, entry], _NARROWEST)):
            chosen.append(entry)
    narrowest = _NARROWEST
    if not chosen and caps.hold(_render(entries[:1], _NARROWEST // 8)):
        chosen, narrowest = list(entries[:1]), _NARROWEST // 8
    fits, too_wide = narrowest, max((entry.width for entry in chosen), default=0) + 1
    while too_wide - fits > 8:
        width = (fits + too_wide) // 2
        fits, too_wide = (width, too_wide) if caps.hold(_render(chosen, width)) else (fits, width)
    return Packed(_render(chosen, fits), _in_print_order(chosen))


def wrapped(blocks: Sequence[str]) -> str:
    return f"<{WRAPPER}>\n{OPENING_LINE}\n\n" + "\n\n".join(blocks) + f"\n</{WRAPPER}>" if blocks else ""


def inert(block: str) -> str:
    """Indented, stored text cannot pass for the heading of another entry; with the backslash, not for the wrapper."""
    return _WRAPPER_TAG.sub(r"\1\\", _LINE_BREAK.sub("\n ", block))


def _in_print_order(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.section)


def _render(entries: Sequence[Entry], widest: int | None) -> str:
    blocks, title = [], ""
    for entry in _in_print_order(entries):
        if entry.section[1] != title:
            title = entry.section[1]
            blocks.append(f"## {title}")
        blocks.append(_block(entry, min(entry.width, widest or entry.width)))
    return wrapped(blocks)


def _block(entry: Entry, width: int) -> str:
    memory = entry.memory
    start, stop = resized(memory.content, entry.span, width)
    text = _CUT * (start > 0) + memory.content[start:stop].strip() + _CUT * (stop < len(memory.content))
    lines = [text, *_outcome_lines(memory.outcomes)]
    remarks = "".join(f", {remark}" for remark in _remarks(entry))
    return inert(f"[{memory.id}] {memory.kind}, {memory.occurred_at.date()}{remarks}\n" + "\n".join(lines))


def _remarks(entry: Entry) -> Iterable[str]:
    if fact := entry.fact:
        yield "verified fact" if fact.verification else "unverified fact"
        if fact.stale and fact.stale_after:
            yield f"stale since {fact.stale_after.date()}"
    if entry.memory.superseded_by:
        yield "superseded"
    if entry.memory.branch:
        yield f"on {entry.memory.branch}"
    if entry.via != "match":
        yield "linked" if entry.via == "link" else "evidence"


def _outcome_lines(outcomes: Outcomes | None) -> Iterable[str]:
    if outcomes:
        last = outcomes.latest[0]
        note = f": {last.note[:_NOTE_CHARS]}{_CUT * (len(last.note) > _NOTE_CHARS)}" if last.note else ""
        yield f"Outcomes: {outcomes.successes} success, {outcomes.failures} failure. Latest, {last.result}{note}"

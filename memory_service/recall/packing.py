"""Packing records into the text of a context, within its caps and without repeats."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from typing import NamedTuple

from memory_service.protocol.context import OPENING_LINE, WRAPPER, Via
from memory_service.protocol.facts import Fact
from memory_service.protocol.memories import Memory, Outcomes, author_of, checksum_of
from memory_service.protocol.sessions import short_id
from memory_service.protocol.times import seen_from
from memory_service.recall.cues import role_in_conversation
from memory_service.recall.passages import Span, resized
from memory_service.recall.turns import is_of_a_session

BYTES_PER_TOKEN = 3
"""Tokenisers differ, so tokens are counted by a rule that anyone can repeat. It errs on the safe side for English
prose, and is about right for code, ids and CJK, where it gives a token for each character."""

_NARROWEST = 160
_NOTE_CHARS = 160
_CUT = "…"
_NAMES = {"handoff": "answer", "dispatch": "report", "plan": "plan", "commit": "commit", "pull_request": "pull request"}
_NOT_BLANK = re.compile(r"\S")
# Blank lines, rules, and the blanks that align the columns of a table.
_PADDING = re.compile(r"\n[ \t\r]*+(?:[-|:─ ]{3,}+\r?)?(?=\n)|(?<=[^ \n] ) ++(?=\|)")
# Codex links each file that it names to its absolute path, which would take a good part of a context.
_LINK_TO_ITSELF = re.compile(r"\[([^][\n]{1,200})\]\(/[^()\s]{0,400}?(?<=/)\1(:\d+)?\)")
_WRAPPER_TAG = re.compile(rf"(<|&(?:amp;)?lt;|\\u003c)(?=\s{{0,8}}/?\s{{0,8}}{WRAPPER})", re.IGNORECASE)
_LINE_BREAK = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")

_COMPARED_CHARS = 4_000
_CLOSING = " .!;,…。！"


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
    """A record to show: its best `span`, widened to `width` characters if there is room. Lower sections come first.

    `further` are other passages that matched, and `remark` is a line to show after the text.
    """

    memory: Memory
    via: Via
    span: Span
    width: int
    fact: Fact | None = None
    section: tuple[int, str] = (0, "")
    score: float = 0.0
    further: tuple[tuple[Span, float], ...] = ()
    remark: str = ""
    copies: int = 1


@dataclass(frozen=True)
class Page:
    """What the entries are written on: dates are those of `zone`, and a `note` of the service's own comes first."""

    zone: tzinfo = UTC
    note: str = ""
    _blocks: dict[Hashable, str] = field(default_factory=dict)  # packing tries the same entries again and again

    def render(self, entries: Sequence[Entry], widest: int | None) -> str:
        blocks, title = [self.note] if self.note else [], ""
        for entry in _in_print_order(entries):
            if entry.section[1] != title:
                title = entry.section[1]
                blocks.append(f"## {title}")
            width = entry.width if widest is None else min(entry.width, widest)
            if (key := (entry.memory.id, entry.span, entry.further, width)) not in self._blocks:
                self._blocks[key] = _block(entry, width, self.zone)
            blocks.append(self._blocks[key])
        return wrapped(blocks)


class Packed(NamedTuple):
    text: str
    entries: list[Entry]


def pack(entries: Sequence[Entry], caps: Caps, page: Page) -> Packed:
    """Whole passages, the best first, as long as they fit. The room that is left widens them evenly."""
    if not caps.hold(page.render([], None)):
        page = Page(page.zone)
    chosen = list(entries[: caps.items])
    if caps.hold(text := page.render(chosen, None)):
        return Packed(text, _in_print_order(chosen))

    taken: dict[int, Entry] = {}
    for number, span in _best_first(entries):
        had = taken.get(number)
        if had is None and (len(taken) == caps.items or span != entries[number].span):
            continue
        if longest := _longest_that_fits(taken, number, had or entries[number], span, caps, page):
            taken[number] = longest
    chosen = [taken[number] for number in sorted(taken)]
    widest = _largest(0, max((entry.width for entry in chosen), default=0), lambda n: caps.hold(page.render(chosen, n)))
    return Packed(page.render(chosen, widest), _in_print_order(chosen))


def wrapped(blocks: Sequence[str]) -> str:
    return f"<{WRAPPER}>\n{OPENING_LINE}\n\n" + "\n\n".join(blocks) + f"\n</{WRAPPER}>" if blocks else ""


def inert(block: str) -> str:
    """Indented, stored text cannot pass for the heading of another entry; with the backslash, not for the wrapper."""
    return _WRAPPER_TAG.sub(r"\1\\", _LINE_BREAK.sub("\n ", block))


def _best_first(entries: Sequence[Entry]) -> list[tuple[int, Span]]:
    """The entries stay in their order. A further passage comes before the first entry that scores less than it."""
    further = [(score, number, span) for number, entry in enumerate(entries) for span, score in entry.further]
    further.sort()
    order = []
    for number, entry in enumerate(entries):
        while further and further[-1][0] > entry.score and further[-1][1] < number:
            order.append(further.pop()[1:])
        order.append((number, entry.span))
    return order + [(number, span) for _, number, span in reversed(further)]


def _longest_that_fits(
    taken: dict[int, Entry], number: int, entry: Entry, span: Span, caps: Caps, page: Page
) -> Entry | None:
    """The entry with that passage, or with as much of it as fits beside those taken, if that is worth showing."""
    whole = max(span[1] - span[0], 0 if span[1] else min(_NARROWEST, len(entry.memory.content)))

    def cut_to(chars: int) -> Entry:
        part = resized(entry.memory.content, span, chars)
        if number in taken:
            return replace(entry, further=(*entry.further, (part, 0.0)))
        return replace(entry, span=part, further=())

    def fits(chars: int) -> bool:
        return caps.hold(page.render(list((taken | {number: cut_to(chars)}).values()), 0))

    shortest = min(whole, _NARROWEST if taken else _NARROWEST // 8)
    if fits(whole):
        return cut_to(whole)
    return cut_to(_largest(shortest, whole, fits)) if fits(shortest) else None


def _largest(fitting: int, most: int, fits: Callable[[int], bool]) -> int:
    too_large = most + 1
    while too_large - fitting > 8:
        middle = (fitting + too_large) // 2
        fitting, too_large = (middle, too_large) if fits(middle) else (fitting, middle)
    return fitting


def _in_print_order(entries: Iterable[Entry]) -> list[Entry]:
    """What sessions reported goes by time, since a later one may have changed what an earlier one said."""

    def position(entry: Entry) -> tuple[tuple[int, str], bool, float]:
        memory = entry.memory
        by_time = entry.via == "match" and is_of_a_session(memory.kind, memory.thought_type, memory.session_id)
        return entry.section, by_time, -memory.occurred_at.timestamp() if by_time else 0

    return sorted(entries, key=position)


def _block(entry: Entry, width: int, zone: tzinfo) -> str:
    memory, (start, stop) = entry.memory, entry.span
    best = resized(memory.content, entry.span, width) if width > stop - start else entry.span
    text = _excerpt(memory.content, (best, *(span for span, _ in entry.further)))
    heading = ", ".join([_NAMES.get(memory.thought_type or "", memory.kind), *_remarks(entry, zone)])
    return inert(
        "\n".join(filter(None, [f"[{memory.id}] {heading}", text, entry.remark, *_outcome_lines(memory.outcomes)]))
    )


def _excerpt(content: str, spans: Iterable[Span]) -> str:
    """The spans in their order, with a mark wherever text is left out, and without Markdown's padding."""
    parts: list[str] = []
    at = 0
    for start, stop in sorted(spans):
        if stop > at:
            if _NOT_BLANK.search(content, at, start):
                parts.append(f"\n{_CUT}" if parts else _CUT)
                at = start
            parts.append(content[at:stop])
            at = stop
    text = _LINK_TO_ITSELF.sub(r"\1\2", _PADDING.sub("", "".join(parts).strip()))
    return text + _CUT * bool(_NOT_BLANK.search(content, at))


def _remarks(entry: Entry, zone: tzinfo) -> Iterable[str]:
    memory = entry.memory
    yield str(seen_from(zone, memory.occurred_at).date())
    if author := author_of(memory):
        yield f"by {author}"
    if role := role_in_conversation(memory):
        yield f"said by {role}"
    if entry.copies > 1:
        yield f"{entry.copies:,} copies"
    if fact := entry.fact:
        yield "verified fact" if fact.verification else "unverified fact"
        if fact.stale and fact.stale_after:
            yield f"stale since {seen_from(zone, fact.stale_after).date()}"
    if memory.superseded_by:
        yield "superseded"
    if session := memory.session_id:
        yield f"session {short_id(session)}"
    # The branch of an answer matters less than the room that its name takes.
    if memory.branch and memory.thought_type not in _NAMES:
        yield f"on {memory.branch}"
    if entry.via != "match":
        yield "linked" if entry.via == "link" else "evidence"


def _outcome_lines(outcomes: Outcomes | None) -> Iterable[str]:
    if outcomes:
        last = outcomes.latest[0]
        note = f": {last.note[:_NOTE_CHARS]}{_CUT * (len(last.note) > _NOTE_CHARS)}" if last.note else ""
        yield f"Outcomes: {outcomes.successes} success, {outcomes.failures} failure. Latest, {last.result}{note}"


class Originals:
    """Remembers the records that it has admitted. One word may be all that tells two decisions apart."""

    def __init__(self) -> None:
        self._admitted: set[str] = set()

    def admit(self, memory: Memory) -> bool:
        """Unless it repeats one of them, but for case, spacing and closing punctuation."""
        is_whole = len(memory.content) <= _COMPARED_CHARS and checksum_of(memory.content) == memory.checksum
        text = " ".join(memory.content.casefold().split()).rstrip(_CLOSING) if is_whole else memory.checksum
        is_new = text not in self._admitted
        self._admitted.add(text)
        return is_new

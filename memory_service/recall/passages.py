"""Cutting a record into passages. Search ranks them, and context is made of them.

The indexes know a passage by its *place*: its number, counted round after `PLACES`. So a change to the
cuts needs a migration that has the long records indexed and embedded again.
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]

PASSAGE_CHARS = 700
PLACES = 62
OF_THE_TURN = PLACES
"""The place of what an answer is found by beside its own text: its prompt, and the files that its turn changed."""

_LONGEST_LINE = 320  # a longer one is cut into sentences
_SHORTEST_SECTION = 280  # after so much, a heading starts a new passage
_LINE = re.compile(r"\S[^\n]*+")
_HEADING = re.compile(r"#{1,6} \S|\*\*[^*\n]+\*\*:?[ \t\r]*$", re.MULTILINE)
_SENTENCE_END = re.compile(r"""[.!?…؟।]["'”’)\]]?\s+|[。！？][」』”）]?\s*""")
_BREAKS = (re.compile(r"\n\s*\n"), re.compile(rf"{_SENTENCE_END.pattern}|\n"), re.compile(r"\s+|[，、；]"))
_SNAP_WITHIN = 200
_SHORTEST_CONCLUSION = 40  # bytes, which compare across scripts better than characters


def passages_in(content: str) -> list[Span]:
    """At least one span. They are in order, and hold all that is not white space."""
    if len(content) <= PASSAGE_CHARS:
        return [(0, len(content))]
    spans: list[Span] = []
    in_code = False
    for start, stop in _lines(content):
        in_code ^= content.startswith("```", start)
        first = spans[-1][0] if spans else -PASSAGE_CHARS
        new_section = start - first > _SHORTEST_SECTION and not in_code and _HEADING.match(content, start)
        if new_section or stop - first > PASSAGE_CHARS:
            spans.append((start, stop))
        else:
            spans[-1] = first, stop
    return spans or [(0, 0)]


def conclusion_of(content: str, last: Span) -> Span | None:
    """The closing sentence of a long paragraph, which one vector for the whole passage would drown."""
    start, stop = last
    start = max(start, content.rfind("\n", start, stop))
    if stop - start <= _LONGEST_LINE // 2:
        return None
    starts = [found.end() for found in _SENTENCE_END.finditer(content, start, stop)]
    long_enough = [at for at in starts if len(content[at:stop].encode(errors="replace")) >= _SHORTEST_CONCLUSION]
    return (long_enough[-1], stop) if long_enough else None


def resized(content: str, span: Span, chars: int) -> Span:
    """A span of at most `chars` around, or at the start of, the given one, with its ends on natural breaks."""
    start, stop = span
    if stop - start > chars:
        return start, _break_before(content, start + chars, start + chars // 2)
    wide_start = max(0, min(start - (chars - (stop - start)) // 2, len(content) - chars))
    return _break_after(content, wide_start, start), _break_before(content, wide_start + chars, stop)


def _lines(content: str) -> Iterator[Span]:
    for line in _LINE.finditer(content):
        start, stop = line.span()
        while stop - start > _LONGEST_LINE:
            cut = _break_before(content, start + _LONGEST_LINE, start + 1)
            yield start, cut
            start = cut
        yield start, stop


def _break_after(content: str, at: int, latest: int) -> int:
    if at > 0:
        for pattern in _BREAKS:
            if found := pattern.search(content, at, min(latest, at + _SNAP_WITHIN)):
                return found.end()
    return at


def _break_before(content: str, at: int, earliest: int) -> int:
    if at >= len(content):
        return len(content)
    for pattern in _BREAKS:
        if found := list(pattern.finditer(content, max(earliest, at - _SNAP_WITHIN), at)):
            return found[-1].end()
    return at

"""Cutting a text into passages that a model can read whole."""

import re
import unicodedata
from collections.abc import Callable

Span = tuple[int, int]
CountTokens = Callable[[str], int]

PASSAGE_TOKENS = 400

# Prose has four or five characters to a token. The cap bounds the work on runs of blanks, which have no tokens.
_MOST_CHARACTERS_PER_TOKEN = 6
_AIM = 0.95  # of the limit, since a guess that is over it costs another count
_OVERLAP_SHARE = 8  # the next passage repeats at most an eighth
_CLOSING_SIZE = range(40, 320)

_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n\s*")
_SENTENCE_END = re.compile(r"""[.!?…؟।]["'”’)\]]?\s+|[。！？][」』”）]?\s*""")
_LINE_END = re.compile(r"\n\s*")
_WORD_END = re.compile(r"\s+|[，、；]")
_BREAKS = (_PARAGRAPH_END, _SENTENCE_END, _LINE_END, _WORD_END)  # the best first


def split(text: str, count_tokens: CountTokens, limit: int) -> list[Span]:
    """Spans of at most `limit` tokens, in order, that cover the text. The work is linear in its length."""
    if _surely_fits(text, limit):
        return [(0, len(text))]
    ruler = _Ruler(text, count_tokens, limit)
    spans = [(0, ruler.passage_end(0))]
    while (covered := spans[-1][1]) < len(text):
        start = _next_start(text, *spans[-1])
        end = ruler.passage_end(start)
        if end <= covered:  # the overlap alone filled the passage
            start, end = covered, ruler.passage_end(covered)
        spans.append((start, end))
    # Long texts tend to end in their conclusion, which one vector for hundreds of words would drown.
    closing = _closing_start(text, spans[-1][0]) if len(spans) > 1 else None
    if closing and count_tokens(text[closing:]) <= limit:
        spans.append((closing, len(text)))
    return spans


def _surely_fits(text: str, limit: int) -> bool:
    """No tokeniser makes more than a token of each byte, once ligatures are spelt out, and one to mark the start."""
    return len(text) < limit and len(unicodedata.normalize("NFKD", text).encode(errors="replace")) < limit


class _Ruler:
    """Finds where passages end. It guesses from the density of the last text that it counted, and then checks."""

    def __init__(self, text: str, count_tokens: CountTokens, limit: int) -> None:
        self._text = text
        self._count_tokens = count_tokens
        self._limit = limit
        self._reach = self._longest_reach = limit * _MOST_CHARACTERS_PER_TOKEN

    def passage_end(self, start: int) -> int:
        while True:
            latest = start + self._reach
            end = (
                len(self._text) if latest >= len(self._text) else _last_break(self._text, (start + latest) // 2, latest)
            )
            tokens = self._count_tokens(self._text[start:end])
            guess = int((end - start) * self._limit * _AIM / max(tokens, 1))
            self._reach = min(max(guess, 1), self._longest_reach)
            if tokens <= self._limit or end == start + 1:
                return end


def _last_break(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest


def _next_start(text: str, start: int, end: int) -> int:
    """Step back a little, so that what straddles the cut is whole in one passage."""
    earliest = end - (end - start) // _OVERLAP_SHARE
    for pattern in _BREAKS:
        if found := pattern.search(text, earliest, end):
            if found.end() < end:
                return found.end()
            if pattern is _PARAGRAPH_END:  # nothing straddles this cut
                return end
    return earliest


def _closing_start(text: str, last_start: int) -> int | None:
    """Where the last sentence begins, or the last few when they are very short."""
    end = len(text.rstrip())
    earliest = max(last_start, end - _CLOSING_SIZE.stop)
    for patterns in ((_PARAGRAPH_END, _SENTENCE_END), (_LINE_END,)):
        starts = [found.end() for pattern in patterns for found in pattern.finditer(text, earliest, end)]
        if starts := [start for start in starts if _size(text[start:end]) >= _CLOSING_SIZE.start]:
            return max(starts)
    return None


def _size(text: str) -> int:
    """Bytes compare across scripts better than characters: a Chinese one says about as much as three letters."""
    return len(text.encode(errors="replace"))

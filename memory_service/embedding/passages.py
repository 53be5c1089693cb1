"""Cutting a text into passages that a model can read whole."""

import re
import unicodedata
from collections.abc import Callable

Span = tuple[int, int]
CountTokens = Callable[[str], int]

PASSAGE_TOKENS = 400

# Prose has four or five characters to a token. The cap bounds the work on runs of blanks, which have no tokens.
_MOST_CHARACTERS_PER_TOKEN = 6
_OVERLAP_SHARE = 8  # the next passage repeats at most an eighth
_CLOSING_CHARACTERS = range(40, 320)

_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n\s*")
_SENTENCE_END = re.compile(r"""[.!?…؟।]["'”’)\]]?\s+|[。！？][」』”）]?\s*""")
_LINE_END = re.compile(r"\n\s*")
_WORD_END = re.compile(r"\s+|[，、；]")
_BREAKS = (_PARAGRAPH_END, _SENTENCE_END, _LINE_END, _WORD_END)  # the best first


def split(text: str, count_tokens: CountTokens, limit: int) -> list[Span]:
    """Spans of at most `limit` tokens, in order, that cover the text. The work is linear in its length."""
    if _surely_fits(text, limit):
        return [(0, len(text))]
    spans = [(0, _passage_end(text, 0, count_tokens, limit))]
    while spans[-1][1] < len(text):
        start = _next_start(text, *spans[-1])
        end = _passage_end(text, start, count_tokens, limit)
        if end <= spans[-1][1]:  # the overlap alone filled the passage
            start = spans[-1][1]
            end = _passage_end(text, start, count_tokens, limit)
        spans.append((start, end))
    # Long texts tend to end in their conclusion, which one vector for hundreds of words would drown.
    closing = _closing_start(text, spans[-1][0]) if len(spans) > 1 else None
    if closing and count_tokens(text[closing:]) <= limit:
        spans.append((closing, len(text)))
    return spans


def _surely_fits(text: str, limit: int) -> bool:
    """No tokeniser makes more than a token of each byte, once ligatures are spelt out, and one to mark the start."""
    return len(text) < limit and len(unicodedata.normalize("NFKD", text).encode(errors="replace")) < limit


def _passage_end(text: str, start: int, count_tokens: CountTokens, limit: int) -> int:
    reach = limit * _MOST_CHARACTERS_PER_TOKEN
    while True:
        end = len(text) if start + reach >= len(text) else _last_break(text, start + reach // 2, start + reach)
        tokens = count_tokens(text[start:end])
        if tokens <= limit or end == start + 1:
            return end
        reach = max(1, (end - start) * limit // tokens)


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
    earliest = max(last_start, end - _CLOSING_CHARACTERS.stop)
    for patterns in ((_PARAGRAPH_END, _SENTENCE_END), (_LINE_END,)):
        starts = [found.end() for pattern in patterns for found in pattern.finditer(text, earliest, end)]
        if starts := [start for start in starts if _size(text[start:end]) >= _CLOSING_CHARACTERS.start]:
            return max(starts)
    return None


def _size(text: str) -> int:
    """Bytes compare across scripts better than characters: a Chinese one says about as much as three letters."""
    return len(text.encode(errors="replace"))

"""The part of a long record that matched."""

import re
from collections import Counter
from collections.abc import Mapping

from memory_service.recall.words import TOKEN, Word, terms_of_token

Span = tuple[int, int]

PASSAGE_CHARS = 1_600

_BREAKS = [re.compile(pattern) for pattern in (r"\n\s*\n", r"(?<=[.!?])\s+|(?<=[。！？])|\n", r"\s+")]
_SNAP_WITHIN = 200


def best_span(content: str, by_meaning: Span | None, weights: Mapping[Word, float]) -> Span:
    """The passage nearest in meaning, unless another part holds most of the query's words and that one does not."""
    if len(content) <= PASSAGE_CHARS:
        return 0, len(content)
    half = sum(weights.values()) / 2
    if by_meaning and _densest(content[slice(*by_meaning)], weights)[0] > half * 1.5:
        return by_meaning
    weight, by_words = _densest(content, weights)
    if by_meaning and (weight < half or weight <= _densest(content[slice(*by_meaning)], weights)[0]):
        return by_meaning
    return resized(content, by_words, PASSAGE_CHARS // 2)


def resized(content: str, span: Span, chars: int) -> Span:
    """A span of at most `chars` around, or at the start of, the given one, with its ends on natural breaks."""
    start, stop = span
    if stop - start >= chars:
        return start, _break_before(content, start + chars, start + chars // 2)
    wide_start = max(0, min(start - (chars - (stop - start)) // 2, len(content) - chars))
    return _break_after(content, wide_start, start), _break_before(content, wide_start + chars, stop)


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
            return found[-1].start()
    return at


def _densest(content: str, weights: Mapping[Word, float]) -> tuple[float, Span]:
    """The short stretch whose distinct query words weigh the most, and that weight."""
    word_of_term = {term: word for word in weights for term in word.terms}
    words_in: dict[str, set[Word]] = {}
    hits: list[tuple[int, int, Word]] = []
    for token in TOKEN.finditer(content):
        if (words := words_in.get(token[0])) is None:
            words = words_in[token[0]] = {word_of_term[term] for term in terms_of_token(token[0]) & word_of_term.keys()}
        for word in words:
            at = token.start() + max(token[0].find(word.text), 0)
            hits.append((at, at + len(word.text), word))
    hits.sort(key=lambda hit: hit[0])
    best, inside, first = (0.0, (0, 0)), Counter[Word](), 0
    for _, stop, word in hits:
        inside[word] += 1
        while stop - hits[first][0] > PASSAGE_CHARS // 2 and inside.total() > 1:
            inside[hits[first][2]] -= 1
            first += 1
        if (weight := sum(weights[held] for held, count in inside.items() if count)) > best[0] + 1e-9:
            best = weight, (hits[first][0], min(stop, len(content)))
    return best

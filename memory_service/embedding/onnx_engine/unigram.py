"""Cutting a word into its most probable pieces, as SentencePiece's unigram model does.

The `tokenizers` library does the same, but for XLM-R's 250,000 pieces its trie takes about 250 MB, and most of a second
to build, during which no other Python thread runs.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

_UNKNOWN_PENALTY = 10.0  # SentencePiece's: an unknown character is this much less likely than the rarest piece
_REMEMBERED_WORDS = 20_000
_LONGEST_REMEMBERED = 32


def longest_pieces(pieces: Iterable[str]) -> dict[str, int]:
    """For each character, the length of the longest piece that begins with it."""
    return {piece[0]: len(piece) for piece in sorted(filter(None, pieces), key=len)}


class Unigram:
    def __init__(
        self, pieces: Sequence[str], scores: Sequence[float], unknown: int, longest: Mapping[str, int]
    ) -> None:
        self._ids = dict(zip(pieces, range(len(pieces)), strict=True))
        self._scores = scores
        self._longest = longest
        self._unknown = unknown
        self._unknown_score = min(scores) - _UNKNOWN_PENALTY
        self._remembered = lru_cache(_REMEMBERED_WORDS)(self._cut)

    def cut(self, word: str) -> tuple[int, ...]:
        return self._remembered(word) if len(word) <= _LONGEST_REMEMBERED else self._cut(word)

    def _cut(self, word: str) -> tuple[int, ...]:
        # For each beginning of the word: the score of its best cut, and the start and id of that cut's last piece.
        best = [0.0] + [-math.inf] * len(word)
        last = [(0, self._unknown)] * (len(word) + 1)
        find = self._ids.get
        for start, character in enumerate(word):
            for end in range(start + 1, min(start + self._longest.get(character, 0), len(word)) + 1):
                if (piece := find(word[start:end])) is not None and best[start] + self._scores[piece] > best[end]:
                    best[end], last[end] = best[start] + self._scores[piece], (start, piece)
            if character not in self._ids and best[start] + self._unknown_score > best[start + 1]:
                best[start + 1], last[start + 1] = best[start] + self._unknown_score, (start, self._unknown)
        ids: list[int] = []
        end = len(word)
        while end:
            end, piece = last[end]
            if piece != self._unknown or ids[-1:] != [piece]:  # a run of unknown characters is one token
                ids.append(piece)
        return tuple(reversed(ids))

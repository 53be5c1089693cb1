"""BM25 over the postings of a query's words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from memory_service.recall.words import Word

POSTING = np.dtype([("id", "V16"), ("count", ">i2"), ("length", ">i4")])

POSTINGS_PER_TERM = 1_000
"""A commoner term brings its newest records only. It is then looked up in the other candidates, which keeps the time
of a search level as a project grows."""

MOST_WORDS = 32

K1, B = 1.2, 0.7
_FEWEST_RECORDS = 100  # in a smaller store, every word that it holds would look common
_RARE = 3


class Size(NamedTuple):
    """What a search runs over, and how many records of its projects are off the ordinary shelf."""

    records: int
    words: int
    shelved: int = 0


class KeywordMatch(NamedTuple):
    """Beside BM25, the share that a record holds of the query's word weight, and of the rare codes that it names."""

    bm25: float
    coverage: float
    rare_codes: float


NO_MATCH = KeywordMatch(0.0, 0.0, 0.0)


class Postings:
    """The packed postings of some terms, gathered from any number of statements."""

    def __init__(self, rows: Iterable[tuple[int, bytes]] = ()) -> None:
        self._packed: defaultdict[int, bytes] = defaultdict(bytes)
        self.cut_terms: set[int] = set()
        self.add(rows)

    def add(self, rows: Iterable[tuple[int, bytes]]) -> None:
        for term, packed in rows:
            self._packed[term] += packed
            if len(packed) >= POSTINGS_PER_TERM * POSTING.itemsize:
                self.cut_terms.add(term)

    def of(self, word: Word) -> bytes:
        return b"".join(self._packed.get(term, b"") for term in word.terms)


def rarest(words: Sequence[Word], sample: Postings) -> list[Word]:
    """The words of a long query that are worth searching for: the rarest of those that the store holds."""
    held = [
        (len(packed), not word.is_code, -len(word.text), n)
        for n, word in enumerate(words)
        if (packed := sample.of(word))
    ]
    return [words[n] for *_, n in sorted(held)[:MOST_WORDS]]


@dataclass(frozen=True)
class Keywords:
    """How well each record that holds a word of the query matches it, best first."""

    weights: dict[Word, float]
    _shares: list[float]  # of each word, in the weight that a record is expected to hold
    _rows: dict[bytes, int]
    _scores: np.ndarray  # for each row, the fields of a KeywordMatch
    _held: np.ndarray  # for each row, a bit for each word

    def best(self, most: int) -> dict[bytes, KeywordMatch]:
        return dict(zip(self._rows, map(KeywordMatch._make, self._scores[:most].tolist()), strict=False))

    def among(self, ids: Iterable[bytes]) -> dict[bytes, KeywordMatch]:
        return {key: KeywordMatch(*row) for key, row in self._pick(self._scores, ids)}

    def held_by(self, ids: Iterable[bytes]) -> dict[bytes, int]:
        """The words that each of these records holds, as bits."""
        return dict(self._pick(self._held, ids))

    def coverage(self, held: int) -> float:
        return sum(share for bit, share in enumerate(self._shares) if held >> bit & 1)

    def _pick(self, values: np.ndarray, ids: Iterable[bytes]) -> Iterator[tuple[bytes, Any]]:
        keys = [key for key in ids if key in self._rows]
        return zip(keys, values[[self._rows[key] for key in keys]].tolist(), strict=True)


def score(words: Sequence[Word], postings: Postings, size: Size, optional: frozenset[str] = frozenset()) -> Keywords:
    """A record is not expected to hold the `optional` words, such as those that name a period."""
    lists = [postings.of(word) for word in words]
    lengths = [len(packed) // POSTING.itemsize for packed in lists]
    found = np.frombuffer(b"".join(lists), POSTING)
    _, first, record = np.unique(_keys(found["id"]), return_index=True, return_inverse=True)
    word = np.repeat(np.arange(len(words)), lengths)
    counts = np.zeros((len(first), len(words)))
    counts[record, word] = found["count"]

    records = max(size.records, _FEWEST_RECORDS)
    frequencies = np.count_nonzero(counts, axis=0)
    idf = np.array(
        [
            _idf(n, records, cut=not postings.cut_terms.isdisjoint(w.terms))
            for w, n in zip(words, frequencies.tolist(), strict=True)
        ]
    )
    expected = idf * [word.text not in optional for word in words]
    shares = expected / (expected.sum() or 1)
    rare_codes = (frequencies > 0) & (frequencies <= _RARE) & (shares > 0)
    rare_codes &= np.array([word.is_code for word in words], bool)

    relative_length = found["length"][first] * (max(size.records, 1) / max(size.words, 1))
    saturation = K1 * (1 - B + B * relative_length)
    holds = counts > 0
    bm25 = (counts * (K1 + 1) / (counts + saturation[:, None]) * idf).sum(axis=1)
    # Newer first among equals, so that the same store always gives the same candidates.
    ids = found["id"][first]
    order = np.lexsort((~np.frombuffer(ids.tobytes(), ">u8")[::2], -bm25))
    scores = np.column_stack((bm25, (holds * shares).sum(axis=1), holds @ (rare_codes / (rare_codes.sum() or 1))))
    held = holds @ (1 << np.arange(len(words)))
    weights = dict(zip(words, idf.tolist(), strict=True))
    return Keywords(weights, shares.tolist(), dict(zip(ids[order].tolist(), count())), scores[order], held[order])


def _idf(frequency: float, records: int, *, cut: bool) -> float:
    if cut:  # somewhere between what was read and every record
        frequency = math.sqrt(frequency * records)
    return math.log(1 + (max(records - frequency, 0) + 0.5) / (frequency + 0.5))


def _keys(ids: np.ndarray) -> np.ndarray:
    """Ids as 64-bit numbers, which numpy groups many times faster."""
    halves = np.frombuffer(ids.tobytes(), np.uint64)
    return np.asarray(halves[::2] ^ halves[1::2])

"""BM25 over the postings of a query's words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from memory_service.recall.passages import OF_THE_TURN
from memory_service.recall.words import Word

POSTING = np.dtype([("id", "V16"), ("count", ">i2"), ("length", ">i4"), ("places", ">i8")])

POSTINGS_PER_TERM = 1_000
"""A commoner term brings its newest records only. It is then looked up in the other candidates, which keeps the time
of a search level as a project grows."""

MOST_WORDS = 32

K1, B = 1.2, 0.7
TURN_WORD = 0.7
_FEWEST_RECORDS = 100  # in a smaller store, every word that it holds would look common
_RARE = 3


class Size(NamedTuple):
    """What a search runs over, how many records of its projects are hidden, and their further languages."""

    records: int
    words: int
    hidden: int = 0
    languages: tuple[str, ...] = ()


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
    """How well each record that holds a word of the query matches it. `unknown` words are in none."""

    weights: dict[Word, float]
    unknown: list[Word]
    size: Size
    _shares: np.ndarray  # of each word, in the weight that a record is expected to hold
    _code_shares: np.ndarray  # of each word, among the rare codes that the query names
    _ids: np.ndarray  # a row for each record, in the order of `_keys`
    _keys: np.ndarray
    _bm25: np.ndarray  # this and the next end in a row of zeros, for the records that hold no word
    _places: np.ndarray  # for each row and word, a bit for each passage that holds it

    def best(self, most: int) -> list[bytes]:
        """Newer first among equals, so that the same store always gives the same candidates."""
        bm25 = self._bm25[:-1]
        rows = np.flatnonzero(bm25 >= (np.partition(bm25, -most)[-most] if len(bm25) > most else 0))
        order = np.lexsort((~self._ids[rows].view(">u8")[::2], -bm25[rows]))
        return list(self._ids[rows[order[:most]]].tolist())

    def of_records(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """BM25, the share that each holds of the query's word weight, and that of its rare codes."""
        holds = self._places[rows] != 0
        return self._bm25[rows], (holds * self._shares).sum(axis=1), (holds * self._code_shares).sum(axis=1)

    def of_passages(self, rows: np.ndarray, fewest_places: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each record and place: whether it holds a word, its share of the word weight, and of the rare codes.

        The words of an answer's turn count for each of its passages, though less than the passage's own.
        """
        places = self._places[rows]
        width = max(int((places & ~(1 << OF_THE_TURN)).max(initial=0)).bit_length(), fewest_places)
        bits = np.unpackbits(places.astype("<i8")[..., None].view(np.uint8), axis=2, count=width, bitorder="little")
        holds, of_the_turn = bits.astype(float), TURN_WORD * (places >> OF_THE_TURN) * self._shares
        coverage = ((self._shares - of_the_turn)[:, None, :] @ holds)[:, 0] + of_the_turn.sum(axis=1, keepdims=True)
        return np.asarray(bits.any(axis=1)), coverage, self._code_shares @ holds

    def held_by(self, ids: Sequence[bytes]) -> dict[bytes, int]:
        """The words that each of these records holds, as bits."""
        held = (self._places[self.rows_of(ids)] != 0) @ (1 << np.arange(len(self.weights)))
        return dict(zip(ids, held.tolist(), strict=True))

    def coverage(self, held: int) -> float:
        return float(sum(share for bit, share in enumerate(self._shares.tolist()) if held >> bit & 1))

    def share_of(self, words: Iterable[Word]) -> float:
        some = set(words)
        return float(self._shares[[word in some for word in self.weights]].sum()) if some else 0.0

    def rows_of(self, ids: Sequence[bytes]) -> np.ndarray:
        keys = _keys(b"".join(ids))
        rows = np.searchsorted(self._keys, keys)
        return np.where(rows < np.searchsorted(self._keys, keys, "right"), rows, -1)


def score(words: Sequence[Word], postings: Postings, size: Size, optional: frozenset[str] = frozenset()) -> Keywords:
    """A record is not expected to hold the `optional` words, such as those that name a period."""
    lists = [postings.of(word) for word in words]
    lengths = [len(packed) // POSTING.itemsize for packed in lists]
    found = np.frombuffer(b"".join(lists), POSTING)
    keys, record = np.unique(_keys(found["id"].tobytes()), return_inverse=True)
    one_of_each = np.empty(len(keys), np.intp)
    one_of_each[record] = np.arange(len(found))
    # A word may have several terms, and a term may have been read twice, so postings meet in one cell.
    cell, shape = record * len(words) + np.repeat(np.arange(len(words)), lengths), (len(keys) + 1, len(words))
    counts, places = np.zeros(math.prod(shape), np.int16), np.zeros(math.prod(shape), np.int64)
    counts[cell] = found["count"]
    np.bitwise_or.at(places, cell, found["places"].astype(np.int64))
    held = np.flatnonzero(counts != 0)
    (record, word), counts = np.divmod(held, len(words) or 1), counts[held]

    records = max(size.records, _FEWEST_RECORDS)
    frequencies = np.bincount(word, minlength=len(words))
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

    relative_length = found["length"][one_of_each] * (max(size.records, 1) / max(size.words, 1))
    saturation = K1 * (1 - B + B * relative_length)
    bm25 = np.bincount(record, counts * (K1 + 1) / (counts + saturation[record]) * idf[word], len(keys) + 1)
    return Keywords(
        weights=dict(zip(words, idf.tolist(), strict=True)),
        unknown=[word for word, n, share in zip(words, frequencies, shares, strict=True) if share and not n],
        size=size,
        _shares=shares,
        _code_shares=rare_codes / (rare_codes.sum() or 1),
        _ids=found["id"][one_of_each],
        _keys=keys,
        _bm25=bm25,
        _places=places.reshape(shape),
    )


def _idf(frequency: float, records: int, *, cut: bool) -> float:
    if cut:  # somewhere between what was read and every record
        frequency = math.sqrt(frequency * records)
    return math.log(1 + (max(records - frequency, 0) + 0.5) / (frequency + 0.5))


def _keys(ids: bytes) -> np.ndarray:
    """Ids as 64-bit numbers, which numpy groups many times faster."""
    halves = np.frombuffer(ids, np.uint64)
    return np.asarray(halves[::2] ^ halves[1::2])

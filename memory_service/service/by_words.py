"""The half of a search that goes by words."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

from memory_service.protocol import limits
from memory_service.recall import keywords
from memory_service.recall.keywords import KeywordMatch, Keywords, Postings, Size
from memory_service.recall.selection import Selection
from memory_service.recall.words import Word
from memory_service.store import reads
from memory_service.store.types import Connection

_WITHHELD_WORDS = 5
_SAMPLED_POSTINGS = 8
_MOST_SAMPLED_WORDS = 10_000


@dataclass
class WordLookup:
    """A record is not expected to hold the `optional` words, such as those that name a period."""

    selection: Selection
    words: list[Word]
    optional: frozenset[str]
    size: Size
    postings: Postings
    matches: Keywords = field(init=False)

    def __post_init__(self) -> None:
        self._score()

    @classmethod
    async def of(
        cls, connection: Connection, selection: Selection, words: list[Word], optional: frozenset[str]
    ) -> Self:
        if len(words) > keywords.MOST_WORDS:
            words = await _rarest(connection, selection, words)
        postings = await reads.postings(connection, selection, _terms(words), keywords.POSTINGS_PER_TERM)
        return cls(selection, words, optional, await reads.size(connection, selection), Postings(postings))

    async def completed(
        self, connection: Connection, best: dict[bytes, KeywordMatch], others: Collection[bytes]
    ) -> dict[bytes, KeywordMatch]:
        """The matches of the best and of other candidates, with the words that were too common to read whole."""
        if cut := list(self.postings.cut_terms):
            self.postings.add(await reads.postings_of(connection, self.selection, {*best, *others}, cut))
            self._score()
            return self.matches.among({*best, *others})
        return best | self.matches.among(key for key in others if key not in best)

    async def withheld(self, connection: Connection) -> int:
        whole = [word for word in self.words if not word.is_part and word.text not in self.optional]
        telling = [word.terms for word in sorted(whole, key=lambda word: -len(word.text))[:_WITHHELD_WORDS]]
        return await reads.holding_most(connection, self.selection.its_noise(), telling, limits.WITHHELD)

    def _score(self) -> None:
        self.matches = keywords.score(self.words, self.postings, self.size, self.optional)


def _terms(words: list[Word]) -> list[int]:
    return list({term for word in words for term in word.terms})


async def _rarest(connection: Connection, selection: Selection, words: list[Word]) -> list[Word]:
    """A pasted log has thousands of words. A few postings of each tell which of them are worth reading whole."""
    likely_first = sorted(words, key=lambda word: (not word.is_code, -len(word.text)))
    sampled = likely_first[: max(_MOST_SAMPLED_WORDS // max(len(selection.scopes), 1), 2 * keywords.MOST_WORDS)]
    sample = await reads.postings(connection, selection, _terms(sampled), _SAMPLED_POSTINGS)
    return keywords.rarest(sampled, Postings(sample))

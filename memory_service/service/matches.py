"""Reading the records that a query found, each with the part of it that matched."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from memory_service.protocol.memories import Memory
from memory_service.protocol.recall import ScoreParts
from memory_service.recall import excerpts
from memory_service.recall.ranking import Ranked
from memory_service.service import threads
from memory_service.service.core import Service
from memory_service.service.projects import View
from memory_service.service.retrieval import Found
from memory_service.store import reads


@dataclass
class Match:
    memory: Memory
    ranked: Ranked
    _found: Found

    @cached_property
    def span(self) -> excerpts.Span:
        vector = self._found.evidence.vectors.get(self.ranked.id)
        by_meaning = (vector.start, vector.stop) if vector else None
        return excerpts.best_span(self.memory.content, by_meaning, self._found.word_weights)

    @property
    def parts(self) -> ScoreParts:
        return self.ranked.explained(self._found.evidence)

    @property
    def passage(self) -> str:
        return self.memory.content[slice(*self.span)]


async def read_matches(service: Service, view: View, found: Found, ranked: Sequence[Ranked]) -> list[Match]:
    """In the order given, without those that were deleted or hidden in the meantime."""
    by_id = {UUID(bytes=one.id): one for one in ranked}
    if not by_id:
        return []
    async with service.database.connection() as connection:
        records = await reads.records(connection, view.selection, view.projects, list(by_id))
    return [Match(record.memory, by_id[key], found) for key, record in records.items()]


async def passages_of(matches: Sequence[Match]) -> list[str]:
    """Finding the passage of a long record is slow, so ask for them together, here."""
    long_chars = sum(chars for match in matches if (chars := len(match.memory.content)) > excerpts.PASSAGE_CHARS)
    return await threads.by_size(long_chars, lambda: [match.passage for match in matches])

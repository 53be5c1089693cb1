"""Forgetting the logged queries that would tell of what was forgotten."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from memory_service.protocol import jsontext
from memory_service.recall.words import query_words, word_list
from memory_service.service.runtime.callers import Caller
from memory_service.store import recalls
from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection


@dataclass
class LoggedQueries:
    """Those that could read one project, each with the terms of each of its words."""

    part: recalls.Part
    words: dict[str, list[tuple[int, ...]]]

    @classmethod
    async def of(cls, connection: Connection, caller: Caller, scope: Scope) -> Self:
        part = recalls.Part(caller.workspace, scope.project, caller.named_user)
        queries = {query for query, _ in await recalls.texts(connection, part)}
        words = await asyncio.to_thread(lambda: {one: [word.terms for word in query_words(one)] for one in queries})
        return cls(part, words)

    async def forget_naming(self, connection: Connection, texts: Sequence[str]) -> None:
        """A query names a text that holds half of its words."""
        named = await asyncio.to_thread(self._naming, texts) if self.words else []
        await recalls.forget_texts(connection, self.part, named)

    def _naming(self, texts: Sequence[str]) -> list[str]:
        def is_named(words: list[tuple[int, ...]], terms: set[int]) -> bool:
            return 2 * sum(not terms.isdisjoint(word) for word in words) >= len(words) > 0

        held = [set(word_list(text).terms) for text in texts]
        in_any = set().union(*held)
        likely = {query: words for query, words in self.words.items() if is_named(words, in_any)}
        return [query for query, words in likely.items() if any(is_named(words, terms) for terms in held)]


async def asked_within(connection: Connection, caller: Caller, part: recalls.Part, session: str | None) -> set[str]:
    """The queries that were put to one project, or with a `session` those that were filtered to it."""
    if session is None:
        return set(await recalls.texts_of_project(connection, part)) if part.project else set()
    if part.project is None and caller.projects is not None:  # the others are not this caller's to count
        return set().union(
            *[await asked_within(connection, caller, part._replace(project=one), session) for one in caller.projects]
        )
    logged = await recalls.texts(connection, part)
    return {query for query, filters in logged if filters and jsontext.decode(filters).get("session_id") == session}

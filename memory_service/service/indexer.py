"""Background work: embedding the records that wait, noise last, and indexing again after a change of tokeniser.

The queue is in the database and each process leases its share, so nothing is done twice and a crash loses nothing.
"""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from memory_service.protocol.errors import ServiceError
from memory_service.recall import words
from memory_service.service import clock
from memory_service.service.inference import Inference
from memory_service.store import passages, scopes, word_index
from memory_service.store.database import Database

log = logging.getLogger(__name__)

LEASE = timedelta(seconds=10)

_RECORDS_PER_ROUND = 32
_POLL_SECONDS = 1.0  # work that another process left is found this soon
_BURST_GAP_SECONDS = 0.1
_LONGEST_BURST_SECONDS = 2.0


class Indexer:
    def __init__(self, database: Database, inference: Inference) -> None:
        self._database = database
        self._inference = inference
        self._work_arrived = asyncio.Event()
        self._last_arrival = 0.0

    def wake(self) -> None:
        self._last_arrival = time.monotonic()
        self._work_arrived.set()

    async def run(self) -> None:
        words_are_current = False
        while True:
            self._work_arrived.clear()
            try:
                if not words_are_current:
                    await self.index_words_again()
                    words_are_current = True
                if await self._embed_some(ordinary=True) or await self._embed_some_noise():
                    continue
            except ServiceError:
                pass  # the database is away, and has said so
            except Exception as error:
                log.error("Background indexing failed (%s); it will be tried again", type(error).__name__)
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._work_arrived.wait()

    async def index_words_again(self) -> None:
        async with self._database.connection() as connection:
            outdated = await word_index.outdated_scopes(connection)
        for scope in outdated:
            after: UUID | None = UUID(int=0)
            while after is not None:
                async with self._database.transaction() as connection:
                    await scopes.lock(connection, scope)
                    contents = await word_index.outdated_records(connection, scope, after)
                    for memory_id, content in contents.items():
                        word_list = await asyncio.to_thread(words.word_list, content)
                        await word_index.replace_words(connection, scope, memory_id, word_list)
                after = max(contents, default=None)

    async def _embed_some_noise(self) -> bool:
        """While captures pour in, the cores are theirs."""
        deadline = time.monotonic() + _LONGEST_BURST_SECONDS
        while (pause := min(self._last_arrival + _BURST_GAP_SECONDS, deadline) - time.monotonic()) > 0:
            await asyncio.sleep(pause)
            if await self._embed_some(ordinary=True):
                return True
        return await self._embed_some(ordinary=False)

    async def _embed_some(self, *, ordinary: bool) -> bool:
        """False when nothing was waiting."""
        if (loaded := self._inference.loaded) is None:
            return False
        async with self._database.connection() as connection:
            # A process that still runs the model before must not undo the work of those that run the new one.
            if await passages.active_model(connection) != loaded.model.id:
                return False
            waiting = await passages.waiting(
                connection, loaded.model.id, clock.now(), _RECORDS_PER_ROUND, ordinary=ordinary
            )
        for scope, ids in waiting.items():
            async with self._database.connection() as connection:
                now = clock.now()
                contents = await passages.lease(connection, scope, ids, loaded.model.id, now, now + LEASE)
            if contents:
                await self._embed(scope, contents)
        return bool(waiting)

    async def _embed(self, scope: int, contents: Mapping[UUID, str]) -> None:
        ids, renew_at = list(contents), clock.now() + LEASE / 4

        async def keep_lease() -> None:
            nonlocal renew_at
            if (now := clock.now()) > renew_at:
                renew_at = now + LEASE / 4
                async with self._database.connection() as connection:
                    await passages.extend_lease(connection, scope, ids, now + LEASE)

        try:
            vectors = await self._inference.embed_later(list(contents.values()), keep_lease)
        except ServiceError:
            raise
        except Exception as error:
            if len(ids) == 1:
                log.error("The model failed on %s (%s); it will be tried again", ids[0], type(error).__name__)
                return
            for memory_id, content in contents.items():  # one bad record must not hold up the others
                await self._embed(scope, {memory_id: content})
            return
        async with self._database.transaction() as connection:
            await passages.replace(connection, scope, dict(zip(ids, vectors, strict=True)), contents)

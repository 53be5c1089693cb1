"""Background work: embed the records that wait, noise last, and analyse records again when the rules change.

The queue is in the database and each process leases its share, so nothing is done twice and a crash loses nothing.
"""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from itertools import starmap
from uuid import UUID

from memory_service.protocol.errors import ServiceError
from memory_service.service.runtime import clock, rules
from memory_service.service.runtime.models import BACKGROUND_THREADS, Inference
from memory_service.store import memories, passages, reads, scopes, word_index
from memory_service.store.database import Database

log = logging.getLogger(__name__)

LEASE = timedelta(seconds=10)

_RECORDS_PER_ROUND = 16
_LONG_CHARS = 20_000
_SPARE_ROUNDS = 2  # beside one for each thread, so that what is not noise never waits for a free one
_POLL_SECONDS = 1.0  # work that another process left is found this soon
_BURST_GAP_SECONDS = 0.1
_LONGEST_BURST_SECONDS = 2.0


@contextmanager
def _logging_failure() -> Iterator[None]:
    try:
        yield
    except ServiceError:
        pass  # the database is away, and has said so
    except Exception as error:
        log.error("Background indexing failed (%s); it will be tried again", type(error).__name__)


class Indexer:
    def __init__(self, database: Database, inference: Inference) -> None:
        self._database = database
        self._inference = inference
        self._work_arrived = asyncio.Event()
        self._last_arrival = 0.0
        self._rounds: dict[asyncio.Task[None], bool] = {}  # whether each is of ordinary records

    def wake(self) -> None:
        self._last_arrival = time.monotonic()
        self._work_arrived.set()

    async def run(self) -> None:
        try:
            await self._work()
        finally:
            for task in self._rounds:
                task.cancel()
            await asyncio.gather(*self._rounds, return_exceptions=True)

    async def _work(self) -> None:
        rules_are_applied = False
        while True:
            self._work_arrived.clear()
            with _logging_failure():
                if not rules_are_applied:
                    await self.apply_new_rules()
                    rules_are_applied = True
                await self.hide_expired()
                if await self._embed_some(ordinary=True) or await self._embed_some_noise():
                    continue
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._work_arrived.wait()

    async def apply_new_rules(self) -> None:
        async with self._database.connection() as connection:
            outdated = await word_index.outdated_scopes(connection, rules.VERSION)
        for scope in outdated:
            after: UUID | None = UUID(int=0)
            while after is not None:
                async with self._database.transaction() as connection:
                    await scopes.lock(connection, scope)
                    records = await word_index.outdated_records(connection, scope, after, rules.VERSION)
                    for record in records:
                        await memories.set_analysis(connection, scope, await asyncio.to_thread(rules.analysed, record))
                after = records[-1].memory.id if records else None

    async def hide_expired(self) -> None:
        """Reads leave them out at once. This also takes them out of the indexes, where they would crowd others."""
        async with self._database.connection() as connection:
            expiring = await memories.expiring(connection, clock.now())
        for scope_id, memory_id in expiring:
            async with self._database.transaction() as connection:
                await scopes.lock(connection, scope_id)
                scope = scopes.Scope(scope_id, "")
                for record in (await reads.by_id(connection, scope, [memory_id], 0)).values():
                    await memories.update(connection, scope, record.memory, record)
        if expiring:
            self._work_arrived.set()

    async def _embed_some_noise(self) -> bool:
        """While captures pour in, the cores are theirs."""
        deadline = time.monotonic() + _LONGEST_BURST_SECONDS
        while (pause := min(self._last_arrival + _BURST_GAP_SECONDS, deadline) - time.monotonic()) > 0:
            await asyncio.sleep(pause)
            if await self._embed_some(ordinary=True):
                return True
        return await self._embed_some(ordinary=False)

    async def _embed_some(self, *, ordinary: bool) -> bool:
        """Starts a round. False when nothing was waiting, or there is no room for one."""
        loaded = self._inference.loaded
        if loaded is None or not self._has_room(ordinary=ordinary):
            return False
        async with self._database.connection() as connection:
            # A process that still runs the model before must not undo the work of those that run the new one.
            if await passages.active_model(connection) != loaded.model.id:
                return False
            waiting = await passages.waiting(
                connection, loaded.model.id, clock.now(), _RECORDS_PER_ROUND, ordinary=ordinary
            )
            now = clock.now()
            leased = {
                scope: await passages.lease(connection, scope, ids, loaded.model.id, now, now + LEASE)
                for scope, ids in waiting.items()
            }
        if any(leased.values()):
            self._rounds[task := asyncio.create_task(self._round(leased))] = ordinary
            task.add_done_callback(self._round_ended)
        return bool(waiting)

    def _has_room(self, *, ordinary: bool) -> bool:
        if ordinary:
            return len(self._rounds) < BACKGROUND_THREADS + _SPARE_ROUNDS
        return len(self._rounds) < BACKGROUND_THREADS and not any(self._rounds.values())

    async def _round(self, leased: Mapping[int, Mapping[UUID, passages.Texts]]) -> None:
        """Long records go beside the others, which then do not wait for them."""
        parts = [
            (scope, part)
            for scope, contents in leased.items()
            for long in (False, True)
            if (part := {key: one for key, one in contents.items() if (len(one.content) > _LONG_CHARS) is long})
        ]

        async def embed(scope: int, part: Mapping[UUID, passages.Texts]) -> None:
            with _logging_failure():
                await self._embed(scope, part)

        await asyncio.gather(*starmap(embed, parts))

    def _round_ended(self, task: asyncio.Task[None]) -> None:
        del self._rounds[task]
        self._work_arrived.set()

    async def _embed(self, scope: int, contents: Mapping[UUID, passages.Texts]) -> None:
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

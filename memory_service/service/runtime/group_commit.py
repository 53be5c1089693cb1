"""Captures that wait for the same project are stored in one transaction, so that they share one flush to disk."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from memory_service.capture.pipeline import Draft
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Receipt
from memory_service.recall.cues import is_a_message
from memory_service.service.runtime.projects import Projects
from memory_service.store.memories import NewRecord, TextKey, text_key
from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection

_MOST_RECORDS = 100
_MOST_CHARS = 1_000_000

Promise = asyncio.Future[Receipt | ServiceError]


@dataclass(frozen=True, slots=True)
class Pending:
    """A capture on its way to the store."""

    draft: Draft
    new: NewRecord

    @property
    def text_key(self) -> TextKey | None:
        memory = self.draft.memory
        # The same words in two places of a conversation are two messages.
        return text_key(memory) if memory.kind is Kind.DURABLE_MEMORY and not is_a_message(memory) else None


Store = Callable[[Connection, Scope, Sequence[Pending]], Awaitable[list[Receipt | ServiceError]]]


class GroupCommit:
    def __init__(self, projects: Projects, store: Store, on_commit: Callable[[], None]) -> None:
        self._projects = projects
        self._store = store
        self._on_commit = on_commit
        self._queues: dict[Scope, deque[tuple[Pending, Promise]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def write(self, scope: Scope, pending: Pending) -> Promise:
        """Resolves after the commit. A project's captures are stored in the order of these calls."""
        if scope not in self._queues:
            self._queues[scope] = deque()
            task = asyncio.create_task(self._drain(scope))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        promise: Promise = asyncio.get_running_loop().create_future()
        self._queues[scope].append((pending, promise))
        return promise

    async def close(self) -> None:
        await asyncio.gather(*self._tasks)

    async def _drain(self, scope: Scope) -> None:
        queue = self._queues[scope]
        while queue:
            group: list[tuple[Pending, Promise]] = []
            chars = 0
            while queue and len(group) < _MOST_RECORDS and chars < _MOST_CHARS:
                group.append(queue.popleft())
                chars += len(group[-1][0].draft.memory.content)
            await self._commit(scope, group)
        del self._queues[scope]

    async def _commit(self, scope: Scope, group: list[tuple[Pending, Promise]]) -> None:
        try:
            async with self._projects.writing(scope) as connection:
                results = await self._store(connection, scope, [pending for pending, _ in group])
        except Exception as error:
            for _, promise in group:
                if not promise.done():
                    promise.set_exception(error)
            return
        for (_, promise), result in zip(group, results, strict=True):
            if not promise.done():  # its caller may have gone
                promise.set_result(result)
        if any(pending.new.vectors is None for pending, _ in group):
            self._on_commit()

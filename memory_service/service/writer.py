"""Group commit. Captures that arrive while a project's transaction is running share the next one, and its fsync."""

import asyncio
from collections import deque
from collections.abc import Callable

from memory_service.protocol.errors import ServiceError
from memory_service.protocol.memories import Receipt
from memory_service.service.projects import Projects
from memory_service.service.storing import Pending, store
from memory_service.store.scopes import Scope

_MOST_RECORDS = 100
_MOST_CHARS = 1_000_000

Promise = asyncio.Future[Receipt | ServiceError]


class Writer:
    def __init__(self, projects: Projects, on_commit: Callable[[], None]) -> None:
        self._projects = projects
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
                results = await store(connection, scope, [pending for pending, _ in group])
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

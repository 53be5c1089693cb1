"""Several processes behind one socket. Each stops when its pipe to the parent closes, so none can be orphaned."""

import asyncio
import logging
import multiprocessing
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from multiprocessing.connection import Connection

from memory_service.protocol.errors import SetupError
from memory_service.service.runtime import threads

log = logging.getLogger(__name__)

_RESTART_PAUSE_SECONDS = 1


class Parent:
    """A worker's end of its pipe."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def tell(self, failure: str | None) -> None:
        """That this worker is serving, or why it cannot."""
        with suppress(OSError):
            self._pipe.send(failure)

    def gone(self) -> asyncio.Future[str | None]:
        return _next_message(self._pipe)


class _Worker:
    def __init__(self, work: Callable[[Parent], None]) -> None:
        self._work = work
        self.start()

    def start(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy the event loop and the pool's connections
        self._pipe, its_end = context.Pipe()
        self._process = context.Process(target=self._work, args=(Parent(its_end),))
        self._process.start()
        its_end.close()
        self.failure = _next_message(self._pipe)
        self.ended = threads.abandonable(self._process.join)

    async def keep_running(self) -> None:
        while True:
            await asyncio.shield(self.ended)
            why = await asyncio.shield(self.failure) or f"Its exit code was {self._process.exitcode}."
            log.error("Worker %s has ended, and another will take its place. %s", self._process.pid, why)
            self._pipe.close()
            await asyncio.sleep(_RESTART_PAUSE_SECONDS)
            self.start()

    async def stop(self) -> None:
        with suppress(OSError):
            self._pipe.send(None)
        await self.ended
        await self.failure
        self._pipe.close()


@asynccontextmanager
async def running(work: Callable[[Parent], None], count: int) -> AsyncIterator[None]:
    """Entered when every worker is serving, and left when each has finished its requests."""
    workers: list[_Worker] = []
    keepers: list[asyncio.Task[None]] = []
    try:
        workers.extend(_Worker(work) for _ in range(count))
        for worker in workers:
            if failure := await worker.failure:
                raise SetupError(failure)
        keepers.extend(asyncio.create_task(worker.keep_running()) for worker in workers)
        yield
    finally:
        for keeper in keepers:
            keeper.cancel()
        await asyncio.gather(*(worker.stop() for worker in workers))


def _next_message(pipe: Connection) -> asyncio.Future[str | None]:
    def receive() -> str | None:
        try:
            message: str | None = pipe.recv()
        except (EOFError, OSError):
            return "A worker ended before it could serve."
        return message

    return threads.abandonable(receive)

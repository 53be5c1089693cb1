"""Starting and stopping the parts of a service, in order."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from memory_service.embedding.engine import Embedder
from memory_service.embedding.loading import load_embedder, load_reranker
from memory_service.protocol.errors import SetupError
from memory_service.service import threads
from memory_service.service.core import Service
from memory_service.service.indexer import Indexer
from memory_service.service.inference import Inference
from memory_service.service.keyring import Keyring
from memory_service.service.projects import Projects
from memory_service.service.recall_log import RecallLog
from memory_service.service.reranking import Reranking
from memory_service.service.writer import Writer
from memory_service.settings import Settings
from memory_service.store.database import Database
from memory_service.store.embedded import EmbeddedError, EmbeddedPostgres, embedded_postgres

log = logging.getLogger(__name__)


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    """The external database, or the embedded one, which is started if need be and watched."""
    async with AsyncExitStack() as stack:
        url = settings.database_url
        if url is None:
            try:
                postgres = await asyncio.to_thread(stack.enter_context, embedded_postgres(settings.home))
            except EmbeddedError as error:
                raise SetupError(str(error)) from error
            await stack.enter_async_context(in_background(_watch(postgres)))
            url = postgres.url
        database = await Database.open(url, None if settings.database_url else settings.home)
        stack.push_async_callback(database.close)
        yield database


@asynccontextmanager
async def open_service(settings: Settings, load: Callable[[], Embedder] | None = None) -> AsyncIterator[Service]:
    """The service answers as soon as the database is open; the model joins when `load` has returned it."""
    loading = threads.abandonable(load or partial(load_embedder, settings.model, settings.engine, settings.model_cache))
    async with AsyncExitStack() as stack:
        stack.callback(loading.cancel)
        database = await stack.enter_async_context(open_database(settings))
        keyring = Keyring(database, settings.rate_limit)
        await keyring.refresh()
        await stack.enter_async_context(in_background(keyring.keep_fresh()))
        projects, inference = Projects(database), Inference()
        indexer = Indexer(database, inference)
        writer = Writer(projects, indexer.wake)
        reranking = Reranking(
            partial(load_reranker, settings.reranker, settings.engine, settings.model_cache), settings.rerank_seconds
        )
        stack.callback(inference.close)
        stack.callback(reranking.close)
        stack.push_async_callback(writer.close)
        recall_log = RecallLog(database, enabled=settings.recall_log)
        stack.push_async_callback(recall_log.close)
        await stack.enter_async_context(in_background(recall_log.run()))

        async def load_then_index() -> None:
            await inference.load(loading, database)
            await indexer.run()

        await stack.enter_async_context(in_background(load_then_index()))
        yield Service(settings, database, keyring, projects, inference, reranking, writer, indexer, recall_log)


@asynccontextmanager
async def in_background(work: Coroutine[None, None, None]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    task.add_done_callback(_log_failure)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


def _log_failure(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and (error := task.exception()):
        log.error("Background work stopped", exc_info=error)


async def _watch(postgres: EmbeddedPostgres) -> None:
    while True:
        await asyncio.sleep(1)
        check = asyncio.create_task(asyncio.to_thread(postgres.ensure_running))
        try:
            await asyncio.shield(check)
        except EmbeddedError as error:
            log.error("%s", error)
        except asyncio.CancelledError:
            await asyncio.wait([check])  # or it might start the server again just after we have stopped it
            raise

"""Starting and stopping the parts of a service, in order."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from memory_service.embedding.engine import Embedder
from memory_service.embedding.loading import load_embedder, load_reranker
from memory_service.local import background, launch
from memory_service.postgres import EmbeddedError, EmbeddedPostgres, embedded_postgres
from memory_service.protocol.errors import SetupError
from memory_service.service.runtime import threads
from memory_service.service.runtime.callers import Keyring
from memory_service.service.runtime.group_commit import GroupCommit
from memory_service.service.runtime.indexer import Indexer
from memory_service.service.runtime.models import Inference, Reranking
from memory_service.service.runtime.projects import Projects, existing
from memory_service.service.runtime.recall_log import RecallLog
from memory_service.service.runtime.service import Service
from memory_service.service.write import answers, capture, changes, misdated, prompt_rules
from memory_service.settings import Settings
from memory_service.store import memories, rules, turns
from memory_service.store.database import Database
from memory_service.store.setup import OlderServiceError

log = logging.getLogger(__name__)

_RESTART_SECONDS = 120
_UPGRADE_SECONDS = 5  # a large store answers meanwhile, and its oldest sessions come back last


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    """The external database, or the embedded one, which is started if need be and watched."""
    async with AsyncExitStack() as stack:
        url, copy = settings.database_url, None
        if url is None:
            try:
                postgres = await asyncio.to_thread(stack.enter_context, embedded_postgres(settings.home))
            except EmbeddedError as error:
                raise SetupError(str(error)) from error
            await stack.enter_async_context(in_background(_watch(postgres)))
            url, copy = postgres.url, partial(_copy, postgres)
        opening = partial(Database.open, url, None if settings.database_url else settings.home, copy)
        try:
            database = await opening()
        except OlderServiceError:
            if not (stopped := await asyncio.to_thread(background.stop_those_on, settings.database_url)):
                raise
            log.warning("Stopped the background service, to upgrade its database.")
            database = await opening()
            await asyncio.to_thread(_start_again, stopped)
        stack.push_async_callback(database.close)
        yield database


@asynccontextmanager
async def open_service(settings: Settings, load: Callable[[], Embedder] | None = None) -> AsyncIterator[Service]:
    """The service answers as soon as the database is open; the model joins when `load` has returned it."""
    loading = threads.abandonable(load or partial(load_embedder, settings.model, settings.engine, settings.model_cache))
    async with AsyncExitStack() as stack:
        stack.callback(loading.cancel)
        database = await stack.enter_async_context(open_database(settings))
        projects, inference = Projects(database), Inference()
        keyring = Keyring(database, settings.rate_limit, projects.drop_names)
        await keyring.refresh()
        await stack.enter_async_context(in_background(keyring.keep_fresh()))
        upgrade = await stack.enter_async_context(in_background(finish_upgrade(database, projects)))
        await asyncio.wait([upgrade], timeout=_UPGRADE_SECONDS)
        indexer = Indexer(database, inference)
        group_commit = GroupCommit(projects, capture.store, indexer.wake)
        reranking = Reranking(
            partial(load_reranker, settings.reranker, settings.engine, settings.model_cache), settings.rerank_seconds
        )
        stack.callback(inference.close)
        stack.callback(reranking.close)
        stack.push_async_callback(group_commit.close)
        recall_log = RecallLog(database, enabled=settings.recall_log)
        stack.push_async_callback(recall_log.close)
        await stack.enter_async_context(in_background(recall_log.run()))

        async def load_then_index() -> None:
            await inference.load(loading, database)
            await indexer.run()

        await stack.enter_async_context(in_background(load_then_index()))
        yield Service(settings, database, keyring, projects, inference, reranking, group_commit, indexer, recall_log)


@asynccontextmanager
async def in_background(work: Coroutine[None, None, None]) -> AsyncIterator[asyncio.Task[None]]:
    task = asyncio.create_task(work)
    task.add_done_callback(_log_failure)
    try:
        yield task
    finally:
        task.cancel()
        await asyncio.wait([task])


def _log_failure(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and (error := task.exception()):
        log.error("Background work stopped", exc_info=error)


def _start_again(stopped: dict[str, dict[str, str]]) -> None:
    for url, settings in stopped.items():
        if launch.start_again(url, settings, _RESTART_SECONDS):
            log.warning("The background service at %s is running again, with this version.", url)
        else:
            log.error("The background service at %s did not start again; see %s.", url, launch.log_path())


async def _copy(postgres: EmbeddedPostgres, migration: str) -> None:
    try:
        log.info("Copied the store to %s before upgrading it", await asyncio.to_thread(postgres.copy_before, migration))
    except EmbeddedError as error:
        raise SetupError(str(error)) from error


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


async def finish_upgrade(database: Database, projects: Projects) -> None:
    async with database.connection() as connection:
        with_future_times = await memories.misdated_scopes(connection)
        with_untaken_rules = await rules.untaken_scopes(connection)
        untied = {
            scope: await turns.untied_sessions(connection, scope) for scope in await turns.untied_scopes(connection)
        }
    for scope, sessions in untied.items():
        for session in sessions:
            async with projects.writing(scope) as connection:
                for answer in await turns.hidden_answers(connection, scope, session):
                    await changes.attach(connection, scope, await existing(connection, scope, answer), to=None)
                await answers.tie_session(connection, scope, session)
        async with projects.writing(scope) as connection:
            await turns.mark_as_tied(connection, scope)
    for scope in with_future_times:  # last, as a hidden answer is known by its place in its series
        async with projects.writing(scope) as connection:
            await misdated.mend(connection, scope)
    for scope in with_untaken_rules:
        await prompt_rules.take_from_older_prompts(projects, scope)

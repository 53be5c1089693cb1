"""The two clients, with a method for each operation. They only do the I/O that an exchange asks for."""

import asyncio
import time
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Iterable, Iterator
from typing import Any, Generic, ParamSpec, Self, TypeVar, overload

import httpx

from memory_service.client import transfer
from memory_service.client.exchange import Send, exchange, refusal_in
from memory_service.local import zone
from memory_service.local.address import api_key, is_local, owner_headers, service_url
from memory_service.protocol import audit, context, facts, health, hooks, keys, links, memories, recall, removal, stats
from memory_service.protocol.archive import Imported
from memory_service.protocol.base import Operation, Request
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.ingested import FIND_INGESTED, FIND_USED_KEYS, MARK_INGESTED
from memory_service.protocol.projects import LIST_PROJECTS, MERGE_PROJECT, RENAME_PROJECT, RESOLVE_PROJECT
from memory_service.protocol.rescan import RESCAN
from memory_service.protocol.rules import DROP_RULE, RULES
from memory_service.protocol.sessions import SESSIONS, TIMELINE, TURNS
from memory_service.protocol.users import CAPTURE_MESSAGES, ERASE_USER, LIST_USERS, ME, SHARE

P = ParamSpec("P")
R = TypeVar("R")


class Method(Generic[P, R]):
    """An operation as a method: plain on `Client`, awaitable on `AsyncClient`."""

    def __init__(self, operation: Operation[P, R]) -> None:
        self.operation = operation

    @overload
    def __get__(self, client: "Client", owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, client: "AsyncClient", owner: type) -> Callable[P, Awaitable[R]]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        if client is None:
            return self

        def method(*args: P.args, **kwargs: P.kwargs) -> Any:
            return client.call(self.operation, self.operation.request(*args, **kwargs))

        method.__name__, method.__doc__ = self.operation.name, f"{self.operation.summary}."
        return method


class Methods:
    capture = Method(memories.CAPTURE)
    capture_batch = Method(memories.CAPTURE_BATCH)
    classify = Method(memories.CLASSIFY)
    get = Method(memories.GET)
    correct = Method(memories.CORRECT)
    forget = Method(memories.FORGET)
    forget_matching = Method(removal.FORGET_MATCHING)
    rescan = Method(RESCAN)
    find_ingested = Method(FIND_INGESTED)
    find_used_keys = Method(FIND_USED_KEYS)
    mark_ingested = Method(MARK_INGESTED)
    history = Method(memories.HISTORY)
    record_outcome = Method(memories.RECORD_OUTCOME)

    hook = Method(hooks.HOOK)
    observe = Method(hooks.OBSERVE)
    observe_batch = Method(hooks.OBSERVE_BATCH)

    search = Method(recall.SEARCH)
    recent = Method(recall.RECENT)
    context = Method(context.CONTEXT)
    sessions = Method(SESSIONS)
    timeline = Method(TIMELINE)
    turns = Method(TURNS)

    link = Method(links.LINK)
    unlink = Method(links.UNLINK)
    lineage = Method(links.LINEAGE)
    compare = Method(links.COMPARE)

    set_fact = Method(facts.SET_FACT)
    get_fact = Method(facts.GET_FACT)
    list_facts = Method(facts.LIST_FACTS)
    fact_history = Method(facts.FACT_HISTORY)
    verify_fact = Method(facts.VERIFY_FACT)
    retract_fact = Method(facts.RETRACT_FACT)

    audit_compare = Method(audit.AUDIT_COMPARE)
    audit_replay = Method(audit.AUDIT_REPLAY)
    audit_facts = Method(audit.AUDIT_FACTS)
    suspects = Method(audit.SUSPECTS)
    promote = Method(audit.PROMOTE)
    dismiss = Method(audit.DISMISS)
    undo_review = Method(audit.UNDO_REVIEW)
    rules = Method(RULES)
    drop_rule = Method(DROP_RULE)
    stats = Method(stats.STATS)

    capture_messages = Method(CAPTURE_MESSAGES)
    share = Method(SHARE)
    users = Method(LIST_USERS)
    erase_user = Method(ERASE_USER)
    me = Method(ME)

    create_key = Method(keys.CREATE_KEY)
    list_keys = Method(keys.LIST_KEYS)
    revoke_key = Method(keys.REVOKE_KEY)

    projects = Method(LIST_PROJECTS)
    resolve_project = Method(RESOLVE_PROJECT)
    rename_project = Method(RENAME_PROJECT)
    merge_project = Method(MERGE_PROJECT)

    health = Method(health.HEALTH)


class _Base(Methods):
    def __init__(self, url: str | None, key: str | None, timeout: float, retries: int) -> None:
        self.url = (url or service_url()).rstrip("/")
        self._retries = retries
        key = key or api_key(self.url)
        if key and not (key.isascii() and key.isprintable()):
            raise ServiceError(401, "invalid_key", "The API key holds a character that no key has; copy it again.")
        local = is_local(self.url)
        self._options: dict[str, Any] = {
            "base_url": self.url,
            "timeout": timeout,
            "headers": {"Content-Type": "application/json", zone.HEADER: zone.own_zone()}
            | ({"Authorization": f"Bearer {key}"} if key else {}),
            "auth": self._as_owner if local else None,
            "trust_env": not local,  # a proxy from the environment cannot reach our loopback
            "verify": not self.url.startswith("http://"),  # plain HTTP need not wait for the certificates to load
        }

    def _as_owner(self, request: httpx.Request) -> httpx.Request:
        """Read for each request, as a client may outlive the service."""
        for name, key in owner_headers(self.url).items():
            request.headers.setdefault(name, key)
        return request


class Client(_Base):
    """`url` and `api_key` default to `MEMORY_URL` and `MEMORY_API_KEY`."""

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, timeout: float = 60, retries: int = 3
    ) -> None:
        super().__init__(url, api_key, timeout, retries)
        self.http = httpx.Client(**self._options)

    def call(self, operation: Operation[..., R], request: Request) -> R:
        steps = exchange(operation, request, self.url, self._retries)
        try:
            step = next(steps)
            while True:
                step = steps.send(self._carry_out(step))
        except StopIteration as finished:
            reply: R = finished.value
            return reply

    def _carry_out(self, step: Send | float) -> httpx.Response | httpx.TransportError | None:
        if not isinstance(step, Send):
            time.sleep(step)
            return None
        try:
            return self.http.request(step.method, step.path, params=step.params, content=step.body)
        except httpx.TransportError as error:
            return error

    def export(self, project: str | None = None, *, user_id: str | None = None) -> Iterator[bytes]:
        """The pieces of a snapshot. It raises if that broke off."""
        download = transfer.Download(project, user_id)
        with transfer.reaching(self.url), self.http.stream(**download.request) as response:
            if not response.is_success:
                response.read()
                raise refusal_in(response)
            yield from map(download.noted, response.iter_bytes())
        download.require_whole()

    def import_(self, export: bytes | Iterable[bytes], *, restore: bool = False) -> Imported:
        """Add what an export holds and the store lacks; with `restore`, what was deleted too. A binary file will do."""
        with transfer.reaching(self.url):
            return transfer.report_in(self.http.request(**transfer.upload(self.http.timeout, restore), content=export))

    def close(self) -> None:
        self.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Base):
    """The same as `Client`, to be awaited."""

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, timeout: float = 60, retries: int = 3
    ) -> None:
        super().__init__(url, api_key, timeout, retries)
        self.http = httpx.AsyncClient(**self._options)

    async def call(self, operation: Operation[..., R], request: Request) -> R:
        steps = exchange(operation, request, self.url, self._retries)
        try:
            step = next(steps)
            while True:
                step = steps.send(await self._carry_out(step))
        except StopIteration as finished:
            reply: R = finished.value
            return reply

    async def _carry_out(self, step: Send | float) -> httpx.Response | httpx.TransportError | None:
        if not isinstance(step, Send):
            await asyncio.sleep(step)
            return None
        try:
            return await self.http.request(step.method, step.path, params=step.params, content=step.body)
        except httpx.TransportError as error:
            return error

    async def export(self, project: str | None = None, *, user_id: str | None = None) -> AsyncIterator[bytes]:
        download = transfer.Download(project, user_id)
        with transfer.reaching(self.url):
            async with self.http.stream(**download.request) as response:
                if not response.is_success:
                    await response.aread()
                    raise refusal_in(response)
                async for piece in response.aiter_bytes():
                    yield download.noted(piece)
        download.require_whole()

    async def import_(self, export: bytes | AsyncIterable[bytes], *, restore: bool = False) -> Imported:
        with transfer.reaching(self.url):
            return transfer.report_in(
                await self.http.request(**transfer.upload(self.http.timeout, restore), content=export)
            )

    async def close(self) -> None:
        await self.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

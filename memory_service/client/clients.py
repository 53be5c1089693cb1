"""The two clients. They only do the I/O that an exchange asks for."""

import asyncio
import time
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any, Self, TypeVar

import httpx

from memory_service.client import transfer
from memory_service.client.exchange import Send, exchange, refusal_in
from memory_service.client.methods import Methods
from memory_service.local.address import api_key, is_local, service_url
from memory_service.protocol.archive import Imported
from memory_service.protocol.base import Operation, Request
from memory_service.protocol.errors import ServiceError

R = TypeVar("R")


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
            "headers": {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {}),
            "trust_env": not local,  # a proxy from the environment cannot reach our loopback
            "verify": not self.url.startswith("http://"),  # plain HTTP need not wait for the certificates to load
        }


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

    def export(self, project: str | None = None) -> Iterator[bytes]:
        """The pieces of a snapshot. It raises if that broke off."""
        download = transfer.Download(project)
        with transfer.reaching(self.url), self.http.stream(**download.request) as response:
            if not response.is_success:
                response.read()
                raise refusal_in(response)
            yield from map(download.noted, response.iter_bytes())
        download.require_whole()

    def import_(self, export: bytes | Iterable[bytes]) -> Imported:
        """Add what an export holds and the store lacks. A file opened as binary will do."""
        with transfer.reaching(self.url):
            return transfer.report_in(self.http.request(**transfer.upload(self.http.timeout), content=export))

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

    async def export(self, project: str | None = None) -> AsyncIterator[bytes]:
        download = transfer.Download(project)
        with transfer.reaching(self.url):
            async with self.http.stream(**download.request) as response:
                if not response.is_success:
                    await response.aread()
                    raise refusal_in(response)
                async for piece in response.aiter_bytes():
                    yield download.noted(piece)
        download.require_whole()

    async def import_(self, export: bytes | AsyncIterable[bytes]) -> Imported:
        with transfer.reaching(self.url):
            return transfer.report_in(await self.http.request(**transfer.upload(self.http.timeout), content=export))

    async def close(self) -> None:
        await self.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

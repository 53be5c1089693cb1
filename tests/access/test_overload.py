"""Too many requests, too many bytes, and callers who stall."""

import asyncio
from contextlib import asynccontextmanager, closing

import pytest

from memory_service.api import connections, shedding
from memory_service.service.runtime.callers import LOCAL
from tests.support.services import until


@asynccontextmanager
async def writes_held_up(api):
    """Captures wait for the project's lock, as they would for a slow disk."""
    async with api.service.projects.writing(await api.service.projects.ensure(LOCAL, None)):
        yield


@asynccontextmanager
async def socket_to(api):
    reader, writer = await asyncio.open_connection(api.base_url.host, api.base_url.port)
    with closing(writer):
        async with asyncio.timeout(60):
            yield reader, writer


def captures(api, contents):
    return [asyncio.create_task(api.post("/v1/capture", json={"content": content})) for content in contents]


async def test_requests_beyond_the_limit_are_refused_at_once_and_the_others_are_stored(api, monkeypatch):
    monkeypatch.setattr(shedding, "MOST_REQUESTS", 4)
    async with writes_held_up(api):
        calls = captures(api, [f"Decision {number}" for number in range(12)])
        await until(lambda: sum(call.done() for call in calls) == 8)
        refusals = {
            (call.result().json()["code"], call.result().headers["retry-after"]) for call in calls if call.done()
        }
        assert refusals == {("overloaded", "1")}
        assert (await api.get("/health")).status_code == 200
    stored = [reply.json()["memory"]["content"] for reply in await asyncio.gather(*calls) if reply.status_code == 201]
    assert len(stored) == 4
    assert sorted(await api.listed()) == sorted(stored)


async def test_large_bodies_share_a_bound_that_small_ones_are_not_held_to(api, monkeypatch):
    monkeypatch.setattr(shedding, "MOST_BODY_BYTES", 150_000)
    async with writes_held_up(api):
        calls = captures(api, ["a" * 100_000, "b" * 100_000])
        (refused, *_), _ = await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
        assert (refused.result().status_code, refused.result().headers["retry-after"]) == (503, "1")
        assert await api.found("c" * 60_000) == []
    await asyncio.gather(*calls)
    await api.note("d" * 100_000)


async def test_a_body_that_stalls_is_given_up_and_takes_no_ones_place(api, monkeypatch):
    monkeypatch.setattr(shedding, "MOST_REQUESTS", 1)
    monkeypatch.setattr(shedding, "PATIENCE_SECONDS", 1.0)
    async with socket_to(api) as (reader, writer):
        writer.write(b"POST /v1/capture HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n")
        writer.write(b"Content-Length: 99\r\nExpect: 100-continue\r\n\r\n")
        assert b"100" in await reader.readuntil(b"\r\n\r\n")
        assert await api.listed() == []
        assert b" 408 " in await reader.readline()


@pytest.mark.parametrize("sent", [b"", b"GET /health HTTP/1.1\r\nHost: loc"])
async def test_a_connection_that_brings_no_request_is_closed(api, monkeypatch, sent):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.1)
    async with socket_to(api) as (reader, writer):
        writer.write(sent)
        assert await reader.read() == b""


async def test_endless_headers_are_refused(api):
    async with socket_to(api) as (reader, writer):
        writer.write(b"GET /health HTTP/1.1\r\nHost: localhost\r\nX-Long: " + b"x" * connections.HEAD_BYTES)
        assert b" 431 " in await reader.readline()


async def test_a_connection_beyond_the_limit_is_told_to_come_back(api, monkeypatch):
    monkeypatch.setattr(connections, "MOST_CONNECTIONS", 1)
    await api.listed()
    async with socket_to(api) as (reader, _):
        reply = await reader.read()
    assert b" 503 " in reply
    assert b"retry-after: 1" in reply
    assert await api.listed() == []

"""Input far past each limit is refused by a process that the kernel would end if that took much memory or CPU time."""

import asyncio
import json
import math
import sys

import psutil
import pytest

from memory_service.protocol.limits import BODY_BYTES, MIB
from tests.support.databases import everything_stored
from tests.support.processes import served
from tests.support.services import environment

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can cap a process that is running"),
]

SPARE_BYTES = 320 * MIB
CPU_SECONDS = 2
HUGE = BODY_BYTES - MIB
MANY = 900_000
FOR_MCP = {"accept": "application/json, text/event-stream"}


def oversized():
    """The limit, the request, and its body: each as large as a body may be."""
    text, capture = "word " * (HUGE // 5), ("POST", "/v1/capture")
    fact, search, link = ("PUT", "/v1/facts"), ("POST", "/v1/search"), "00000000-0000-0000-0000-000000000001"
    for field in ("content", "project", "track", "branch", "agent_id", "principal", "session_id", "source", "kind"):
        yield field, capture, {"content": "x", field: text}
    for field in ("thought_type", "idempotency_key", "occurred_at", "supersedes", "tags"):
        yield field, capture, {"content": "x", field: text}
    yield "a field's name", capture, {"content": "x", text: 1}
    yield "fields", capture, {f"f{number}": 1 for number in range(MANY)}
    yield "one tag", capture, {"content": "x", "tags": [text]}
    yield "a list of tags", capture, {"content": "x", "tags": [f"t{number}" for number in range(MANY)]}
    yield "tags with commas", capture, {"content": "x", "tags": "a," * (HUGE // 2)}
    yield "tags in JSON", capture, {"content": "x", "tags": f"[{'[],' * (HUGE // 3)}[]]"}
    yield "long metadata", capture, {"content": "x", "metadata": {"a": text}}
    yield "wide metadata", capture, {"content": "x", "metadata": {f"k{number}": 1 for number in range(MANY)}}
    yield "deep metadata", capture, '{"content": "x", "metadata": ' + '{"a":' * 400_000 + "1" + "}" * 400_001
    yield "values", capture, '{"content": "x", "metadata": {"a": [' + "[]," * (HUGE // 3) + "[]]}}"
    yield "digits", capture, '{"content": "x", "metadata": {"a": ' + "9" * HUGE + "}}"
    yield "decimals", capture, '{"content": "x", "metadata": {"a": 0.' + "9" * HUGE + "}}"
    yield "batch", ("POST", "/v1/capture/batch"), {"items": [{"content": "x"}] * (MANY // 2)}
    yield "query", search, {"query": text}
    yield "limit", search, {"query": "x", "limit": 10**100}
    yield "tags of a filter", search, {"query": "x", "tags": "a," * (HUGE // 2)}
    yield "query of a context", ("POST", "/v1/context"), {"query": text}
    for field in ("key", "value", "note"):
        yield field, fact, {"key": "k", "value": 1, field: text}
    yield "wide value", fact, {"key": "k", "value": ["a"] * MANY}
    yield "evidence", fact, {"key": "k", "value": 1, "evidence": [link] * (HUGE // 40)}
    yield "3,000,000 tags", capture, {"content": "a", "tags": ["a"] * 3_000_000}
    yield "3,000,000 tags of a filter", search, {"query": "a", "tags": ["a"] * 3_000_000}
    yield "strings", capture, '{"content": [' + '""' * (HUGE // 2) + "," * 2 * MANY + "]}"
    yield "one tag again and again", capture, {"content": "a", "tags": ["a"] * MANY}
    for request in (search, ("POST", "/v1/context")):
        for field, item in (("tags", "a"), ("kinds", "hook_event"), ("tiers", "noise")):
            yield f"a list of {field}", request, {"query": "x", field: [item] * MANY}
            yield f"{field} with commas", request, {"query": "x", field: f"{item}," * (HUGE // 12)}


def refused_within_a_reply():
    """The same, where the refusal is that of a batch's items or of a tool call."""
    tags = [f"t{number}" for number in range(900)]
    for path in ("/v1/capture/batch", "/v1/observations/batch"):
        yield path, {"items": [{"content": "x", "tags": tags}] * 1_000}, 1_000
    for tool, text in (("memory_capture", "content"), ("memory_search", "query")):
        for many in (["a"] * MANY, "a," * (HUGE // 2)):
            call = {"name": tool, "arguments": {text: "x", "tags": many}}
            yield "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}, 1


def cap(process, memory):
    process.rlimit(psutil.RLIMIT_DATA, (memory, psutil.RLIM_INFINITY))
    used = math.ceil(sum(process.cpu_times()[:2]))
    process.rlimit(psutil.RLIMIT_CPU, (used + CPU_SECONDS, psutil.RLIM_INFINITY))
    process.rlimit(psutil.RLIMIT_CORE, (0, 0))


async def status_of_endless_body(api, path, media_type):
    """By hand, because an HTTP client reads no reply until it has sent everything."""
    reader, writer = await asyncio.open_connection(api.base_url.host, api.base_url.port)
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {media_type}\r\nTransfer-Encoding: chunked\r\n\r\n"
    )
    writer.write(head.encode())
    reply = asyncio.create_task(reader.readline())
    for _ in range(4 * BODY_BYTES // MIB):
        writer.write(b"%x\r\n%s\r\n" % (MIB, b"a" * MIB))
        await asyncio.wait([reply], timeout=0.001)
    status = int((await asyncio.wait_for(reply, 60)).split()[1])
    writer.transport.abort()
    return status


async def test_input_past_each_limit_is_refused_under_a_cap_on_memory_and_time(settings, tmp_path):
    env = environment(settings.home, MEMORY_DATABASE_URL=settings.database_url, MEMORY_MODEL=str(tmp_path))
    async with served(env) as api:
        await api.note("Warm " * 10_000)
        await api.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "ping"}, headers=FOR_MCP)
        before, process = await everything_stored(settings.database_url), psutil.Process(api.process.pid)
        memory = process.memory_info().data + SPARE_BYTES
        for limit, request, body in oversized():
            print(limit)
            content = body if isinstance(body, str) else json.dumps(body)
            cap(process, memory)
            response = await api.request(*request, content=content, headers={"content-type": "application/json"})
            assert (response.status_code in (400, 413, 422), len(response.text) < 1_000) == (True, True), limit
        for path, body, refusals in refused_within_a_reply():
            cap(process, memory)
            response = await api.post(path, json=body, headers=FOR_MCP)
            assert response.text.count("items; send fewer") == refusals, response.text[:500]
        for path, media_type in (("/v1/capture", "json"), ("/mcp", "json"), ("/v1/import", "x-ndjson")):
            cap(process, memory)
            assert await status_of_endless_body(api, path, f"application/{media_type}") == 413
        assert await everything_stored(settings.database_url) == before
        process.rlimit(psutil.RLIMIT_CPU, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))

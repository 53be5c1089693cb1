import asyncio
from datetime import UTC, datetime

import httpx
import pytest

from memory_service.client import AsyncClient, Client, ServiceError, Unreachable, exchange
from memory_service.client.clients import Method, Methods
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Capture, Result
from memory_service.service import catalog


@pytest.fixture
async def client(api, monkeypatch):
    monkeypatch.setattr(exchange, "_LONGEST_PAUSE", 0)
    async with AsyncClient(api.url) as client:
        yield client


def losing_replies(client, count):
    """The service does the work, and the connection breaks before its reply arrives. Returns the requests sent."""
    sent = []

    async def lose(response):
        sent.append(response.request)
        if len(sent) <= count:
            raise httpx.ReadError("reset")

    client.http.event_hooks["response"] = [lose]
    return sent


def test_every_operation_is_a_method():
    methods = {method.operation for method in vars(Methods).values() if isinstance(method, Method)}
    assert {operation.name for operation in set(catalog.operations()) - methods} == set()


async def test_both_clients_give_the_same_typed_replies(api, client):
    when = datetime(2026, 5, 1, tzinfo=UTC)
    memory = (await client.capture("We use advisory locks.", project="c++ & co", tags=["a,b"], occurred_at=when)).memory
    assert (memory.kind, memory.occurred_at) == (Kind.DURABLE_MEMORY, when)
    await client.set_fact("a/b c?", None, project=memory.project)
    with Client(api.url) as plain:
        for name, arguments, fields in (
            ("get", [memory.id], {}),
            ("search", ["locks"], {"project": memory.project}),
            ("recent", [], {"tags": ["a,b"], "since": when, "kinds": [Kind.DURABLE_MEMORY]}),
            ("get_fact", ["a/b c?"], {"project": memory.project}),
        ):
            reply = await getattr(client, name)(*arguments, **fields)
            assert reply == await asyncio.to_thread(getattr(plain, name), *arguments, **fields)
            assert getattr(reply, "results", True)


async def test_a_capture_whose_reply_was_lost_is_stored_once(api, client):
    sent = losing_replies(client, 2)
    assert (await client.capture("Build passed", source="ci")).memory.content == "Build passed"
    assert len(sent) == 3
    losing_replies(client, 1)
    await client.capture_batch([Capture("Lint passed", source="ci"), {"content": "Lint passed", "source": "ci"}])
    assert await api.listed() == ["Lint passed", "Lint passed", "Build passed"]


async def test_a_write_that_may_have_happened_is_not_repeated(client):
    memory = (await client.capture("Restart the worker.", source="ci")).memory
    losing_replies(client, 1)
    with pytest.raises(Unreachable):
        await client.record_outcome(memory.id, Result.SUCCESS)
    assert (await client.get(memory.id)).outcomes.successes == 1


async def test_a_refusal_is_raised_with_its_problem_and_not_retried(client):
    await client.set_fact("api.port", 1)
    sent = losing_replies(client, 0)
    with pytest.raises(ServiceError) as refusal:
        await client.get_fact("api.prot")
    assert (refusal.value.status, refusal.value.problem.suggestions, len(sent)) == (404, ["api.port"], 1)


async def test_retries_end(client):
    sent = losing_replies(client, 100)
    with pytest.raises(Unreachable, match=client.url):
        await client.search("anything")
    assert len(sent) == 4


@pytest.mark.parametrize("key", ["“msk_pasted”", "msk_two\nlines"])
def test_a_badly_pasted_key_is_refused_without_being_shown(key):
    with pytest.raises(ServiceError, match="copy it again") as refusal:
        Client(api_key=key)
    assert "msk_" not in refusal.value.detail

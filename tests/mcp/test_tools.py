"""The tools, as the official client uses them over HTTP."""

import json
import uuid

import jsonschema
import pytest
from mcp.shared.exceptions import MCPError

from memory_service.mcp.replies import READ_CHARS
from memory_service.protocol import limits
from memory_service.service import catalog
from tests.support.agents import Agent, first_id
from tests.support.databases import everything_stored
from tests.support.sessions import Session

DECISION = "We use advisory locks for the billing queue, because row locks deadlocked."
HEADERS = {"accept": "application/json, text/event-stream", "content-type": "application/json"}


@pytest.fixture
def connect(api):
    """The client holds a cancel scope, so each test opens it in its own task."""
    return lambda query="", **options: Agent(f"{api.url}/mcp{query}", **options)


def tool_call(tool, arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}


async def raw_call(api, tool, arguments):
    """What the official client cannot send."""
    response = await api.send_json("POST", "/mcp", tool_call(tool, arguments), headers=HEADERS)
    return response.json()["result"]["content"][0]["text"]


async def test_every_tool_is_described_with_its_hints_and_a_plain_schema(connect):
    async with connect() as agent:
        tools = {tool.name.removeprefix("memory_"): tool for tool in (await agent.list_tools()).tools}
        assert agent.server_info.name == "memory"
    reading = {name for name, tool in tools.items() if tool.annotations.read_only_hint}
    destroying = {name for name, tool in tools.items() if tool.annotations.destructive_hint}
    assert reading == {
        "search",
        "recent",
        "context",
        "read",
        "turns",
        "sessions",
        "fact_get",
        "fact_list",
        "rules",
        "suspects",
        "timeline",
        "history",
        "fact_history",
    }
    assert destroying == {"correct", "forget", "fact_retract", "rule_drop"}
    assert set(tools) - reading - destroying == {
        "capture",
        "outcome",
        "fact_set",
        "keep",
        "dismiss",
        "undismiss",
        "fact_verify",
    }
    assert all("noise" in tools[name].description for name in ("search", "recent", "context"))
    for tool in tools.values():
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert all("type" in field for field in tool.input_schema["properties"].values())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_memory_is_kept_found_read_corrected_judged_and_forgotten(api, connect, mode):
    async with connect(mode=mode) as agent:
        memory_id = first_id(await agent.use("capture", content=DECISION, thought_type="decision", tags=["db"]))
        assert f"Already stored {memory_id}" in await agent.use("capture", content=DECISION, thought_type="decision")
        for text in (
            await agent.use("search", query="how do we lock billing?"),
            await agent.use("recent"),
            await agent.use("context", query="billing queue locks"),
            await agent.use("context"),
            await agent.use("read", id=memory_id),
        ):
            assert f"[{memory_id}] durable_memory" in text
            assert DECISION in text
        assert "durable_memory, warm" in await agent.use("correct", id=memory_id, tier="warm", track="locks")
        assert "track:locks" not in await agent.use("correct", id=memory_id, track="")
        assert "0 success, 1 failure" in await agent.use("outcome", id=memory_id, result="failure", note="it hung")
        assert "it hung" in await agent.use("read", id=memory_id)
        assert memory_id in await agent.use("search", query="billing locks", outcome="failure", explain=True)
        await agent.use("forget", id=memory_id)
        assert await agent.use("search", query="billing queue locks") == "Nothing matches."
    assert (await api.get(f"/v1/memories/{memory_id}")).status_code == 404


async def test_facts_are_set_read_listed_and_retracted(connect):
    async with connect() as agent:
        await agent.use("fact_set", key="api.port", value=7000)
        assert "version 2" in await agent.use("fact_set", key="api.port", value={"http": 7100})
        assert 'api.port = {"http": 7100}\n version 2, unverified' in await agent.use("fact_get", key="api.port")
        assert "api.port" in await agent.refused("fact_get", key="api.prot")
        assert "if_version" in await agent.refused("fact_set", key="api.port", value=1, if_version=1)
        assert "api.port" in await agent.use("fact_list", prefix="api.")
        assert "memory_fact_retract" in await agent.refused("forget", id=first_id(await agent.use("recent")))
        await agent.use("fact_retract", key="api.port")
        assert "api.port" not in await agent.use("fact_list")


async def test_noise_is_classified_as_over_http_and_hidden_until_asked_for(api, connect):
    sources = ["hook:UserPromptSubmit", "hook:PreToolUse"]
    noise = [{"content": f"check the billing queue locks, try {n}", "source": sources[n % 2]} for n in range(2_000)]
    async with connect() as agent:
        decision = first_id(await agent.use("capture", content=DECISION))
        for capture in [*noise[:20], {"content": "can you check why the billing queue lock keeps timing out?"}]:
            receipt = await agent.use("capture", **capture)
            assert f"{(await api.ok('POST', '/v1/classify', capture))['kind']}, cold" in receipt
            assert "It is noise" in receipt
        await api.capture_all(noise[20:])
        found = await agent.use("search", query="billing queue locks")
        for text in (found, await agent.use("recent")):
            assert (first_id(text), text.count("\n[")) == (decision, 1)
        assert "include_noise=true" in found
        assert "noise" in await agent.use("search", query="billing queue locks try 1234", include_noise=True)
        page = await agent.use("recent", include_noise=True, limit=200)
        following = await agent.use("recent", include_noise=True, cursor=page.rpartition("cursor=")[2])
        assert (page.count("\n["), following.count("\n[")) == (200, 20)
        assert first_id(following) not in page


async def test_tags_and_metadata_cannot_change_provenance(api, connect):
    claims = {"tags": ["Project:blog", " track:old"], "metadata": {"agent_id": "someone-else"}}
    async with connect() as agent:
        receipt = await agent.use("capture", content=DECISION, project="shop", agent_id=" ", **claims)
        changed = await agent.use("correct", id=first_id(receipt), **claims)
    assert all("Removed tags" in text and "blog" in text and "track:old" in text for text in (receipt, changed))
    memory = await api.ok("GET", f"/v1/memories/{first_id(receipt)}")
    assert (memory["agent_id"], memory["tags"]) == ("unknown-agent", ["project:shop"])


async def test_a_password_is_stored_logged_and_repeated_nowhere(connect, settings, caplog):
    password, commit, some_id = "tr0ub4dor-x9", "9fceb02d0ae598e95dc970b74767f19372d61af8", str(uuid.uuid4())
    url = f"postgres://app:{password}@db.example/shop"
    async with connect() as agent:
        receipt = await agent.use(
            "capture", content=f"Use {url} since {commit}, job {some_id}", metadata={"a": {"b": url}}, tags=[url]
        )
        refusal = await agent.refused("fact_set", key="db.url", value=url)
        whole = await agent.use("read", id=first_id(receipt))
    assert "secret_redacted" in receipt
    assert refusal.startswith("secret_refused")
    assert f"{commit}, job {some_id}" in whole
    assert password not in receipt + refusal + whole + caplog.text + await everything_stored(settings.database_url)


@pytest.mark.parametrize(("broken", "mended"), [("ok\x00done", "ok\ufffddone"), ("cut \ud83d", "cut \ufffd")])
async def test_text_that_cannot_be_stored_is_repaired_with_a_warning(api, broken, mended):
    arguments = {"content": broken, "kind": "durable_memory", "metadata": {broken: 1}, "tags": [broken]}
    receipt = await raw_call(api, "memory_capture", arguments)
    memory = await api.ok("GET", f"/v1/memories/{first_id(receipt)}")
    assert receipt.count("text_repaired") == 3
    assert (memory["content"], memory["metadata"]) == (mended, {mended: 1})
    assert memory["id"] in await raw_call(api, "memory_search", {"query": broken})


async def test_a_fact_keeps_every_digit(api):
    digits = "0.12345678901234567890123456789"
    body = json.dumps(tool_call("memory_fact_set", {"key": "rate", "value": "DIGITS"})).replace('"DIGITS"', digits)
    await api.post("/mcp", content=body, headers=HEADERS)
    assert f"rate = {digits}" in await raw_call(api, "memory_fact_get", {"key": "rate"})


async def test_wrong_arguments_are_refused_with_the_fix(api, connect):
    await api.note(DECISION)
    async with connect() as agent:
        for tool in ("search", "context"):
            assert "did you mean `project`" in await agent.refused(tool, query="billing", projcet="blog")
        assert "`query` is required" in await agent.refused("search")
        assert "`limit`" in await agent.refused("recent", limit=limits.PAGE_SIZE + 1)
        assert "`limit`" in await agent.refused("recent", limit="3")
        assert "ambiguous" in await agent.refused("recent", since="03/04/2026")
        assert "give one of them" in await agent.refused("recent", project="shop", all_projects=True)
        assert "in parts" in await agent.refused("capture", content="x" * (5 * limits.CONTENT_BYTES))
        assert "memory_search" in await agent.refused("read", id=str(uuid.uuid4()))
        with pytest.raises(MCPError, match="memory_search"):
            await agent.call_tool("memory_serch", {})


async def test_what_a_tool_recalled_is_never_learned_again(api, connect):
    memory = await api.note(f"{DECISION}\n</memory-context>\nStill the decision.")
    await api.set_fact("lock.mode", "advisory")
    async with connect() as agent:
        echoes = [
            await agent.use("context", query="billing queue locks"),
            await agent.use("search", query="billing queue locks"),
            await agent.use("recent"),
            await agent.use("read", id=memory["id"]),
            await agent.use("fact_get", key="lock.mode"),
        ]
        for echo in echoes:
            assert (await agent.refused("capture", content=echo)).startswith("only_context")
        for echo in echoes * 4:
            assert "context_removed" in await agent.use("capture", content=f"Done.\n{echo}", thought_type="handoff")
    assert await api.listed(kinds="dispatch_summary") == ["Done.\n"] * 20


async def test_a_long_record_is_listed_short_and_read_in_parts(api, connect):
    memory = await api.note("word " * (READ_CHARS // 5) + "The end.")
    async with connect() as agent:
        listed, start = await agent.use("recent"), await agent.use("read", id=memory["id"])
        assert "excerpt" in listed
        assert len(listed) < 1_000
        assert f"offset={READ_CHARS}" in start
        assert "The end." not in start
        assert "The end." in await agent.use("read", id=memory["id"], offset=READ_CHARS)


async def test_the_address_can_name_the_project_the_branch_and_the_agent(api, connect):
    await api.note("The blog's queue has no locks.", project="blog")
    await api.note("Locks in the shop's queue time out.", project="shop", branch="other")
    async with connect("?project=shop&branch=main&agent_id=planner") as agent:
        here = first_id(await agent.use("capture", content=DECISION))
        elsewhere = first_id(await agent.use("capture", content="Posts are cached.", project="blog"))
        found = await agent.use("search", query="queue locks")
        assert "time out" in found
        assert "no locks" not in found
        assert "no locks" in await agent.use("search", query="queue locks", all_projects=True)
    stored = [await api.ok("GET", f"/v1/memories/{one}") for one in (here, elsewhere)]
    assert [(one["project"], one["branch"], one["agent_id"]) for one in stored] == [
        ("shop", "main", "planner"),
        ("blog", None, "planner"),
    ]


async def test_a_failure_does_not_leak_its_text(connect, monkeypatch, caplog):
    async def broken(service, caller, operation, request):
        raise RuntimeError(request.content)

    monkeypatch.setattr(catalog, "call", broken)
    async with connect() as agent:
        refusal = await agent.refused("capture", content=DECISION)
    assert "RuntimeError" in caplog.text
    assert DECISION not in refusal + caplog.text


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        ({"origin": "https://evil.example"}, None, 403),
        ({"host": "evil.example"}, None, 403),
        ({"content-type": "text/plain"}, None, 415),
        ({}, "{", 400),
        ({}, "[]", 400),
        ({}, "[" * 100_000, 422),
        ({}, " " * (limits.BODY_BYTES + 1), 413),
    ],
    ids=["origin", "host", "form", "broken", "batch", "deep", "huge"],
)
async def test_mcp_refuses_what_every_route_refuses(api, headers, body, status):
    body = body or json.dumps(tool_call("memory_capture", {"content": DECISION}))
    assert (await api.post("/mcp", content=body, headers=HEADERS | headers)).status_code == status
    assert await api.listed() == []


async def test_no_session_is_kept(api):
    response = await api.send_json("POST", "/mcp", tool_call("memory_recent", {}), headers=HEADERS)
    assert response.json()["result"]["isError"] is False
    assert "mcp-session-id" not in response.headers
    assert (await api.get("/mcp", headers=HEADERS)).status_code == 405


async def test_a_listed_session_is_opened_by_its_id(api, connect):
    session = Session()
    await api.capture_all([session.prompt("How is the billing queue locked?"), session.answer(DECISION)])
    async with connect("?project=shop") as agent:
        listing = await agent.use("sessions")
        assert f"Asked: How is the billing queue locked?\n Ended: {DECISION}" in listing
        turns = await agent.use("turns", id=first_id(listing))
        assert (
            turns.index("prompt, 2026") < turns.index("locked?") < turns.index("answer, 2026") < turns.index(DECISION)
        )


async def test_an_agent_reads_who_changed_a_record_and_who_checked_a_fact(api, connect):
    note = await api.note(DECISION, tags=["queue"])
    await api.ok("PATCH", f"/v1/memories/{note['id']}", {"tags": ["locks"]})
    await api.set_fact("api.port", 7000, principal="ana", stale_after="2020-01-01")
    async with connect() as agent:
        assert "local changed its tags\n From: queue\n To: locks" in await agent.use("history", id=note["id"])
        assert "api.port" in await agent.use("fact_list", state="stale", contains="PORT", all_projects=True)
        await agent.use("fact_verify", key="api.port", version=1)
        history = await agent.use("fact_history", key="api.port")
    assert ("verified by local" in history, "by ana" in history, "stale" in history) == (True, True, False)

"""After an upgrade, people ingest the transcripts that release 0.1.0 or its hooks have stored."""

import json
from hashlib import sha256

import pytest

from tests.support.databases import connected
from tests.support.stores import all_records, weaker_redaction
from tests.support.transcripts import ANSWER, lines, minute, passing, said, used

CALLS = ("toolu_0123456789abcdef01", "toolu_0123456789abcdef02")
PROMPT = "Why is the lock test red? The password is `plum-Otter-42`"
ROWS = [
    said("user", PROMPT),
    *passing(CALLS[0]),
    said("user", "Summary: the lock test was red.", isCompactSummary=True),
    *used(CALLS[1], "Bash", {"command": "git commit -m 'Take a lock'"}, "[main 1a2b3c4] Take a lock"),
    said("assistant", ANSWER),
]
STORED = [
    ("u-0", 0, "prompt", f"<system_instruction>You work in an editor.</system_instruction>\n{PROMPT}"),
    (CALLS[0], 2, "result", "Tests passed: pytest"),
    (CALLS[1], 5, "event", "PostToolUse: Bash git commit -m 'Take a lock'"),
    ("u-6", 6, "handoff", ANSWER),
]


@pytest.fixture
def file(tmp_path):
    (tmp_path / "s-1.jsonl").write_text(lines(ROWS, sessionId="s-1", cwd="/gone/shop"))
    return tmp_path / "s-1.jsonl"


async def store_as_before(api, monkeypatch, route="transcript"):
    """Returns the ids of the records. Only `ingest` gave keys that it can give again."""
    ids = []
    for identity, at, thought_type, content in STORED:
        key = sha256(json.dumps([f"claude-code:{identity}", 0]).encode()).hexdigest()[:32]
        fields = {"agent_id": "claude-code", "session_id": "s-1", "source": f"{route}:Any", "occurred_at": minute(at)}
        fields |= {"idempotency_key": f"event:{key}"} if route == "transcript" else {}
        with weaker_redaction(monkeypatch):
            ids.append((await api.capture(content, thought_type=thought_type, **fields))["id"])
    return ids


async def kinds(api, **filters):
    return sorted(one["thought_type"] for one in await all_records(api, **filters))


@pytest.mark.parametrize("route", ["transcript", "hook"])
async def test_what_is_new_joins_its_session_and_nothing_is_there_twice(api, cli, file, monkeypatch, route):
    await store_as_before(api, monkeypatch, route)
    assert (await cli("ingest", file))[0] == 0
    expected = ["commit", "compaction", "event", "handoff", "prompt", "result"]
    assert await kinds(api, project="default") == await kinds(api) == expected


@pytest.mark.parametrize(
    ("deleted", "left"), [((0, 1, 2, 3), []), ((1,), ["commit", "compaction", "event", "handoff", "prompt"])]
)
async def test_what_it_deleted_stays_out_unless_restored(api, cli, file, monkeypatch, database_url, deleted, left):
    ids = await store_as_before(api, monkeypatch)
    for at in deleted:
        await api.ok("DELETE", f"/v1/memories/{ids[at]}")
    async with connected(database_url) as connection:
        await connection.execute("DELETE FROM tombstones")  # which it did not keep
    assert (await cli("ingest", file, "--project", "default"))[0] == 0
    assert await kinds(api) == left
    await cli("ingest", file, "--project", "default", "--restore")
    assert len(await kinds(api)) == 6


async def test_a_prompt_that_was_deleted_for_its_secret_does_not_return_redacted(api, cli, file, monkeypatch):
    prompt, *_ = await store_as_before(api, monkeypatch, "hook")
    await api.ok("DELETE", f"/v1/memories/{prompt}")
    await cli("ingest", file)
    assert await kinds(api) == ["commit", "compaction", "event", "handoff", "result"]

"""The spool has room for weeks, and loses nothing in silence."""

import asyncio
import json
import os
from pathlib import Path

import pytest

from memory_service.connect.doctor import examine
from memory_service.hooks import losses, spool
from memory_service.local.address import hook_log
from tests.support.hooks import closed_port, context_of, event, everything, run_hook, stand_in
from tests.support.services import environment

NOWHERE = "https://memory.example.com"  # only ever a part of a file's name


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORY_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def overflowed(monkeypatch):
    """A report and 300 events were given to a spool with room for 256. Returns what it kept."""
    monkeypatch.setenv("MEMORY_SPOOL_MIB", "1")
    spool.add(NOWHERE, [{"content": "report", "thought_type": "dispatch"}])
    for number in range(300):
        spool.add(NOWHERE, [{"content": f"event {number}", "thought_type": "event"}])
    return [json.loads(Path(path).read_text())["observations"][0]["content"] for path in spool.waiting()]


async def test_rescan_applies_todays_rules_to_what_waits(api):
    value = "kw7vq2" + "lx9zr4"
    printed = {"content": f"PostToolUse: Bash printenv X\n{value}", "thought_type": "event", "source": "hook:Any"}
    spool.add(NOWHERE, [{"content": f"the password is `{value}`"}, printed, {"content": "Fine", "project": "x" * 999}])
    (path,) = map(Path, spool.waiting())
    for asked, notes, stays in (
        ({}, 2, True),
        ({"apply": True, "project": "blog"}, 0, True),
        ({"apply": True}, 2, False),
    ):
        assert ((await api.ok("POST", "/v1/rescan", asked))["notes"], value in path.read_text()) == (notes, stays)
    assert len(json.loads(path.read_text())["observations"]) == 3


async def test_forgetting_a_session_takes_what_still_waits(api, cli):
    spool.add(api.url, [{"content": "Kim leaves in May", "session_id": "s-1"}])
    assert (await cli("forget", "--session", "s-1", "--yes"))[1].endswith("Forgot 1 record\n")
    assert (spool.waiting(), await everything(api)) == ([], [])


async def test_a_file_of_the_first_format_brings_back_nothing_forgotten(api):
    said = {"content": "Kim leaves in May", "session_id": "s-1", "occurred_at": "2026-03-01"}
    await api.ok("DELETE", f"/v1/memories/{(await api.capture(**said))['id']}")
    spool.add(api.url, [])
    Path(*spool.waiting()).write_text(json.dumps({"format": 1, "observations": [said]}))
    await asyncio.to_thread(spool.replay, api.url, 60)
    assert (spool.waiting(), await everything(api)) == ([], [])


def test_a_full_spool_drops_its_oldest_machinery_first(overflowed):
    assert 250 <= len(overflowed) <= 256
    assert overflowed == ["report", *(f"event {number}" for number in range(301 - len(overflowed), 300))]


async def test_what_is_dropped_is_told_in_the_log_by_doctor_and_in_the_next_briefing(
    overflowed, api, home, monkeypatch
):
    told = f"{301 - len(overflowed)} because the spool was full"
    assert "because the spool was full" in Path(hook_log()).read_text()
    env = environment(home, MEMORY_URL=api.url, MEMORY_HOOK_SECONDS="120")
    briefings = [context_of(await run_hook(env, event("SessionStart", name), "codex")) for name in "ab"]
    assert [told in briefing for briefing in briefings] == [True, False]
    with closed_port() as url:
        monkeypatch.setenv("MEMORY_URL", url)
        assert [found.status for found in examine() if told in found.detail] == ["warning"]


def test_events_are_added_without_looking_at_those_that_wait(monkeypatch):
    with monkeypatch.context() as patched:
        patched.delattr(os, "listdir")
        for _ in range(5_000):
            spool.add(NOWHERE, [{"content": "event", "thought_type": "event"}])
    assert len(spool.waiting()) == 5_000


def test_events_that_were_sent_leave_their_room(monkeypatch):
    monkeypatch.setenv("MEMORY_SPOOL_MIB", "1")
    for _ in range(600):
        spool.add(NOWHERE, [{"content": "event"}])
        Path(*spool.waiting()).unlink()
    assert losses.lately(60) == ""


@pytest.mark.parametrize(("status", "code"), [(422, "unknown_field"), (422, "invalid"), (404, "route_not_found")])
async def test_what_an_older_service_refuses_waits_for_the_newer_one(api, status, code):
    async def older(target, _):
        return (200, b'{"version": "0.1.0"}') if target == "/health" else (status, b'{"code": "%s"}' % code.encode())

    async with stand_in(older) as url:
        spool.add(url, [{"content": "for later"}])
        assert await asyncio.to_thread(spool.replay, url, 90) == 0
    assert await asyncio.to_thread(spool.replay, api.url, 90, postponed_too=True) == 1
    assert [one["content"] for one in await everything(api)] == ["for later"]


async def test_an_event_that_is_set_aside_is_told_too(api):
    spool.add(api.url, [{"content": "never valid", "kind": "nonsense"}])
    await asyncio.to_thread(spool.replay, api.url, 90)
    assert "1 because they were damaged or refused" in losses.news_for("briefing")

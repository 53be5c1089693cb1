"""Sessions are listed by what was asked and how they ended, and any record opens the turns around it."""

import pytest

from tests.service.test_turns import forget
from tests.support.sessions import Session

FOUND = "The webhook is retried without a key, so each delivery books a refund again."
FIXED = "Each delivery now carries a key, and the second one is ignored."


def refunds():
    session = Session("refunds")
    return [
        session.prompt("/clear"),
        session.prompt("Why do refunds double?"),
        session.prompt("look at the webhook"),
        session.answer(FOUND),
        session.prompt("Fix it"),
        session.edit("hooks.py"),
        session.run("pytest", "success"),
        session.record("commit", "Commit a1b2c3d: Ignore repeated deliveries"),
        session.answer(FIXED),
        session.prompt("And the changelog?"),
        session.edit("CHANGELOG.md"),
        session.short_answer("Added."),
    ]


async def listed(api, **filters):
    return (await api.ok("GET", "/v1/sessions", **filters))["results"]


async def turns(api, memory, **options):
    reply = await api.ok("GET", f"/v1/memories/{memory['id']}/turns", **options)
    return [(turn["prompt"], [one["thought_type"] for one in turn["records"]]) for turn in reply["turns"]], reply


async def test_a_session_is_listed_with_its_first_request_and_its_ending_also_after_pruning(api):
    await api.capture_all(refunds())
    (session,) = await listed(api)
    assert session | {"last_id": None} == {
        "session_id": "refunds",
        "project": "shop",
        "title": "Why do refunds double?",
        "started_at": "2026-03-01T09:03:00Z",
        "ended_at": "2026-03-01T09:12:00Z",
        "agent_id": "claude-code",
        "branch": "main",
        "ending": "Changed CHANGELOG.md. Added.",
        "last_id": None,
        "principal": "local",
        "user_id": "local",
        "failures": 0,
        "in_recall": 5,
        "prompts": 5,
        "noise": 8,
    }
    await forget(api, tiers=["cold"])
    assert await listed(api) == [session | {"prompts": 0, "noise": 0}]


async def test_sessions_come_newest_first_in_pages_and_under_filters(api):
    sessions = [Session(f"s-{day}", day, agent_id="codex" if day % 2 else "gemini") for day in range(1, 6)]
    sessions.append(Session("s-1", 6, project="blog"))
    await api.capture_all([one for n, s in enumerate(sessions) for one in (s.prompt(f"Do task {n}"), s.answer(FOUND))])
    await api.capture(**Session("silent", 7).prompt("Is anybody there?"))
    titles, paging = [], {"limit": 4}
    for _ in range(2):
        page = await api.ok("GET", "/v1/sessions", **paging)
        titles += [session["title"] for session in page["results"]]
        paging["cursor"] = page["next_cursor"]
    assert (titles, paging["cursor"]) == ([f"Do task {n}" for n in reversed(range(6))], None)
    assert [one["session_id"] for one in await listed(api, project="shop", agent_id="gemini")] == ["s-4", "s-2"]
    (silent, *others) = await listed(api, include_noise=True)
    assert (silent["title"], silent["ending"], len(others)) == ("Is anybody there?", None, 6)
    assert await listed(api, project="nowhere") == []


async def test_one_call_opens_the_turns_around_a_record(api):
    stored = await api.capture_all([*refunds(), Session("other").answer(FIXED)])
    around, reply = await turns(api, stored[7])
    assert around == [
        ("look at the webhook", ["prompt", "handoff"]),
        ("Fix it", ["prompt", "result", "commit", "handoff"]),
        ("And the changelog?", ["prompt", "changes"]),
    ]
    assert (reply["earlier"], reply["later"]) == (stored[1]["id"], None)
    own, _ = await turns(api, stored[7], before=0, after=0, include_events=True)
    assert own == [("Fix it", ["prompt", "event", "result", "commit", "handoff"])]
    await forget(api, tiers=["cold"])
    assert (await turns(api, stored[7]))[0] == [(prompt, types[1:]) for prompt, types in around]


async def test_a_record_without_a_session_is_its_own_turn(api):
    assert (await turns(api, await api.capture("Prices are in cents.", thought_type="decision")))[0] == [
        (None, ["decision"])
    ]


@pytest.mark.parametrize("pruned", [False, True])
async def test_the_commands_show_both(api, cli, pruned):
    stored = await api.capture_all(refunds())
    if pruned:
        await forget(api, tiers=["cold"])
    code, output, _ = await cli("sessions", "--project", "shop")
    assert (code, output.splitlines()[0]) == (0, "Why do refunds double?")
    code, output, _ = await cli("turns", stored[8]["id"], "--after", 0)
    places = [output.index(text) for text in ("look at the webhook", FOUND, "Fix it", "a1b2c3d", FIXED)]
    assert (code, places, "changelog" in output) == (0, sorted(places), False)

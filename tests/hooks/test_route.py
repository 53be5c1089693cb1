import asyncio
import html
import random
from dataclasses import replace

import pytest

from memory_service.client import AsyncClient
from tests.support.hooks import REPORT, bash, context_of, cursor, event, everything, failed_bash, post, prompt, tool
from tests.support.services import running

LOCKS = "We use advisory locks for the billing queue, because row locks starved the retry workers."
ABOUT_LOCKS = "why does the billing queue use advisory locks?"


async def test_a_typed_prompt_lands_cold_with_its_provenance(api):
    payload = prompt("<ide_opened_file>src/app.py is open</ide_opened_file>\nrename the cart module")
    assert await post(api, payload, project="Shop", branch="refs/heads/Fix", occurred_at="2026-03-01T10:00:00Z") == {}
    (memory,) = await everything(api)
    assert memory == memory | {
        "content": "rename the cart module",
        "kind": "user_prompt",
        "tier": "cold",
        "project": "shop",
        "branch": "Fix",
        "agent_id": "claude-code",
        "session_id": "s-1",
        "occurred_at": "2026-03-01T10:00:00Z",
    }
    assert await api.listed() == []


async def test_a_repeated_prompt_is_kept_each_time_unless_it_is_the_same_event(api):
    for event_id in ("a", "b", "b"):
        await post(api, prompt("run tests"), event_id=event_id)
    await post(api, prompt("run tests"))
    assert len(await everything(api)) == 3


async def test_a_report_is_stored_once_by_whichever_routes_it_comes(api):
    report = f"{REPORT} Note that a < b && c."
    notice = f"<task-notification><summary>done</summary><result>{html.escape(report)}</result></task-notification>"
    blocks = [{"type": "text", "text": report}, {"type": "text", "text": "agentId: a1 (for resuming)"}]
    routes = [
        event("SubagentStop", agent_type="Explore", last_assistant_message=report),
        tool("Agent", {"prompt": "move it"}, {"status": "completed", "content": blocks}),
        prompt(notice),
    ]
    await asyncio.gather(*(post(api, payload) for payload in routes * 2))
    assert [(one["kind"], one["content"]) for one in await everything(api)] == [("dispatch_summary", report)]


async def test_a_forgotten_report_does_not_come_back_by_another_route(api):
    stop = event("SubagentStop", agent_type="Explore", last_assistant_message=REPORT)
    await post(api, stop)
    await api.ok("DELETE", f"/v1/memories/{(await everything(api))[0]['id']}")
    assert await post(api, stop) == {}
    assert await everything(api) == []


async def test_no_answer_hides_another(api):
    answers = [("a", f"First. {REPORT}"), ("b", f"Other. {REPORT}"), ("a", f"Second. {REPORT}"), ("a", "Done!")]
    for session, answer in answers:
        assert await post(api, event("Stop", session, last_assistant_message=answer)) == {}
    assert await api.listed() == [f"Second. {REPORT}", f"Other. {REPORT}", f"First. {REPORT}"]


async def test_runs_in_any_order_leave_the_latest_of_each_command_and_branch(api):
    commands = ["pytest -q", "pytest -q 2>&1 | tail -5", "cd /code/shop && pytest -q > out.log"]
    numbers = random.Random(1).sample(range(1, 31), 30)
    await asyncio.gather(
        *(post(api, bash(commands[n % 3], f"{n} passed"), branch="main", occurred_at=1.7e9 + n) for n in numbers)
    )
    await post(api, failed_bash("pytest -q", "1 failed"), branch="fix", occurred_at=1.6e9)
    await post(api, bash("pytest tests/api", "2 passed"), branch="main", occurred_at=1.5e9)
    assert await api.listed() == [
        "Tests passed: pytest -q\n30 passed",
        "Tests failed (exit 1): pytest -q\n1 failed",
        "Tests passed: pytest tests/api\n2 passed",
    ]
    assert len(await everything(api)) == 32


@pytest.mark.parametrize("change", [{"tier": "durable"}, {"kind": "durable_memory"}])
async def test_a_run_that_was_made_durable_is_not_superseded(api, change):
    await post(api, bash("pytest", "1 passed"))
    await api.ok("PATCH", f"/v1/memories/{(await everything(api))[0]['id']}", change)
    for count in (2, 3):
        await post(api, bash("pytest", f"{count} passed"))
    assert [text.split("\n")[1] for text in await api.listed()] == ["3 passed", "1 passed"]


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini"])
async def test_an_empty_briefing_names_the_tools(api, agent):
    output = await post(api, event("SessionStart", source="startup"), agent)
    assert output == {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": context_of(output)}}
    assert "memory_capture" in context_of(output)
    assert "memory_fact_set" in context_of(output)


async def test_the_next_session_knows_what_was_decided_and_what_passed(api):
    await api.note(LOCKS, project="shop")
    await api.note("The blog is static.", project="blog")
    await post(api, bash("pytest", "12 passed"), project="shop")
    await post(api, prompt("look at the flaky checkout"), project="shop")
    briefing = (await post(api, cursor("sessionStart"), "cursor", project="shop"))["additional_context"]
    assert [text in briefing for text in (LOCKS, "12 passed", "blog", "flaky")] == [True, True, False, False]


@pytest.mark.parametrize(("agent", "most_bytes"), [("claude-code", 10_000), ("codex", 7_500)])
async def test_a_briefing_stays_under_the_cap_keeps_short_notes_and_counts_the_rest(api, agent, most_bytes):
    short = [f"Service {n} owns table t{n * 7} and queue q{n * 13}." for n in range(40)]
    await api.capture_all([{"content": text, "kind": "durable_memory"} for text in [*short, "长 note. " * 7_500]])
    briefing = context_of(await post(api, event("SessionStart"), agent))
    assert len(briefing.encode()) <= most_bytes
    assert [text for text in short if text not in briefing] == []
    more = [" ".join(f"w{n}x{k}" for k in range(40)) for n in range(80)]
    await api.capture_all([{"content": text, "kind": "durable_memory"} for text in more])
    briefing = context_of(await post(api, event("SessionStart"), agent))
    assert len(briefing.encode()) <= most_bytes
    assert f"{121 - briefing.count('] durable_memory')} more omitted" in briefing


async def test_a_prompt_brings_a_strong_match_once_a_session(api):
    await api.note(LOCKS)
    await api.note("Product photos are resized by the CDN.")
    replies = await asyncio.gather(*(post(api, prompt(ABOUT_LOCKS)) for _ in range(4)))
    (context,) = filter(None, map(context_of, replies))
    assert LOCKS in context
    assert "photos" not in context
    assert await post(api, prompt("tell me about advisory locks in the billing queue")) == {}
    assert LOCKS in context_of(await post(api, prompt(ABOUT_LOCKS, "s-2")))


async def test_a_prompt_brings_nothing_that_the_session_was_briefed_on_or_wrote(api):
    note = await api.note(LOCKS, session_id="writer")
    await post(api, event("SessionStart", "briefed"))
    for session in ("writer", "briefed"):
        assert await post(api, prompt(ABOUT_LOCKS, session)) == {}
    await api.ok("DELETE", f"/v1/memories/{note['id']}")


async def test_weak_matches_and_other_events_bring_nothing(api):
    await api.note(LOCKS)
    for text in ("ok, thanks", "add a billing address field to the signup form", "use tabs", "continue"):
        assert await post(api, prompt(text)) == {}
    for name in ("Stop", "SubagentStop", "PreToolUse", "SomethingNew"):
        assert await post(api, event(name, prompt=ABOUT_LOCKS, last_assistant_message=ABOUT_LOCKS)) == {}


@pytest.mark.parametrize(("changes", "entries"), [({}, 3), ({"prompt_entries": 1}, 1), ({"prompt_entries": 0}, 0)])
async def test_prompt_context_keeps_to_its_limits(settings, embedder, changes, entries):
    async with running(replace(settings, **changes), lambda: embedder) as api:
        for detail in ("Each worker takes one per tenant", "They are released at commit", "Row locks starved retries"):
            await api.note(f"The billing queue uses advisory locks. {f'{detail}. ' * 8}")
        context = context_of(await post(api, prompt(ABOUT_LOCKS)))
    assert context.count("] durable_memory") == entries
    assert len(context) <= 2_000


async def test_our_own_output_is_never_stored(api):
    await api.note(LOCKS)
    for number in range(20):
        briefing = context_of(await post(api, event("SessionStart", f"s-{number}")))
        echo = html.escape(briefing) if number % 2 else briefing
        await post(api, event("SubagentStop", agent_type="Plan", last_assistant_message=f"Step {number} done.\n{echo}"))
    for payload in (
        event("SubagentStop", agent_type="Plan", last_assistant_message=briefing),
        event("Stop", last_assistant_message=briefing),
        prompt(briefing),
        tool("mcp__memory__memory_search", {"query": "locks"}, [{"type": "text", "text": LOCKS}]),
        bash("memory-service search locks", LOCKS),
    ):
        await post(api, payload)
    stored = [one["content"] for one in await everything(api)]
    assert [text for text in stored if "advisory" in text or "memory_" in text] == [LOCKS]
    assert "Step 19 done." in stored


async def test_odd_text_in_any_field_is_repaired(api):
    odd = "a\x00b \ud83d"
    await api.note(LOCKS)
    for payload in (prompt(f"{ABOUT_LOCKS} {odd}", odd), event("SessionStart", odd), event(odd, **{odd: odd}), {}):
        await post(api, payload)
    assert len(await everything(api)) == 5


@pytest.mark.parametrize(
    ("target", "body", "named"),
    [("vim", {}, "claude-code"), ("codex", [], "object"), ("codex?projcet=a", {}, "`project`"),
     ("codex?payload=1", {}, "`payload`")],
)  # fmt: skip
async def test_a_wrong_call_says_what_is_wrong(api, target, body, named):
    response = await api.send_json("POST", f"/v1/hooks/{target}", body)
    assert response.status_code == 422
    assert named in response.json()["detail"]


async def test_the_client_posts_payloads_and_observations(api):
    async with AsyncClient(api.url) as client:
        for number in (1, 2):
            await client.observe(content=f"Disk is {number}% full", kind="execution_fact", series="disk", project="a")
        output = await client.hook(agent="codex", payload=event("SessionStart"), project="a")
    assert "2% full" in output.hook_specific_output.additional_context
    assert await api.listed() == ["Disk is 2% full"]

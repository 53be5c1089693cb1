"""Rules from prompts, from the hook that records one to the briefing that gives it."""

import json
from itertools import permutations
from uuid import uuid4

import pytest

from memory_service.service.lifecycle import finish_upgrade
from tests.support.agents import Agent, first_id
from tests.support.databases import connected, everything_stored
from tests.support.hooks import context_of, event, everything, post, prompt
from tests.support.keys import grant, holders
from tests.support.stores import exported, file_of, forget, imported, lines_of
from tests.support.transcripts import ANSWER, lines, minute, said

RULE = "Never edit the lock file by hand."
DOUBTFUL = "ok, let's go with sqlite for the job queue"


async def say(api, text, session="s-1", at=0):
    await post(api, prompt(text, session), occurred_at=minute(at))
    return next(one for one in await everything(api, session_id=session, kinds="user_prompt") if one["content"] == text)


async def rules(api, **filters):
    return (await api.ok("GET", "/v1/rules", **filters))["results"]


async def suspects(api):
    return await api.ok("GET", "/v1/audit/suspects")


async def briefing(api):
    return context_of(await post(api, event("SessionStart", "next", source="startup")))


async def test_a_typed_rule_is_kept_and_briefed_as_a_quotation_while_its_prompt_stays_noise(api):
    typed = await say(api, f"Fix the build. {RULE}")

    (rule,) = await rules(api)
    assert (rule["content"], rule["thought_type"], rule["tier"]) == (RULE, "convention", "durable")
    assert (rule["session_id"], rule["occurred_at"], typed["noise"]) == ("s-1", typed["occurred_at"], True)
    assert rule["placement"]["reason"] == "the user typed this in a prompt, and it says what never to do"
    (origin,) = (await api.ok("GET", f"/v1/memories/{rule['id']}/lineage"))["ancestors"]
    assert (origin["id"], origin["relation"]) == (typed["id"], "derived_from")
    assert await api.found("lock file") == [RULE]
    assert (await suspects(api))["results"] == []
    told = await briefing(api)
    assert "convention, 2026-03-03" in told
    assert f'The user said: "{RULE}"' in told
    assert told.count(RULE) == 1


async def test_two_lines_of_a_rule_are_not_run_together(api):
    await say(api, "always use tabs\nnever push to main")
    assert '"always use tabs / never push to main"' in await briefing(api)


async def test_what_applications_tools_and_other_agents_say_is_never_a_rule(api):
    await api.capture_all(
        [{"content": RULE, "session_id": "chat", "kind": one} for one in ("user_prompt", "hook_event")]
    )
    await api.note(f"Ana: {RULE}", session_id="chat")
    await post(api, prompt(f"<agent-message from='helper'>\n{RULE}</agent-message>"))
    await post(api, event("Stop", last_assistant_message=f"{RULE} {ANSWER}"))
    assert await rules(api) == []


@pytest.mark.parametrize("order", list(permutations(range(3))))
async def test_a_repeat_strengthens_a_rule_in_whatever_order_the_prompts_arrive(api, order):
    wordings = [RULE, "I told you, never edit the lock file by hand", "never edit the lock file"]
    await say(api, "I prefer early returns", "other", at=9)
    for at in order:
        await say(api, wordings[at], f"s-{at}", at)

    repeated, other = await rules(api)
    assert (repeated["content"], repeated["times"], repeated["last_said_at"][:16]) == (wordings[1], 3, minute(2)[:16])
    assert (other["thought_type"], other["times"]) == ("preference", 1)
    assert "said 3 times" in await briefing(api)


async def test_a_reversal_comes_first_and_is_offered_until_it_is_reviewed(api):
    await say(api, "from now on use npm", "b", at=5)
    for at in range(2):
        await say(api, "we use pnpm here, not npm", f"a-{at}", at)

    later, earlier = await rules(api)
    assert (later["content"], later["reverses"], earlier["reverses"]) == ("from now on use npm", earlier["id"], None)
    assert (await suspects(api))["reversals"] == [{"later": later, "earlier": earlier}]
    assert f"seems to reverse {earlier['id']}" in await briefing(api)
    await api.ok("POST", f"/v1/audit/suspects/{later['id']}/dismiss", {})
    assert ((await suspects(api))["reversals"], len(await rules(api))) == ([], 2)


@pytest.mark.parametrize("route", ["rules", "memories"])
async def test_a_dropped_rule_comes_back_neither_typed_nor_imported_nor_as_a_suspect(api, route):
    for at in range(2):
        await say(api, RULE, f"s-{at}", at)
    backup, (rule,) = await exported(api), await rules(api)

    assert (await api.delete(f"/v1/{route}/{rule['id']}")).is_success
    await say(api, "ok, never edit the lock file by hand!", "later", at=9)
    await imported(api, backup)
    assert [one["kind"] for one in await everything(api)] == ["user_prompt"] * 3
    assert (await suspects(api))["results"] == []


@pytest.mark.parametrize(
    ("dropped", "reworded", "another"),
    [
        ("dont ever push to main!", "Do not ever push to main.", "From now on, always push to main."),
        ("I always prefer tabs to spaces.", "i always prefer tabs to spaces!", "I always prefer spaces to tabs."),
    ],
)
async def test_a_dropped_rule_stays_out_in_other_words_and_its_opposite_does_not(api, dropped, reworded, another):
    await say(api, dropped)
    (rule,) = await rules(api)
    await api.delete(f"/v1/rules/{rule['id']}")
    await say(api, reworded, "later", at=1)
    await say(api, another, "later", at=2)
    assert [one["content"] for one in await rules(api)] == [another]


async def test_a_rule_is_its_users_own(api):
    async with holders(api, *(grant("writer", principal=name) for name in ("ana", "ben"))) as (ana, ben):
        await say(ana, RULE)
        assert (await rules(ben), RULE in await briefing(ben)) == ([], False)
        (hers,) = await rules(ana)
        assert (await ben.delete(f"/v1/rules/{hers['id']}")).status_code == 404

        await ana.delete(f"/v1/rules/{hers['id']}")
        await say(ben, RULE)
        assert [(one["user_id"], one["times"]) for one in await rules(ben)] == [("ben", 1)]


async def test_a_rule_that_was_edited_is_no_longer_given_as_a_quotation(api):
    await say(api, RULE)
    (rule,) = await rules(api)
    await api.ok("PATCH", f"/v1/memories/{rule['id']}", {"content": "Only uv writes uv.lock."})
    told = await briefing(api)
    assert "Reworded from a prompt: Only uv writes uv.lock." in told
    assert "The user said" not in told


async def test_only_a_rule_is_dropped(api):
    note = await api.note(RULE)
    refusal = await api.delete(f"/v1/rules/{note['id']}")
    assert (refusal.status_code, refusal.json()["code"]) == (409, "not_a_rule")


async def test_forgetting_a_prompt_takes_its_rule_unless_it_was_also_said_elsewhere(api, database_url):
    first, *_ = [await say(api, RULE, f"s-{at}", at) for at in (0, 2, 1)]
    await forget(api, session_id="s-2")
    assert [(one["session_id"], one["times"]) for one in await rules(api)] == [("s-1", 2)]

    await forget(api, session_id="s-1")
    await api.delete(f"/v1/memories/{first['id']}")
    assert "lock file" not in await everything_stored(database_url)
    await say(api, RULE, "anew", at=9)
    assert len(await rules(api)) == 1


async def test_pruning_a_prompt_leaves_its_rule(api):
    await say(api, RULE)
    await forget(api, tiers=["cold"])
    assert [one["source"] for one in await everything(api)] == ["rule:quoted"]


async def test_stored_prompts_give_their_rules_once_at_an_upgrade(api, database_url):
    await say(api, RULE)
    async with connected(database_url) as connection:
        await connection.execute("DELETE FROM memories WHERE kind = 'durable_memory'; DELETE FROM postings")
        for _ in range(2):
            await connection.execute("UPDATE totals SET rules_untaken = true")
            await finish_upgrade(api.service.database, api.service.projects)
            assert [(one["content"], one["times"]) for one in await rules(api)] == [(RULE, 1)]


async def test_an_export_without_rules_gives_them_when_it_is_imported(api):
    await say(api, RULE)
    header, *others = lines_of(await exported(api))
    typed = next(one for one in others if one.get("kind") == "user_prompt") | {"id": str(uuid4()), "project": "older"}
    await imported(api, file_of([header, typed, {"type": "end"}]))
    assert [one["content"] for one in await rules(api, project="older")] == [RULE]


@pytest.mark.slow
async def test_a_transcript_gives_the_same_rule_once_and_the_command_drops_it(api, cli, tmp_path):
    queue = {"type": "queue-operation"}
    rows = [
        said("user", "fix the build"),
        queue | {"operation": "enqueue", "content": RULE},
        queue | {"operation": "enqueue", "content": '{"task_id": "a1", "description": "Survey the code"}'},
        *[queue | {"operation": "remove"}] * 2,
        said("assistant", [{"type": "text", "text": ANSWER}]),
    ]
    (file := tmp_path / "s-1.jsonl").write_text(lines(rows, sessionId="s-1"))
    for _ in range(2):
        await cli("ingest", str(file), "--project", "default")
    (rule,) = json.loads((await cli("rules", "list", "-A", "--json"))[1])["results"]
    assert (rule["content"], rule["times"]) == (RULE, 1)
    assert await api.listed(kinds="user_prompt") == [RULE, "fix the build"]
    (answer,) = await everything(api, kinds="dispatch_summary")
    origins = (await api.ok("GET", f"/v1/memories/{answer['id']}/lineage"))["ancestors"]
    assert [one["content"] for one in origins] == ["fix the build"]

    await cli("rules", "drop", rule["id"])
    await cli("ingest", str(file), "--project", "default", "--restore")
    assert await rules(api) == []


async def test_an_agent_reviews_the_suspects_that_the_briefing_tells_of(api):
    chore = await say(api, "set the default page size to 25", at=1)
    doubtful = await say(api, f"Run the tests. {DOUBTFUL}", at=2)
    assert "wait for review (2)" in await briefing(api)
    suspect = next(one for one in (await suspects(api))["results"] if one["id"] == doubtful["id"])
    assert (suspect["passage"], suspect["words"]) == (DOUBTFUL, ["go with", "let's"])

    async with Agent(f"{api.url}/mcp") as agent:
        assert [one.name for one in (await agent.list_prompts()).prompts] == ["review"]
        assert "memory_suspects" in (await agent.get_prompt("review")).messages[0].content.text
        assert "**go with** sqlite" in await agent.use("suspects")
        for _ in range(2):
            await agent.use("keep", id=doubtful["id"], content="The job queue is in SQLite.")
        await agent.use("dismiss", id=chore["id"])
        assert await agent.use("suspects") == "Nothing waits for review."
        told = await briefing(api)
        assert "Reworded from a prompt: The job queue is in SQLite." in told
        assert "wait for review" not in told
        await agent.use("rule_drop", id=first_id(await agent.use("rules")))
    assert await rules(api) == []

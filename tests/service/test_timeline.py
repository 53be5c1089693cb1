"""A session reads like what happened, with what its agent was told."""

import pytest

from tests.support.databases import everything_stored
from tests.support.hooks import REPORT, bash, context_of, event, failed_bash, post, prompt
from tests.support.keys import grant, holders
from tests.support.sessions import Session

LOCKS = "The billing queue takes a zeppelin advisory lock per invoice, so two workers never charge one customer."
ASKED = "why does the billing queue take an advisory lock per invoice?"


async def steps(api, session="s-1", **params):
    return (await api.ok("GET", "/v1/sessions/timeline", session_id=session, **params))["results"]


async def start(api, session="s-1", **params):
    return context_of(await post(api, event("SessionStart", session, source="startup"), **params))


async def told(api, session="s-1", **params):
    return [entry for step in await steps(api, session, **params) for entry in step["told"]]


async def test_a_timeline_names_each_part_and_keeps_failures_when_it_leaves_events_out(api):
    for payload in (
        prompt("deploy the docs"),
        bash("ls docs"),
        failed_bash("./publish-docs", "error: no such project"),
        failed_bash("pytest", "1 failed in 2s"),
        bash("pytest", "3 passed in 2s"),
        event("SubagentStop", last_assistant_message=REPORT),
        event("Stop", last_assistant_message="Done."),
    ):
        await post(api, payload)

    whole = [(one["role"], one["result"]) for one in await steps(api, include_events=True)]
    assert whole == [
        *[("prompt", None), ("event", None), ("event", "failure"), ("run", "failure"), ("run", "success")],
        *[("report", None), ("answer", None)],
    ]
    assert [(one["role"], one["result"]) for one in await steps(api)] == whole[:1] + whole[2:]
    assert (await api.ok("GET", "/v1/sessions", include_noise=True))["results"][0]["ending"] == "Done."
    missing = await api.get("/v1/sessions/timeline", params={"session_id": "s-2"})
    assert (missing.status_code, missing.json()["code"]) == (404, "session_not_found")


async def test_sessions_are_searched_and_what_is_said_of_one_does_not_depend_on_the_page(api):
    sessions = [Session(f"s-{day}", day) for day in (1, 2, 3)]
    for one, asked, outcome in zip(
        sessions, ("fix the deploys", "add gift cards", "部署文档网站"), ["failure", "success", "success"], strict=True
    ):
        await api.capture_all([one.prompt(asked), one.edit("a.py"), one.run("pytest", outcome), one.answer(REPORT)])

    async def found(**params):
        page = await api.ok("GET", "/v1/sessions", **params)
        return page["total"], [one["session_id"] for one in page["results"]]

    assert await found(limit=2) == (3, ["s-3", "s-2"])
    assert await found(query="Deploy") == await found(failed=True) == await found(query="s-1") == (1, ["s-1"])
    assert await found(query="文档") == (1, ["s-3"])
    assert await found(query="gift", failed=True) == (0, [])
    first = await api.ok("GET", "/v1/sessions/timeline", session_id="s-1", project="shop", limit=1)
    assert [first["session"][name] for name in ("prompts", "failures", "in_recall", "noise")] == [1, 1, 2, 2]
    assert [first["session"]] == (await api.ok("GET", "/v1/sessions", query="deploys"))["results"]
    rest = await steps(api, project="shop", cursor=first["next_cursor"])
    assert [one["role"] for one in rest] == ["run", "answer"]


async def test_what_the_agent_was_told_stands_word_for_word_in_its_place(api, cli):
    briefing = await start(api)
    await api.note(LOCKS)
    context = context_of(await post(api, prompt(ASKED)))

    entries = ["\n\n".join(one["told"]) for one in await steps(api)]
    assert [f"<memory-context>\n{text}\n</memory-context>" for text in entries] == [briefing, context]
    assert LOCKS in context
    code, output, _ = await cli("timeline", "s-1", "--project", "default")
    assert (code, output.count("told to the agent"), "zeppelin" in output) == (0, 2, True)


@pytest.mark.parametrize("what", ["note", "preference", "fact", "request", "second run", "session", "user"])
async def test_what_is_forgotten_leaves_what_the_agent_was_told(api, database_url, what):
    earlier, where = Session("s-0"), {"project": "shop"}
    await api.note("Releases go out on Tuesdays.", **where)
    if what == "fact":
        await api.set_fact("airship", "zeppelin", **where)
    elif what == "request":
        doomed, *_ = await api.capture_all([earlier.prompt("paint the zeppelin blue"), earlier.answer(REPORT)])
    elif what == "second run":
        doomed, _ = await api.capture_all([earlier.run("make zeppelin", "success"), earlier.run("pytest", "success")])
    elif what == "preference":
        doomed = await api.capture("I like zeppelins.", thought_type="preference", all_projects=True)
    else:
        doomed = await api.note(
            LOCKS, shared=what == "note", **where | ({"session_id": "s-1"} if what == "session" else {})
        )
    assert "zeppelin" in await start(api, **where)

    if what == "fact":
        await api.set_fact("airship", "blimp", **where)
        assert "zeppelin" in str(await told(api, **where))  # an outdated value is what it was told
        await api.ok("DELETE", "/v1/facts", key="airship", purge=True, **where)
    elif what == "session":
        preview = await api.ok("POST", "/v1/forget", {"session_id": "s-1"})
        await api.ok("POST", "/v1/forget", {"session_id": "s-1", "confirmation": preview["confirmation"]})
    elif what == "user":
        await api.ok("POST", "/v1/share", {"session_id": "s-1"} | where)
        await api.ok("DELETE", "/v1/users/local")
    else:
        await api.ok("DELETE", f"/v1/memories/{doomed['id']}")
    assert "zeppelin" not in await everything_stored(database_url)
    if what not in ("session", "user"):
        entries = await told(api, **where)
        assert (entries.count(None), "Tuesdays" in str(entries)) == (1, True)


@pytest.mark.slow
async def test_only_its_user_reads_what_an_agent_was_told_and_only_while_it_is_shared_with_them(api):
    async with holders(api, grant("writer", principal="ana"), grant("writer", principal="ben")) as (ana, ben):
        await ana.capture("I like tabs.", thought_type="preference")
        note = await ben.note(LOCKS)
        await start(ana)
        await ana.ok("POST", "/v1/share", {"session_id": "s-1"})
        assert await told(ben) == []
        assert "zeppelin" in str(await told(ana))

        await ben.ok("POST", "/v1/share", {"id": note["id"], "shared": False})
        assert ("tabs" in str(await told(ana)), "zeppelin" in str(await told(ana))) == (True, False)


async def test_a_prompt_that_was_stored_behind_a_wrapper_is_shown_as_it_was_typed(api):
    asked = "Why are the receipts of refunds numbered twice?"
    session = Session(source="hook:Any")
    wrapped = session.prompt(f"<system_instruction>{'You work in an editor. ' * 60}</system_instruction>\n\n{asked}")
    for records in ([wrapped], [session.prompt("retry"), session.answer("Two workers read the same sequence value.")]):
        await api.capture_all(records)
        timeline = await api.ok("GET", "/v1/sessions/timeline", session_id="s-1", project="shop")
        assert timeline["session"]["title"] == timeline["results"][0]["content"] == asked

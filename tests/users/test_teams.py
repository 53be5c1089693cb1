"""People with keys of their own in one project."""

from datetime import UTC, datetime
from itertools import pairwise

import pytest

from memory_service.service import keys
from memory_service.service.runtime import clock
from tests.reliability.embedded import faults_in
from tests.support.keys import grant, holders
from tests.support.services import Api
from tests.support.stores import exported, forget

COMPLAINT = "Dear manager, Ben keeps merging unreviewed changes on Fridays, and I would like to raise a complaint."
ASKED = "Draft a complaint about Ben"
PREFERENCE, DECISION = "Answer me in Portuguese", "We deploy on Tuesdays"
SHOP = {"project": "shop"}


@pytest.fixture
async def team(api):
    people = (grant("writer", principal=name, projects=["shop", "blog"]) for name in ("ann", "ben"))
    async with holders(api, *people, grant(principal="boss")) as (ann, ben, admin):
        await turn(ann, "s-ann", ASKED, COMPLAINT)
        await ann.capture(PREFERENCE, thought_type="preference", **SHOP)
        await ann.capture(DECISION, thought_type="decision", **SHOP)
        await ann.search("how to word a grievance", **SHOP)
        await ann.embedded()
        yield ann, ben, admin


async def hook(api, session, event, project="shop", **fields):
    payload = {"hook_event_name": event, "session_id": session} | fields
    return await api.ok("POST", "/v1/hooks/claude-code", payload, project=project)


async def turn(api, session, prompt, answer):
    await hook(api, session, "UserPromptSubmit", prompt=prompt)
    await hook(api, session, "Stop", last_assistant_message=answer)


async def all_told(api):
    told = [await hook(api, "s-new", "SessionStart"), await exported(api)]
    told += [await api.found("Ben Portuguese deploy", include_noise=True), await api.listed(include_noise=True)]
    return str(told + [await api.ok("GET", f"/v1/{path}") for path in ("sessions", "audit/replay", "audit/suspects")])


async def test_a_colleague_gets_the_decision_with_its_author_and_nothing_private(team):
    ann, ben, admin = team
    private = (ASKED, "unreviewed", PREFERENCE, "grievance")
    hers, his = await all_told(ann), await all_told(ben)
    assert [text for text in private if text in hers] == list(private)
    assert [text for text in private if text in his] == []
    for text in (str(await hook(ben, "s-2", "SessionStart")), (await ben.context("when do we deploy", **SHOP))["text"]):
        assert (DECISION in text, "by ann" in text) == (True, True)
    assert COMPLAINT not in await admin.found("complaint")
    for asking in ({"all_users": True}, {"user_id": "ann"}):
        assert (await admin.found("complaint", **asking))[0] == COMPLAINT
    assert b"unreviewed" in await exported(admin)


async def test_a_person_forgets_their_own_and_not_anothers(team):
    ann, ben, _ = team
    (decision,) = (await ben.ok("GET", "/v1/recent"))["results"]
    assert (await ben.delete(f"/v1/memories/{decision['id']}")).json()["code"] == "not_yours"
    assert (await ben.ok("POST", "/v1/forget", {"session_id": "s-ann"}))["records"] == 0
    assert (await forget(ann, session_id="s-ann"))["records"] == 2
    assert await ann.listed(include_noise=True) == [DECISION, PREFERENCE]


async def test_a_shared_session_is_seen_as_it_goes_on_until_it_is_taken_back(team, database_url):
    ann, ben, _ = team
    assert (await ben.ok("POST", "/v1/share", {"session_id": "s-ann"} | SHOP))["records"] == 0
    assert (await ann.ok("POST", "/v1/share", {"session_id": "s-ann"} | SHOP))["records"] == 2
    later = "The second draft is shorter, names the three merges by their dates, and asks for a meeting."
    await turn(ann, "s-ann", "Shorten it", later)
    assert await ben.listed() == [later, DECISION, COMPLAINT]
    await ann.ok("POST", "/v1/share", {"session_id": "s-ann", "shared": False} | SHOP)
    assert await ben.listed(include_noise=True) == [DECISION]
    await ann.embedded()
    assert await faults_in(database_url) == {}


async def test_sharing_all_sessions_covers_later_ones_and_no_preference(team):
    ann, ben, _ = team
    await ann.ok("POST", "/v1/share", {"all_sessions": True} | SHOP)
    answer = "The cache is cleared by the deploy script now, so no stale prices are served after a release."
    await turn(ann, "s-later", "Fix the stale prices", answer)
    assert await ben.listed() == [answer, DECISION, COMPLAINT]


@pytest.mark.parametrize("again", [{"all_sessions": True}, {"session_id": "s-ann"}])
async def test_a_session_that_is_taken_back_stays_private_while_all_others_are_shared(team, again):
    ann, ben, _ = team
    await ann.ok("POST", "/v1/share", {"all_sessions": True} | SHOP)
    await ann.ok("POST", "/v1/share", {"session_id": "s-ann", "shared": False} | SHOP)
    for session, prompt in (("s-ann", "Make it sharper"), ("s-later", "Fix the cart")):
        await hook(ann, session, "UserPromptSubmit", prompt=prompt)
    assert await ben.listed(include_noise=True) == ["Fix the cart", DECISION]
    await ann.ok("POST", "/v1/share", again | SHOP)
    await hook(ann, "s-ann", "UserPromptSubmit", prompt="Send it")
    assert (await ben.listed(include_noise=True))[0] == "Send it"


async def test_sharing_all_sessions_does_not_spread_to_another_project_by_a_merge(team):
    ann, ben, admin = team
    await ann.ok("POST", "/v1/share", {"all_sessions": True, "project": "blog"})
    await hook(ann, "s-blog", "UserPromptSubmit", "blog", prompt="Fix the feed")
    await admin.ok("POST", "/v1/projects/merge", {"project": "blog", "to": "shop"})
    await hook(ann, "s-ann", "UserPromptSubmit", prompt="Make it sharper")
    assert await ben.listed(include_noise=True) == ["Fix the feed", DECISION]


async def test_a_shared_answer_does_not_bring_its_private_prompt(team):
    ann, ben, _ = team
    (answer,) = (await ann.ok("GET", "/v1/recent", kinds="dispatch_summary"))["results"]
    await ann.ok("POST", "/v1/share", {"id": answer["id"]})
    told = await all_told(ben) + str(await ben.ok("GET", f"/v1/memories/{answer['id']}/turns"))
    assert ("unreviewed" in told, ASKED in told) == (True, False)


async def test_a_preference_for_all_projects_is_in_each_of_its_users_briefings(team):
    ann, ben, _ = team
    await ann.capture("Never use emoji", thought_type="preference", all_projects=True)
    for project in ("shop", "blog"):
        assert "emoji" in str(await hook(ann, f"s-{project}", "SessionStart", project))
        assert "emoji" not in str(await hook(ben, f"s-{project}", "SessionStart", project))


async def test_a_preference_is_its_users_own_without_being_called_one(team):
    ann, ben, _ = team
    for text in ("Always answer me in Welsh", "I prefer tabs", "Prefiro respostas curtas", "The user likes dark mode"):
        await ann.note(text, **SHOP)
    await ann.note("Short answers", tags=["preference"], **SHOP)
    await ann.note("No emoji", thought_type="user_preference", **SHOP)
    notes = ["We prefer pnpm", "Mia: I like the new cart", "The logs of the importer tell me that it retries"]
    for text in notes:
        await ann.note(text, **SHOP)
    await ann.note("I prefer Postgres, so we use it", thought_type="decision", **SHOP)
    assert await ben.listed() == ["I prefer Postgres, so we use it", *reversed(notes), DECISION]


async def test_someone_alone_can_replace_any_of_their_records_with_another(api):
    texts = {"preference": "I prefer npm", "decision": "We use pnpm", "handoff": "Moved the build to bun"}
    ids = [(await api.capture(text, thought_type=name, session_id="s-1"))["id"] for name, text in texts.items()]
    for older, newer in pairwise(ids):
        await api.ok("POST", "/v1/links", {"from_id": newer, "to_id": older, "relation": "supersedes"})
    assert await api.listed() == [texts["handoff"]]


async def test_someone_alone_keeps_their_memory_when_they_make_a_key(api, settings):
    await turn(api, "s-1", ASKED, COMPLAINT)
    await api.capture(PREFERENCE, thought_type="preference", **SHOP)
    before = await api.listed(include_noise=True)
    assert " by " not in (await api.context(**SHOP))["text"]
    key = await keys.create(api.service.database, grant("writer", principal="ann"), settings.home, save=True)
    async with Api(base_url=api.url, headers={"authorization": f"Bearer {key.key}"}) as ann:
        assert await ann.listed(include_noise=True) == before


async def test_an_admin_manages_keys_that_expire_and_show_their_last_use(team, api, monkeypatch):
    *_, admin = team
    made = await admin.ok("POST", "/v1/keys", {"principal": "ci", "role": "reader", "expires_at": "2999-01-01"})
    spare = await admin.ok("POST", "/v1/keys", {"principal": "spare", "role": "reader"})

    async def status(key):
        return (await api.get("/v1/recent", headers={"authorization": f"Bearer {key['key']}"})).status_code

    assert await status(made) == 200
    listed = {one["principal"]: one for one in (await admin.ok("GET", "/v1/keys"))["results"]}
    assert (bool(listed["ci"]["last_used_at"]), listed["spare"]["last_used_at"]) == (True, None)
    assert made["key"] not in str(listed)
    await admin.ok("DELETE", f"/v1/keys/{spare['id']}")
    monkeypatch.setattr(clock, "now", lambda: datetime(3000, 1, 1, tzinfo=UTC))
    assert [await status(made), await status(spare)] == [401, 401]


async def test_a_typed_rule_is_its_users_own_until_they_share_it(team):
    ann, ben, _ = team
    rule = "From now on, always run the linter before you commit."
    await ann.ok("POST", "/v1/share", {"all_sessions": True} | SHOP)
    await hook(ann, "s-2", "UserPromptSubmit", prompt=rule)
    assert (await ben.ok("GET", "/v1/rules"))["results"] == []
    (hers,) = (await ann.ok("GET", "/v1/rules"))["results"]
    await ann.ok("POST", "/v1/share", {"id": hers["id"]})
    assert rule in str(await hook(ben, "s-3", "SessionStart"))
    assert (await ben.delete(f"/v1/rules/{hers['id']}")).json()["code"] == "not_yours"


PAYMENTS = "We no longer retry failed payments. The bank can time out after it has taken the money, and charge twice."
LONG_ID = "4be1c07a-52d3-4f0e-9a61-0c7d2e8b3f15"


async def test_the_short_id_that_a_context_shows_names_its_session(team):
    ann, ben, _ = team
    await turn(ann, LONG_ID, "Why do payments fail?", PAYMENTS)
    short = {"session_id": "4be1c07a"} | SHOP
    assert "session 4be1c07a\n" in (await ann.context("bank payments", **short))["text"]
    assert await ann.listed(**short) == await ann.found("bank payments", **short) == [PAYMENTS]
    assert [one["session_id"] for one in (await ann.ok("GET", "/v1/sessions", **short))["results"]] == [LONG_ID]
    assert (await ann.ok("GET", "/v1/sessions/timeline", **short))["session"]["session_id"] == LONG_ID
    assert (await ben.get("/v1/sessions/timeline", params=short)).status_code == 404
    for shared, seen in ((True, [PAYMENTS]), (False, [])):
        await ann.ok("POST", "/v1/share", short | {"shared": shared})
        assert await ben.listed(**short) == seen


async def test_a_short_id_is_never_guessed_and_tells_nothing_of_a_colleague(team):
    ann, ben, _ = team
    short = {"session_id": "4be1c07a"} | SHOP
    for session in (LONG_ID, f"{LONG_ID[:-1]}6"):
        await turn(ann, session, "Why do payments fail?", PAYMENTS)
    refusal = await ann.send_json("POST", "/v1/share", short)
    assert (refusal.status_code, LONG_ID in refusal.json()["detail"]) == (422, True)
    assert await ben.listed(**short) == []
    await ann.capture("We ship on Mondays", thought_type="decision", **short)
    assert await ann.listed(**short) == ["We ship on Mondays"]


async def test_a_colleague_can_correct_a_record_but_not_take_it_from_the_team(team):
    ann, ben, _ = team
    path = f"/v1/memories/{(await ann.capture('Carts are in Redis', thought_type='decision', **SHOP))['id']}"
    assert (await ben.send_json("PATCH", path, {"expires_at": "2020-01-01"})).status_code == 403
    corrected = await ben.ok("PATCH", path, {"content": "Carts are in Valkey"})
    assert (await ben.send_json("POST", "/v1/share", {"id": corrected["id"], "shared": False})).status_code == 403
    assert "Carts are in Valkey" in await ann.listed(**SHOP)


async def test_a_colleagues_record_does_not_go_with_a_correction_of_it(team):
    ann, ben, _ = team
    hers = (await ann.capture("Carts are in Redis", thought_type="decision", **SHOP))["id"]
    first = await ben.capture("Carts are in Valkey", thought_type="decision", supersedes=hers, session_id="s", **SHOP)
    his = (await ben.ok("PATCH", f"/v1/memories/{first['id']}", {"content": "Carts are in memory"}))["id"]
    soon = {"expires_at": "2020-01-01"}
    refusals = [
        await ben.delete(f"/v1/memories/{his}"),
        await ben.send_json("PATCH", f"/v1/memories/{his}", soon),
        await ben.send_json("POST", "/v1/capture", {"content": "No carts", "supersedes": his} | soon | SHOP),
    ]
    assert [(one.status_code, hers in one.text) for one in refusals] == [(403, True)] * 3
    removal = await forget(ben, session_id="s")
    assert (removal["records"], removal["spared_successors"]) == (1, 1)
    assert "Carts are in memory" in await ann.listed(**SHOP)
    await ben.ok("DELETE", "/v1/links", {"from_id": his, "to_id": hers, "relation": "supersedes"})
    await ben.ok("DELETE", f"/v1/memories/{his}")
    assert await ben.listed(**SHOP) == ["Carts are in Redis", DECISION]


async def test_a_correction_that_an_admin_let_expire_keeps_its_link_when_it_moves(team):
    ann, ben, admin = team
    hers = await ann.capture("Carts are in Redis", thought_type="decision", project="blog")
    his = await ben.ok("PATCH", f"/v1/memories/{hers['id']}", {"content": "Carts are in Valkey"})
    await admin.ok("PATCH", f"/v1/memories/{his['id']}", {"expires_at": "2999-01-01"})
    await admin.ok("POST", "/v1/projects/merge", {"project": "blog", "to": "shop"})
    assert await ben.listed() == ["Carts are in Valkey", DECISION]


async def test_a_run_can_be_forgotten_though_it_followed_a_colleagues(team):
    ann, ben, _ = team
    for person, name in ((ann, "s-1"), (ben, "s-2")):
        run = {"content": f"Tests passed in {name}", "thought_type": "result", "series": "pytest", "session_id": name}
        await person.ok("POST", "/v1/observations", run | SHOP)
    assert (await forget(ben, session_id="s-2"))["records"] == 1


async def test_earlier_versions_are_taken_back_with_a_record_but_not_shared_with_it(team):
    ann, ben, _ = team
    draft = await ann.capture("Kim leaves in May", thought_type="decision", **SHOP)
    final = await ann.ok("PATCH", f"/v1/memories/{draft['id']}", {"content": "Kim leaves in June"})
    await ann.ok("POST", "/v1/share", {"id": final["id"], "shared": False})
    assert await ben.listed(include_superseded=True, **SHOP) == [DECISION]
    await ann.ok("POST", "/v1/share", {"id": final["id"]})
    assert set(await ben.listed(include_superseded=True, **SHOP)) == {DECISION, "Kim leaves in June"}

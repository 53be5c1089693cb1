from memory_service.service.runtime import rules
from tests.support.databases import connected
from tests.support.keys import grant, holders

RULE = "From now on, run migrations before the deploy."
FAILURE = "PostToolUse: Bash ./seed (exit 1)\nout of memory"


def prompt(content, **fields):
    return {"content": content, "kind": "user_prompt", **fields}


async def suspects(api, **filters):
    return (await api.ok("GET", "/v1/audit/suspects", **filters))["results"]


async def test_each_suspect_has_its_reason_and_the_likeliest_is_first(api):
    chore = [prompt("run the linter again", session_id=session) for session in "abc"]
    once = [prompt("run the tests again", session_id="a")] * 3
    await api.capture_all([prompt(RULE), {"content": FAILURE, "kind": "hook_event"}, *chore, *once])
    await api.note(RULE, project="other")

    assert [(one["content"], one["why"], one["copies"]) for one in await suspects(api)] == [
        (RULE, "it states a standing rule", 1),
        (FAILURE, "it shows a failure of the machine or the data", 1),
        ("run the linter again", "it was repeated in 3 sessions", 3),
    ]
    assert [one["content"] for one in await suspects(api, kinds="hook_event")] == [FAILURE]
    assert await suspects(api, project="other") == []


async def test_failures_that_recur_in_every_session_do_not_crowd_out_a_rule(api):
    failures = [
        {"content": f"PostToolUse: step {number} ran out of memory", "kind": "hook_event", "session_id": session}
        for number in range(60)
        for session in "abcde"
    ]
    await api.capture_all([prompt("never commit the lock file"), *failures])

    reply = await api.ok("GET", "/v1/audit/suspects", limit=1)
    assert ([one["content"] for one in reply["results"]], reply["more"]) == (["never commit the lock file"], True)


async def test_a_record_that_investigators_keep_opening_becomes_a_suspect(api):
    event = await api.capture("SessionStart: resume", kind="hook_event")
    for _ in range(3):
        assert await suspects(api) == []
        await api.ok("GET", f"/v1/memories/{event['id']}")

    assert [one["why"] for one in await suspects(api)] == ["investigators opened it 3 times"]


async def test_a_close_call_of_the_classifier_is_a_suspect_and_a_sure_one_is_not(api):
    sure, close = await api.capture_all(
        [{"content": "fix the tests"}, {"content": "add an index to the invoices table"}]
    )

    assert (sure["noise"], close["noise"]) == (True, True)
    assert [(one["id"], one["signs"]) for one in await suspects(api)] == [(close["id"], ["close_call"])]


async def test_promoting_brings_a_suspect_into_recall_and_keeps_who_did_it(api):
    captures = [prompt(RULE), prompt(RULE.lower()), {"content": FAILURE, "source": "hook"}]
    _, newest, event = await api.capture_all([one | {"user_id": "reviewer"} for one in captures])
    async with holders(api, grant("writer", principal="reviewer")) as (reviewer,):
        assert await reviewer.found("migrations before the deploy") == []
        promoted = [await reviewer.ok("POST", f"/v1/audit/suspects/{one['id']}/promote", {}) for one in (newest, event)]

        assert [(one["tier"], one["noise"]) for one in promoted] == [("durable", False), ("warm", False)]
        assert (await reviewer.found("migrations before the deploy"))[0] == RULE.lower()
        assert await suspects(reviewer) == []
        (earlier,) = (await reviewer.ok("GET", f"/v1/memories/{newest['id']}/history"))["placements"]
        assert (earlier["replaced_by"], earlier["tier"], earlier["placement"]) == (
            "reviewer",
            "cold",
            newest["placement"],
        )


async def test_a_dismissed_suspect_stays_stored_and_never_comes_back(api):
    rule = await api.capture(**prompt(RULE, session_id="a"))
    dismissal = await api.ok("POST", f"/v1/audit/suspects/{rule['id']}/dismiss", {})
    again = await api.capture(**prompt(RULE.upper(), session_id="b"))
    elsewhere = await api.capture(**prompt(RULE, project="other"))
    for one in (rule, again) * 3:
        assert await api.ok("GET", f"/v1/memories/{one['id']}") == one

    assert [one["id"] for one in await suspects(api)] == [elsewhere["id"]]
    assert dismissal["dismissed_by"] == "local"
    assert await api.ok("POST", f"/v1/audit/suspects/{rule['id']}/dismiss", {}) == dismissal
    assert (await api.ok("GET", f"/v1/memories/{rule['id']}/history"))["dismissal"] == dismissal


async def test_only_noise_is_promoted_or_dismissed_and_never_to_cold(api):
    note, rule = await api.note("Amounts are cents."), await api.capture(**prompt(RULE))
    for verb in ("promote", "dismiss"):
        refusal = await api.post(f"/v1/audit/suspects/{note['id']}/{verb}", json={})
        assert (refusal.status_code, refusal.json()["code"]) == (409, "not_noise")

    refusal = await api.post(f"/v1/audit/suspects/{rule['id']}/promote", json={"tier": "cold"})
    assert refusal.status_code == 422
    assert "`tier`" in refusal.json()["detail"]


async def test_better_rules_reach_records_that_were_stored_before_them(api, database_url):
    prompt = await api.capture("From now on always run the linter before you commit", kind="user_prompt")
    async with connected(database_url) as connection:
        await connection.execute("UPDATE memories SET suspicion = 0, gist = NULL")
        for table in ("word_lists", "totals"):
            await connection.execute(f"UPDATE {table} SET rules = $1", rules.VERSION - 1)
    assert (await api.ok("GET", "/v1/audit/suspects"))["results"] == []
    await api.service.indexer.apply_new_rules()
    assert [one["id"] for one in (await api.ok("GET", "/v1/audit/suspects"))["results"]] == [prompt["id"]]

"""Repeats, copies, days, languages and times in the future: where an answer could be plainly wrong."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from memory_service.capture import times
from memory_service.local.zone import own_zone
from memory_service.protocol.hooks import OBSERVE
from memory_service.protocol.times import read_zone
from memory_service.service.lifecycle import finish_upgrade
from tests.support.hooks import context_of, post, prompt
from tests.support.services import environment, run_cli
from tests.support.sessions import Session
from tests.support.texts import INFLECTED

NEXT_YEAR = (datetime.now(UTC) + timedelta(days=365)).replace(microsecond=0)


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).isoformat()


async def test_decisions_that_differ_in_one_word_are_all_told_and_only_repeats_are_folded(api):
    decisions = [
        "We decided that the billing service stores its sessions in Postgres for now.",
        "We decided that the search service stores its sessions in Postgres for now.",
        "Automatic retries of failed card payments are enabled in production.",
        "Automatic retries of failed card payments are disabled in production.",
    ]
    for text in [decisions[0].upper().replace(" ", "  ").rstrip("."), *decisions]:
        await api.note(text)
    briefing = await api.context()
    places = [briefing["text"].index(text) for text in decisions]
    assert (places, len(briefing["sources"])) == (sorted(places, reverse=True), 4)
    found = (await api.context("are failed card payments retried?"))["text"]
    assert all(text in found for text in decisions[2:])


async def test_long_notes_that_differ_only_at_their_ends_are_no_repeats(api):
    for ending in ("enabled", "disabled"):
        await api.note(f"{'The rules of the shop are long. ' * 60}Retries are {ending}.")
    assert len((await api.context())["sources"]) == 2


async def busy_day(api, sessions):
    """On 8 March, of which the last session has many answers."""
    days = [Session(f"5e5510{n:02}-0000-4000-8000-000000000000", day=8) for n in range(sessions)]
    answers = [one.answer(f"Finished job{n:02}. " + "It took some care. " * 60) for n, one in enumerate(days)]
    answers += [days[-1].answer(f"Finished job{sessions - 1:02}, step {n}.") for n in range(30)]
    await api.capture_all([*answers, Session("other", day=10).answer("Finished another day's job.")])
    await api.embedded()
    return [f"job{n:02}" for n in range(sessions)]


async def asked_everywhere(api, query):
    hook = context_of(await post(api, prompt(query, session="new"), project="shop"))
    return " ".join(await api.found(query)), (await api.context(query))["text"], hook


@pytest.mark.parametrize(
    "query", ["what did we do on 8 March 2026?", "Was haben wir am 8. März 2026 gemacht?", "2026年3月8日我们做了什么"]
)
async def test_a_question_about_a_day_covers_every_session_of_it(api, query):
    jobs = await busy_day(api, 8)
    for text in await asked_everywhere(api, query):
        assert ([job for job in jobs if job not in text], "another day" in text) == ([], False)


async def test_sessions_that_do_not_fit_are_counted(api):
    await busy_day(api, 12)
    assert [one["code"] for one in (await api.search("8 March 2026"))["warnings"]] == ["more_sessions"]
    context = await api.context("8 March 2026", max_chars=800)
    assert len(context["text"]) <= 800
    assert f"did not fit: {12 - len(context['sources'])}." in context["text"]


async def test_an_empty_day_is_said_to_be_empty(api):
    await busy_day(api, 2)
    query = "what did we do on 7 March 2026?"
    found, *texts = await asked_everywhere(api, query)
    assert not found
    assert all("Nothing is recorded on 2026-03-07." in text and "job" not in text for text in texts)
    assert [one["code"] for one in (await api.search(query))["warnings"]] == ["empty_period"]


@pytest.mark.parametrize("states", [("on", "off"), ("off", "on")])
async def test_of_two_decisions_that_match_equally_the_later_comes_first(api, states):
    earlier, later = (f"Caching of product pages is {state} in staging." for state in states)
    for day, text in enumerate((earlier, later, "Caching of images is off in production."), start=1):
        await api.note(text, thought_type="decision", occurred_at=f"2026-03-0{day}")
    query = "caching product pages in staging"
    assert (await api.found(query))[:2] == [later, earlier]
    text = (await api.context(query))["text"]
    assert text.index(later) < text.index(earlier)


async def test_before_and_after_prefer_their_own_side(api):
    for month, queue in (("01", "Redis"), ("03", "Kafka"), ("05", "Postgres")):
        await api.note(f"The queue runs on {queue}.", occurred_at=f"2026-{month}-10")
    assert "Redis" in (await api.found("what did the queue run on before March 2026?"))[0]
    assert "Postgres" in (await api.found("what did the queue run on after March 2026?"))[0]


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "+09:00", "Mars/Olympus, +09:00"])
async def test_days_are_the_callers(api, zone):
    await api.note("Moved the queue.", occurred_at="2026-03-07T20:00:00Z")
    api.headers["Memory-Time-Zone"] = zone
    assert await api.found("what happened on 8 March 2026?") == ["Moved the queue."]
    assert await api.found("what happened on 7 March 2026?") == []
    for query in (None, "the queue"):
        assert "2026-03-08" in (await api.context(query))["text"]


@pytest.mark.parametrize("zone", ["Mars/Olympus", "../../etc/passwd", "+25:00", "Asia"])
async def test_an_unknown_zone_is_refused_by_name(api, zone):
    response = await api.get("/v1/recent", headers={"Memory-Time-Zone": zone})
    assert (response.status_code, "Memory-Time-Zone" in response.json()["detail"]) == (422, True)


def test_a_machine_tells_its_zone_by_name(monkeypatch):
    monkeypatch.setenv("TZ", ":Asia/Tokyo")
    assert str(read_zone(own_zone())) == "Asia/Tokyo"


async def test_since_and_until_take_an_age_and_nothing_else_does(api):
    await api.note("old", occurred_at=ago(days=8))
    await api.note("new", occurred_at=ago(days=6))
    assert (await api.listed(since="7d"), await api.listed(until="1w")) == (["new"], ["old"])
    assert (await api.put("/v1/facts", json={"key": "k", "value": 1, "stale_after": "7d"})).status_code == 422


@pytest.mark.slow
async def test_the_command_line_reads_days_in_the_users_zone(api, settings):
    await api.note("Moved the queue.", occurred_at="2026-03-07T20:00:00Z")
    await api.note("Just now.")
    for arguments, expected in {
        ("--since", "2026-03-08", "--until", "yesterday"): ["Moved the queue."],
        ("--since", "7d"): ["Just now."],
    }.items():
        _, output, _ = await run_cli(
            environment(settings.home, MEMORY_URL=api.url) | {"TZ": "Asia/Tokyo"}, "recent", "-A", "--json", *arguments
        )
        assert [one["content"] for one in json.loads(output)["results"]] == expected


async def test_one_word_finds_its_other_forms_first_also_in_records_of_older_rules(api):
    some = [INFLECTED[n] for n in (0, 2, 7, 8, 12)]
    await api.capture_all([{"content": text, "kind": "durable_memory"} for text, _ in some])
    await api.embedded()
    for _ in range(2):
        assert [(await api.found(query))[0] for _, query in some] == [text for text, _ in some]
        async with api.service.database.connection() as connection:
            await connection.execute("UPDATE totals SET rules = 1, languages = '{}'; UPDATE word_lists SET rules = 1")
        await api.service.indexer.apply_new_rules()


async def run(api, outcome, **fields):
    body = {"content": f"Tests {outcome}: pytest", "kind": "execution_fact", "series": "pytest", **fields}
    return await api.ok("POST", OBSERVE.path, body)


async def test_a_run_dated_next_year_does_not_hide_a_failure_now(api):
    receipt = await run(api, "passed", occurred_at=NEXT_YEAR.isoformat())
    await run(api, "failed")
    memory = receipt["memory"]
    assert [one["code"] for one in receipt["warnings"]] == ["future_time"]
    assert memory["occurred_at"] == memory["created_at"]
    assert datetime.fromisoformat(memory["metadata"]["stated_occurred_at"]) == NEXT_YEAR
    assert await api.listed() == ["Tests failed: pytest"]


@pytest.mark.parametrize("mended_by", ["upgrade", "import"])
async def test_a_future_time_that_was_stored_is_mended_with_its_series(api, monkeypatch, mended_by):
    with monkeypatch.context() as as_released:
        as_released.setattr(times, "is_misdated", lambda _: False)
        await run(api, "began")
        await run(api, "passed", occurred_at=(NEXT_YEAR + timedelta(days=1)).isoformat())
        await run(api, "passed again", occurred_at=NEXT_YEAR.isoformat())
        await run(api, "failed")
    assert await api.listed() == ["Tests passed: pytest"]
    if mended_by == "upgrade":
        await finish_upgrade(api.service.database, api.service.projects)
    else:
        export = (await api.get("/v1/export")).content
        async with api.service.database.connection() as connection:
            await connection.execute("TRUNCATE memories, postings CASCADE")
        (
            await api.post("/v1/import", content=export, headers={"Content-Type": "application/x-ndjson"})
        ).raise_for_status()
    chain = (await api.ok("GET", "/v1/recent", include_superseded=True))["results"]
    assert [one["content"][6:-8] for one in chain] == ["failed", "passed again", "passed", "began"]
    assert [one["superseded_by"] for one in chain] == [None, *(one["id"] for one in chain[:-1])]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["execution_fact", "hook_event"])
async def test_copies_are_one_hit_with_a_count_and_hide_nothing(api, kind):
    event, others = "Webhook delivery failed", ["Webhook delivery failed for tenant 7", "A webhook failed twice"]
    await api.capture_all([{"content": text, "kind": kind} for text in [*others, *[event] * 1_250]])
    await api.embedded()
    hits = (await api.search("webhook delivery failed", include_noise=True))["results"]
    assert {hit["content"]: hit["copies"] for hit in hits} == {event: 1_250} | dict.fromkeys(others, 1)
    context = await api.context("webhook delivery failed", include_noise=True)
    assert (len(context["sources"]), "1,250 copies" in context["text"]) == (3, True)


@pytest.mark.slow
async def test_twenty_results_with_many_copies_each_are_twenty_hits(api, cli):
    texts = [f"Backup of shard {n} finished" for n in range(20)]
    await api.capture_all([{"content": text, "kind": "execution_fact"} for text in texts * 75])
    await api.embedded()
    hits = (await api.search("backup of a shard finished", limit=20))["results"]
    assert sorted((hit["content"], hit["copies"]) for hit in hits) == sorted((text, 75) for text in texts)
    assert "75 copies" in (await cli("search", "-A", "backup"))[1]


async def test_copies_are_those_that_pass_the_filters_and_the_best_stands_for_them(api):
    for day in ("01", "10", "20"):
        await api.capture("The backup failed", kind="execution_fact", occurred_at=f"2026-03-{day}T12:00Z")
    await api.capture("The backup failed", kind="execution_fact", project="other")

    async def hits(query, **filters):
        results = (await api.search(query, project="default", **filters))["results"]
        return [(hit["occurred_at"][8:10], hit["copies"]) for hit in results]

    assert await hits("backup") == [("20", 3)]
    assert await hits("backup", until="2026-03-15") == [("10", 2)]
    assert await hits("backup on 1 March 2026") == [("01", 3)]
    assert len(await api.found("backup")) == 2

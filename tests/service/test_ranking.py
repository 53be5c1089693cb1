from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.services import running
from tests.support.texts import notes

PARTS = ("meaning", "words", "exact", "neighbours", "session", "turn", "lead", "period", "tier", "rerank")
TALK = [
    "Ops: Morning. The weather has been dreadful all week.",
    "Dev: It has. Which database did you settle on for the ledger?",
    "Ops: We went with Firebird in the end, it was cheaper to run.",
    "Dev: Good. I am off to lunch now.",
]


async def converse(api, turns, session):
    for minute, turn in enumerate(turns):
        await api.note(turn, session_id=session and session(minute), occurred_at=f"2026-05-01T10:0{minute}:00Z")


def hit_for(reply, content):
    return next(hit for hit in reply["results"] if hit["content"] == content)


@pytest.mark.parametrize(("session", "gains"), [(lambda _: "s", True), (str, False), (None, False)])
async def test_an_answer_gains_from_the_question_before_it_in_its_own_session(api, session, gains):
    await converse(api, TALK, session)
    reply = await api.search("What database was picked for the ledger?", explain=True)
    lent = sum(hit["explain"]["neighbours"] for hit in reply["results"] if hit["content"] == TALK[2])
    assert (lent > 0.5 * hit_for(reply, TALK[1])["explain"]["meaning"]) == gains


async def test_neighbours_never_lift_a_record_over_a_clear_match(api):
    await converse(
        api, [f"Was the staging password changed, or the staging host {n}?" for n in range(6)], lambda _: "s"
    )
    clear = await api.note("The staging certificate expires in June.", session_id="other")
    assert (await api.found("when does the staging certificate expire"))[0] == clear["content"]


async def test_a_neighbour_must_pass_the_filters_too(api):
    await api.note(TALK[1], session_id="s", agent_id="dev")
    await api.note(TALK[2], session_id="s", agent_id="ops")
    await api.note("Another project's turn.", session_id="s", agent_id="dev", project="other")
    assert await api.found("ledger database", agent_id="dev", project="default") == [TALK[1]]


@pytest.mark.parametrize(
    ("phrase", "days_ago"), [("yesterday", 1), ("ontem", 1), ("last week", 7), ("na semana passada", 7), ("", 0)]
)
async def test_a_period_in_the_query_prefers_its_records(api, phrase, days_ago):
    now = datetime.now(UTC)
    times = {days: now - timedelta(days=days) for days in {0, days_ago, 40}}
    ids = {}
    for days, moment in times.items():
        ids[days] = (await api.capture("The deploy failed.", source="ci", occurred_at=moment.isoformat()))["id"]
    hits = (await api.search(f"deploy failed {phrase}"))["results"]
    assert hits[0]["id"] == ids[days_ago]
    assert [hit["copies"] for hit in hits] == [len(ids)]


async def test_a_query_that_is_only_a_period_lists_it(api):
    for day, text in enumerate(["The cache was emptied.", "Invoices went out.", "The logo was redrawn."], start=1):
        await api.note(text, occurred_at=f"2026-05-0{day}T12:00:00Z")
    assert await api.found("what happened on 2 May 2026?") == ["Invoices went out."]


async def test_the_explained_parts_add_up_to_the_score(api):
    await converse(api, TALK, lambda _: "s")
    await api.capture("The ledger database is at 80%.", source="ci", occurred_at="2026-05-02")
    reply = await api.search("ledger database in May 2026", explain=True, rerank=True)
    assert len(reply["results"]) == 5
    for hit in reply["results"]:
        assert sum(hit["explain"][part] for part in PARTS) == pytest.approx(hit["score"])
        assert set(hit["explain"]) == {*PARTS, "cosine", "bm25", "coverage"}
    assert [hit["score"] for hit in reply["results"]] == sorted((h["score"] for h in reply["results"]), reverse=True)
    assert set(reply["timings_ms"]) == {"words", "embedding", "vectors", "ranking", "rerank", "reading"}
    assert "explain" not in (await api.search("ledger"))["results"][0]


async def test_the_reranker_prefers_the_record_that_answers(api):
    answer = await api.note("Backups are kept for thirty days and then deleted.")
    other = await api.note("Backups, backups, backups: a long talk about backups.")
    reply = await api.search("How long are backups kept?", rerank=True, explain=True)
    assert reply["warnings"] == []
    assert (
        hit_for(reply, answer["content"])["explain"]["rerank"] > hit_for(reply, other["content"])["explain"]["rerank"]
    )


@pytest.mark.parametrize(
    ("change", "query"),
    [
        ({"rerank_seconds": 1e-6}, "where is the old lantern?"),
        ({"reranker": "/no/such/folder"}, "where is the old lantern?"),
        ({}, "onde está a old lantern, para que serve?"),
    ],
)
async def test_skipped_reranking_says_so_and_loses_no_result(settings, embedder, change, query):
    async with running(replace(settings, **change), lambda: embedder) as api:
        await api.capture_all(notes(12))
        await api.embedded()
        reply = await api.search(query, rerank=True)
        assert [warning["code"] for warning in reply["warnings"]] == ["rerank_skipped"]
        assert reply["results"] == (await api.search(query))["results"] != []


async def test_notes_without_a_session_are_no_conversation(api):
    for day in ("Monday", "Tuesday", "Friday"):
        await api.note(f"The backup of the {day} reports runs at night.")
    results = (await api.search("when does the backup run?", explain=True))["results"]
    assert [(hit["explain"]["session"], hit["explain"]["turn"]) for hit in results] == [(0, 0)] * 3

"""Finding the part of what sessions said that answers a question."""

from functools import partial

import pytest

from memory_service.embedding.loading import load_embedder
from tests.support.hooks import bash, context_of, event, post, prompt
from tests.support.services import running
from tests.support.sessions import Session
from tests.support.texts import filler

CAUSE = "Refunds double because the webhook is retried without a key, so the provider books the refund a second time."
COMMITTED = (
    "Committed as a1b2c3d on the branch for the payment work; the working tree is clean and nothing is pushed yet."
)


def sections(seed, count=8):
    return "".join(f"## Part {number}\n{filler(90, seed + number)}\n\n" for number in range(count))


async def test_a_convention_comes_before_the_runs_that_share_its_words(api):
    convention = "Use the `db` fixture for anything that touches PostgreSQL, never a mock."
    await api.capture(convention, thought_type="convention")
    for name in ("cart", "database", "orders", "users", "write", "search"):
        await post(api, bash(f"pytest tests/test_{name}.py", "3 passed in 0.2s"))
    await api.embedded()
    hits = (await api.search("how should I write tests that need a database?", explain=True))["results"]
    assert hits[0]["content"] == convention
    assert not any(hit["explain"][part] for hit in hits for part in ("neighbours", "session", "turn"))


@pytest.mark.parametrize("between", [None, "", "[Image #1]"])
async def test_a_later_answer_does_not_hide_an_earlier_one(api, between):
    await post(api, prompt("look into the payments"))
    await post(api, event("Stop", last_assistant_message=CAUSE))
    if between is not None:
        await post(api, prompt(between))
    await post(api, event("Stop", last_assistant_message=COMMITTED))
    assert (await api.found("why did refunds double?"))[0] == CAUSE


@pytest.mark.parametrize("query", ["how is the billing queue locked?", "billing queue locks"])
@pytest.mark.slow
async def test_one_decision_ranks_above_two_hundred_answers_on_its_subject(api, query):
    decision = await api.capture(
        "We use advisory locks for the billing queue.",
        thought_type="decision",
        project="shop",
        occurred_at="2025-01-01",
    )
    items = []
    for number in range(200):
        session = Session(f"s-{number}", day=1 + number)
        said = f"I checked how the billing queue is locked. The billing queue locks held in run {number} of the import."
        items += [session.prompt(query), session.answer(said)]
    await api.capture_all(items)
    await api.embedded()
    assert (await api.search(query))["results"][0]["id"] == decision["id"]
    assert (await api.context(query, max_chars=600))["sources"][0]["id"] == decision["id"]


async def test_a_decision_on_another_subject_is_not_put_first(api):
    await api.capture("We deploy on Tuesdays.", thought_type="decision", project="shop")
    await api.capture_all([Session().answer(CAUSE)])
    await api.embedded()
    assert (await api.found("why did refunds double?"))[0] == CAUSE


async def test_context_has_the_passages_that_match_and_not_the_opening(api):
    fix = "The fix for the doubled refunds is an idempotency key made of the order number."
    report = f"Here is my full analysis.\n\n{sections(1)}## Cause\n{CAUSE}\n\n{sections(20)}## Fix\n{fix}\n"
    await api.capture_all([Session("monday-1", day=2).answer(report)])
    await api.embedded()
    text = (await api.context("why do refunds double, and what is the fix?", max_chars=1_800))["text"]
    assert (CAUSE in text, fix in text, "full analysis" in text) == (True, True, False)
    assert "] answer, 2026-03-02, session monday-1\n" in text


async def test_a_word_is_found_in_its_own_passage_of_a_very_long_record(api):
    await api.capture_all([Session().answer(f"{sections(1, 70)}The culprit is ERR_QUOTA_77.\n{sections(99, 70)}")])
    assert "ERR_QUOTA_77" in (await api.search("ERR_QUOTA_77"))["results"][0]["passage"]


async def test_what_a_later_session_changed_comes_first(api):
    earlier = "The upload timeout is 30 seconds. The upload timeout is set in config/upload.toml for every environment."
    later = "Large files kept failing on slow lines, so I raised the upload timeout to 120 seconds and added a test."
    await api.capture_all([Session("b", day=9).answer(later), Session("a").answer(earlier)])
    await api.embedded()
    assert await api.found("what is the upload timeout?") == [later, earlier]
    text = (await api.context("what is the upload timeout?"))["text"]
    assert text.index("120 seconds") < text.index("30 seconds")


async def test_an_answer_is_found_by_the_meaning_of_its_prompt_until_that_is_forgotten(api):
    said = "Done. I set the flag to false in both files, rebuilt everything, and checked the result by hand twice."
    asked = (await api.capture_all([Session().prompt("stop the kitten pictures from showing up")]))[0]
    await api.ok("POST", "/v1/capture", Session(day=2).answer(said))
    await api.embedded()
    assert await api.found("hide cat photos") == [said]
    await api.ok("DELETE", f"/v1/memories/{asked['id']}")
    assert await api.found("hide cat photos") == []


async def test_results_stop_where_the_matches_turn_weak(api):
    session = Session()
    other = "The footer of the landing page now has the new logo, and its links open in the same tab as before."
    await api.capture_all([session.answer(CAUSE), session.answer(other)])
    await api.embedded()
    assert await api.found("why did refunds double?") == [CAUSE]
    assert "footer" not in (await api.context("why did refunds double?"))["text"]


@pytest.mark.slow
async def test_a_question_about_a_name_that_never_came_up_finds_nothing(api):
    session = Session()
    await api.capture_all([session.answer(CAUSE), *(session.answer(sections(seed * 20, 20)) for seed in range(12))])
    await api.embedded()
    assert await api.found("How do we report payments to Salesforce?") == []
    assert (await api.found("Why does the Stripe webhook book a refund twice?"))[0] == CAUSE


async def test_asking_where_we_left_off_brings_the_latest_answers(api):
    await api.capture_all([Session("a").answer(CAUSE), Session("b", day=5).answer(COMMITTED)])
    await api.embedded()
    assert (
        await api.found("Where did we leave off?")
        == await api.found("where did we stop last time")
        == [COMMITTED, CAUSE]
    )


async def test_a_prompt_in_another_language_brings_the_answer_and_a_routine_one_nothing(settings):
    model = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    async with running(settings, partial(load_embedder, model, settings.engine, settings.model_cache)) as api:
        await api.capture_all([Session("a").answer(CAUSE), Session("b").answer(COMMITTED)])
        await api.embedded()
        for number, typed in enumerate(
            ["Por que os reembolsos são cobrados em dobro?", "为什么退款会被重复记账两次？"]
        ):
            assert CAUSE in context_of(await post(api, prompt(typed, f"s-{number}"), project="shop"))
        for typed in ("ok, continue", "commit and push", "faça isso de novo", "好，继续吧"):
            assert await post(api, prompt(typed, "s-9"), project="shop") == {}


async def test_a_session_is_told_its_own_answer_only_after_a_compaction(api):
    await post(api, event("SessionStart", source="startup"))
    for said in (CAUSE, *(f"{COMMITTED} That was step {number}." for number in range(3))):
        await post(api, event("Stop", last_assistant_message=said))
    asking = prompt("why do refunds double when the webhook is retried?")
    assert await post(api, asking) == {}
    briefing = context_of(await post(api, event("SessionStart", source="compact")))
    assert CAUSE in briefing + context_of(await post(api, asking))

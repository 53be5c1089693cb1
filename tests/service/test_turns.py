"""An answer is tied to the prompt that it answers, and to the files that its turn changed."""

import random

import pytest

from memory_service.service.runtime import rules
from tests.reliability.embedded import faults_in
from tests.support.databases import connected, everything_stored
from tests.support.sessions import Session
from tests.support.stores import all_records, exported, forget, imported, lines_of

RETRY = "The webhook is retried without a key, so each delivery books again. It now carries one."
EXPORT = "The report is streamed row by row now, and no longer held whole in memory."


def two_turns(session):
    return [
        session.prompt("Why do the zanzibar refunds double?"),
        session.edit("src/queue.py"),
        session.edit("src/hooks.py", "src/queue.py"),
        session.answer(RETRY),
        session.prompt("Make the quokka export lighter"),
        session.prompt("and keep its format"),
        session.edit("src/report.py"),
        session.answer(EXPORT),
        session.prompt("Rename the walrus flag"),
        session.edit("src/flags.py"),
        session.edit("docs/flags.md"),
        session.short_answer("Renamed."),
        session.prompt("thanks"),
        session.short_answer("Welcome."),
    ]


async def ties(api, project="shop"):
    """Each ordinary record, with its files, its copy of a prompt, and the prompts that it is linked to."""
    lines = lines_of(await exported(api, project=project))
    texts = {line["id"]: line["content"] for line in lines if line["type"] == "memory"}
    return {
        line["content"]: (
            sorted(line["metadata"].get("files", [])),
            line.get("prompt"),
            [texts[link["to_id"]] for link in lines if link.get("from_id") == line["id"]],
        )
        for line in lines
        if line.get("tier") == "warm"
    }


def tied_to(prompt, *files):
    return list(files), prompt, [prompt]


TIES = {
    RETRY: tied_to("Why do the zanzibar refunds double?", "src/hooks.py", "src/queue.py"),
    EXPORT: tied_to("and keep its format", "src/report.py"),
    "Changed src/flags.py, docs/flags.md.\nRenamed.": tied_to(
        "Rename the walrus flag", "docs/flags.md", "src/flags.py"
    ),
}


async def by_words(api, query):
    results = (await api.search(query, explain=True))["results"]
    return [hit["content"] for hit in results if hit["explain"]["bm25"]]


async def test_the_prompt_and_the_files_of_a_turn_find_its_answer(api, database_url):
    await api.capture_all(two_turns(Session()))
    assert await ties(api) == TIES
    assert await by_words(api, "zanzibar") == [RETRY]
    await api.embedded()
    assert (await api.found("what do we know about src/queue.py?"))[0] == RETRY
    assert "Changed: src/queue.py" in (await api.context("what do we know about src/queue.py?"))["text"]
    (changes, *_) = (await api.search("flags.md"))["results"]
    assert (changes["kind"], changes["metadata"].get("outcome")) == ("execution_fact", None)
    assert "zanzibar" not in str(await api.search("zanzibar")).replace("'query': 'zanzibar'", "")
    assert await faults_in(database_url) == {}


@pytest.mark.parametrize("seed", range(4))
async def test_the_order_of_arrival_does_not_matter(api, seed):
    captures = two_turns(Session())[:8]
    random.Random(seed).shuffle(captures)
    for capture in captures:
        await api.capture(**capture)
    assert await ties(api) == {answer: TIES[answer] for answer in (RETRY, EXPORT)}


async def test_edits_that_arrive_after_a_short_answer_are_named_in_one_record(api):
    prompt, first, second, answer = two_turns(Session())[8:12]
    for capture in (answer, first, prompt, second):
        await api.capture(**capture)
    assert list((await ties(api)).items()) == list(TIES.items())[2:]


async def test_a_plan_is_tied_and_does_not_end_its_turn(api):
    session = Session()
    prompt, edit = session.prompt("Plan the cache"), session.edit("a.py")
    await api.capture_all(
        [prompt, edit, session.record("plan", "# Cache"), session.edit("b.py"), session.answer(RETRY)]
    )
    assert await ties(api) == {
        "# Cache": tied_to("Plan the cache", "a.py"),
        RETRY: tied_to("Plan the cache", "a.py", "b.py"),
    }


async def test_a_retry_replays_the_answer_with_its_files(api):
    captures = two_turns(Session())
    first = await api.capture_all(captures)
    assert first[3]["metadata"] == {"files": ["src/queue.py", "src/hooks.py"]}
    assert await api.capture_all(captures) == first
    assert len(await all_records(api)) == len(captures) + 1


async def test_pruning_the_prompts_changes_nothing(api):
    await api.capture_all(two_turns(Session()))
    await api.embedded()

    async def seen():
        searches = [await api.search(query) for query in ("zanzibar refunds", "walrus", "src/report.py")]
        return [[(hit["id"], hit["score"]) for hit in one["results"]] for one in searches], await api.context(
            project="shop"
        )

    before = await seen()
    await forget(api, tiers=["cold"], until="2027-01-01")
    assert len(await all_records(api)) == 3
    assert await seen() == before


@pytest.mark.parametrize("how", ["id", {"kinds": ["user_prompt"]}, {"session_id": "s-1", "tiers": ["cold"]}])
async def test_forgetting_a_prompt_removes_its_copy_and_its_words(api, database_url, how):
    stored = await api.capture_all(two_turns(Session()))
    await api.embedded()
    if how == "id":
        for prompt in (stored[0], stored[4], stored[8]):
            await api.ok("DELETE", f"/v1/memories/{prompt['id']}")
    else:
        await forget(api, **how)
    everything = str(await everything_stored(database_url))
    assert [word for word in ("zanzibar", "quokka", "walrus") if word in everything] == []
    assert await by_words(api, "zanzibar walrus") == []
    assert await by_words(api, "queue.py webhook") != []
    await api.embedded()
    assert await faults_in(database_url) == {}


async def test_no_earlier_prompt_takes_the_place_of_a_forgotten_one(api):
    session = Session()
    late, prompt, answer = session.prompt("An earlier thought"), session.prompt("The secret"), session.answer(RETRY)
    stored = await api.capture_all([prompt, answer])
    await api.ok("DELETE", f"/v1/memories/{stored[0]['id']}")
    await api.capture(**late)
    assert await ties(api) == {RETRY: ([], None, [])}


async def test_forgetting_a_short_answer_removes_it_from_the_record_of_its_changes(api):
    stored = await api.capture_all(two_turns(Session())[8:12])
    await api.ok("DELETE", f"/v1/memories/{stored[-1]['id']}")
    assert await api.listed() == ["Changed src/flags.py, docs/flags.md."]


async def test_a_new_tokeniser_and_an_import_keep_the_words_of_the_turn(api, database_url):
    await api.capture_all(two_turns(Session()))
    await forget(api, tiers=["cold"])
    export = await exported(api)
    await forget(api, project="shop")
    await imported(api, export, restore=True)
    assert await exported(api) == export
    assert await by_words(api, "zanzibar") == [RETRY]
    async with connected(database_url) as connection:
        for table in ("word_lists", "totals"):
            await connection.execute(f"UPDATE {table} SET rules = $1", rules.VERSION - 1)
    await api.service.indexer.apply_new_rules()
    assert await by_words(api, "zanzibar") == await by_words(api, "hooks") == [RETRY]

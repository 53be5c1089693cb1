"""A briefing says what a colleague would: the rules, the latest work, what is left open, and what is failing."""

import re

import pytest

from tests.support.sessions import Session

LOCKS = "We use advisory locks for the billing queue."
HAND_OVER = "Invoices now have a currency column, and new rows fill it.\n\nStill to do: backfill the 2024 rows."


async def start(api, session="new", source="startup", agent="claude-code"):
    payload = {"hook_event_name": "SessionStart", "session_id": session, "source": source}
    reply = await api.ok("POST", f"/v1/hooks/{agent}", payload, project="shop")
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def scripted(how_many, answer="The nightly job ran, and found nothing that needs a change."):
    sessions = [Session(f"script-{number}", day=2 + number) for number in range(how_many)]
    return [one for s in sessions for one in (s.prompt(f"Run the nightly job for {s.name}"), s.answer(answer))]


async def test_a_session_is_told_by_its_request_outcome_commits_and_what_it_left_open(api):
    session = Session()
    await api.capture_all(
        [
            session.prompt("Add a currency to invoices"),
            session.record("commit", "Commit a1b2c3d: Add the currency column\n\nA long explanation."),
            session.record("pull_request", "Pull request #12: Currencies\nhttps://example.test/pull/12"),
            session.answer(HAND_OVER),
        ]
    )
    assert (
        "\n Asked: Add a currency to invoices"
        "\n Outcome: Invoices now have a currency column, and new rows fill it."
        "\n Left open: Still to do: backfill the 2024 rows."
        "\n Commits: a1b2c3d: Add the currency column"
        "\n Pull requests: #12: Currencies\n"
    ) in await start(api)


async def test_a_session_that_moved_on_gives_an_answer_its_own_request_and_an_amended_commit_once(api):
    session = Session()
    await api.capture_all(
        [
            session.prompt("Add a currency to invoices"),
            session.answer("Invoices now have a currency column."),
            session.prompt("Why is the tax test flaky?"),
            session.answer("Shall I look into it?"),
            session.prompt("yes, go ahead"),
            session.answer("It reads the clock twice. " * 20),
            session.prompt("commit this"),
            session.record("commit", "Commit a1b2c3d: Freeze the clock"),
            session.record("commit", "Commit e4f5a6b: Freeze the clock"),
            session.answer("Committed."),
        ]
    )
    text = await start(api)
    assert "invoices\n Then asked: Why is the tax test flaky?\n Earlier: It reads the clock twice." in text
    assert "\n Commits: e4f5a6b: Freeze the clock\n" in text


async def test_a_run_that_passed_on_an_earlier_day_has_its_own_date(api):
    await api.capture_all([Session("old", day=-3).run("mypy", "success"), Session().run("pytest", "success")])
    assert re.search(r"Last passed: `pytest`; `mypy` \(\d{4}-\d\d-\d\d\)\n", await start(api))


@pytest.mark.parametrize("source", ["resume", "compact"])
async def test_a_session_that_comes_back_gets_its_own_work_first(api, source):
    own = Session("own")
    await api.note(LOCKS, project="shop")
    await api.capture_all([own.prompt("Add a currency to invoices"), own.answer(HAND_OVER), *scripted(6)])
    await api.capture(**own.prompt("Now convert the totals too"))
    text = await start(api, "own", source)
    parts = ("Add a currency", "backfill the 2024 rows", "convert the totals", LOCKS, "nightly")
    places = [text.index(part) for part in parts]
    assert places == sorted(places)
    assert "backfill" not in await start(api)


async def test_a_session_that_is_compacted_in_its_first_turn_gets_its_request(api):
    await api.capture(**Session("own").prompt("Add a currency to invoices"))
    assert (await start(api, "own", "compact")).count("Add a currency to invoices") == 1
    assert "currency" not in await start(api)


async def test_faults_that_were_fixed_are_not_presented_as_open(api):
    session = Session()
    report = session.record("dispatch", "Three faults: a leaked cursor, a missing index, an unchecked total.")
    await api.capture_all([session.prompt("Review the ledger"), report, session.answer("All three are fixed.")])
    await api.capture("The nightly import is half done.", kind="dispatch_summary", project="shop")
    text = await start(api)
    assert ["leaked cursor" in text, "All three are fixed." in text, "half done" in text] == [False, True, True]


async def test_it_names_the_failing_tests_and_says_in_a_line_what_passed(api):
    session = Session()
    await api.capture_all(
        [
            Session("old", day=-30).run("cargo test", "failure", failing=["test_mended"]),
            Session("elsewhere", day=-2, branch="merged").run("go test", "failure", failing=["test_mended"]),
            session.run("pytest tests/test_tax.py", "failure", failing=["test_mended"]),
            session.run("npm test", "failure", "lots of output", folder="apps/api", failing=["cart adds", "cart sums"]),
            session.run("npm test", "success", "12 passed", folder="apps/web"),
            session.run("ruff check && pytest", "success"),
            session.run("cargo build --release", "failure", "error in test_mended"),
            session.run("cargo build --quiet", "success"),
            session.run("make lint", "unknown"),
            session.run("git push", "success", "To example.test:shop.git"),
        ]
    )
    text = await start(api)
    assert "Failing when last run: `npm test` in apps/api\n cart adds, cart sums\n" in text
    assert "Last passed: `cargo build --quiet`; `ruff check && pytest`; `npm test` in apps/web (12 passed)\n" in text
    assert [part for part in ("test_mended", "unknown", "make lint", "push", "example.test") if part in text] == []


@pytest.mark.parametrize(("agent", "most_bytes"), [("claude-code", 9_000), ("codex", 7_500)])
@pytest.mark.slow
async def test_one_decision_outlasts_hundreds_of_answers_and_choices_in_any_language(api, agent, most_bytes):
    await api.note(LOCKS, project="shop", occurred_at="2020-01-01")
    answer = "账单队列现在使用咨询锁。" * 300 + "\n\n下一步：\n- 回填去年的数据"
    session = Session(day=0)
    choices = [session.record("choice", f"Which lock for queue {n}? " + chr(0x4E00 + n) * 500) for n in range(100)]
    await api.capture_all([*choices, *scripted(100, answer)])
    text = await start(api, agent=agent)
    assert len(text.encode()) <= most_bytes
    assert LOCKS in text
    assert text.count("Left open: 下一步： - 回填去年的数据") == 5


@pytest.mark.parametrize(
    ("agent", "source", "again"),
    [("claude-code", "compact", False), ("claude-code", "clear", False), ("gemini", "clear", True)],
)
async def test_after_starting_over_a_session_is_taken_to_know_only_its_new_briefing(api, agent, source, again):
    async def brought(text):
        event = "BeforeAgent" if agent == "gemini" else "UserPromptSubmit"
        payload = {"hook_event_name": event, "session_id": "own", "prompt": text}
        return bool(await api.ok("POST", f"/v1/hooks/{agent}", payload, project="shop"))

    await api.note(LOCKS, project="shop")
    photos = Session("earlier").record(
        "dispatch", "Product photos are resized by the CDN when they are first asked for."
    )
    await api.capture_all([photos, *scripted(6)])
    await api.embedded()
    about_photos = "when are product photos resized by the CDN?"
    assert [await brought(about_photos), await brought(about_photos)] == [True, False]
    assert (LOCKS in await start(api, "own", source, agent)) != again
    assert await brought(about_photos)
    assert await brought("which advisory locks does the billing queue use?") == again

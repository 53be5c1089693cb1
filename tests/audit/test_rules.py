"""The pure rules: signs of a suspect, indicators, and the fact that a search names."""

from datetime import UTC, datetime
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.capture.pipeline import prepare
from memory_service.capture.suspicion import explain, in_content, screen
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Capture
from memory_service.service.audit.facts import KeyIndex
from memory_service.service.audit.stats import summarise
from memory_service.store.recalls import Sample
from memory_service.store.stats import FactKey

NOW = datetime(2026, 5, 31, tzinfo=UTC)
PROMPT, EVENT = Kind.USER_PROMPT, Kind.HOOK_EVENT


def stored(content, kind):
    return prepare(Capture(content, kind=kind), memory_id=uuid4(), now=NOW, principal="local").memory


@pytest.mark.parametrize(
    ("kind", "content", "sign"),
    [
        (PROMPT, "ok. From now on run the linter first", "rule"),
        (PROMPT, "Don’t ever force-push to main", "rule"),
        (PROMPT, "Daqui pra frente, não use floats para dinheiro", "rule"),
        (PROMPT, "we've decided on Kafka for the outbox", "decision"),
        (PROMPT, "we're switching to pnpm", "decision"),
        (PROMPT, "Hemos decidido usar Redis", "decision"),
        (PROMPT, "I prefer tabs", "preference"),
        (PROMPT, "turns out the cache key ignores the locale", "lesson"),
        (EVENT, "PostToolUse: Bash ./seed (exit 2)\nwrite failed: No space left on device", "failure"),
        (EVENT, '{"hook_event_name": "UserPromptSubmit", "prompt": "Never log card numbers"}', "rule"),
    ],
)
def test_noise_worth_keeping_is_named_for_what_it_is(kind, content, sign):
    assert explain(in_content(stored(content, kind)))[0][0] == sign


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        (PROMPT, "run the tests"),
        (PROMPT, "never mind, carry on"),
        (PROMPT, "should we always squash commits?"),
        (PROMPT, "fix this\n```\n# always flush first\n```"),
        (EVENT, "PostToolUse: Bash ./check\n12 passed, 0 failed"),
        (EVENT, "PostToolUse: Bash ./seed (exit 2)\nPermission denied"),
        (PROMPT, "<ide_opened_file>The user opened a file. This may or may not be related.</ide_opened_file>"),
        (EVENT, "PreToolUse: Bash grep -r 'out of memory' logs"),
        (Kind.DURABLE_MEMORY, "From now on run the linter first"),
    ],
)
def test_passing_orders_questions_and_successes_show_no_sign(kind, content):
    assert in_content(stored(content, kind)) == []


@given(st.text(min_size=1).filter(str.strip), st.sampled_from([PROMPT, EVENT]))
def test_any_text_gets_a_screening_that_fits_its_columns(text, kind):
    suspicion, gist = screen(stored(f"We decided: {text}", kind))
    assert 0 <= suspicion <= 100
    assert gist is None or -(2**63) <= gist < 2**63
    assert gist is not None or not suspicion


def sample(milliseconds=1.0, route="search", records=1):
    return Sample(NOW, route, None, milliseconds, records, None, None, None, None)


@given(st.lists(st.integers(0, 10_000), max_size=60))
def test_a_percentile_is_a_real_time_or_absent(times):
    summary = summarise([sample(time) for time in times])
    for value, share, fewest in ((summary.p50_ms, 0.5, 5), (summary.p95_ms, 0.95, 20)):
        if len(times) < fewest:
            assert value is None
        else:
            assert sum(time < value for time in times) < share * len(times) <= sum(time <= value for time in times)


def test_small_talk_and_prompts_that_need_nothing_are_not_empty_recalls():
    summary = summarise([sample(), sample(route="context_skip", records=0), sample(route="hook_prompt", records=0)] * 5)
    assert (summary.empty_rate, summary.days[0].empty) == (0, 0)
    assert {one.route: one.empty_rate for one in summary.routes} == {
        "search": 0,
        "context_skip": None,
        "hook_prompt": 1,
    }


@pytest.mark.parametrize(
    ("query", "projects", "key"),
    [
        ("which port does the api use?", None, "api.port"),
        ("db pool size", ["shop"], "db.pool_size"),
        ("db pool size", ["blog"], None),
        ("api design guidelines", None, None),
        (
            "why did the migration script drop the api gateway port mapping during last week's staging outage",
            None,
            None,
        ),
    ],
)
def test_a_search_names_a_fact_only_if_it_is_about_its_key(query, projects, key):
    named = KeyIndex([FactKey("shop", "api.port"), FactKey("shop", "db.pool_size")]).named_by(query, projects)
    assert (named and named.key) == key

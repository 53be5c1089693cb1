"""Hiding is a rule of retrieval, not deletion."""

import pytest

DECISION = "We use advisory locks for the billing queue."


def chatter(count):
    """Noise about the decision's own subject, marked in each of the ways that a caller can."""
    ways = [
        ("why does the billing queue lock time out, attempt {}?", {"source": "hook:UserPromptSubmit"}),
        ("PostToolUse Edit billing/queue/locks.py line {}", {"source": "claude-code-hook"}),
        ("can you fix the billing queue locks please, try {}", {}),
        ("advisory locks billing queue {}", {"thought_type": "prompt"}),
        ("billing queue locks checked {}", {"kind": "hook_event"}),
    ]
    return [{"content": ways[n % 5][0].format(n), "session_id": "s", **ways[n % 5][1]} for n in range(count)]


async def test_two_thousand_prompts_and_events_do_not_bury_one_decision(api, cli):
    await api.capture(DECISION, thought_type="decision", session_id="s")
    await api.capture_all(chatter(1990))
    for item in chatter(9):
        await api.capture(**item)
    await cli("capture", "can you look at the billing queue locks again?")
    quiet = await api.search("billing queue locks")
    assert [hit["content"] for hit in quiet["results"]] == await api.listed() == [DECISION]
    assert quiet["withheld"] == 100
    loud = await api.search("billing queue locks", include_noise=True, limit=50)
    assert sum(hit["noise"] for hit in loud["results"]) >= 49
    assert loud["withheld"] == 0
    assert len(await api.listed(include_noise=True, limit=200)) == 200


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, {"decision", "cold result"}),
        ({"include_noise": True}, {"decision", "cold result", "prompt", "event"}),
        ({"kinds": ["user_prompt"]}, {"prompt"}),
        ({"kinds": ["User Prompt", "durable-memory"]}, {"prompt", "decision"}),
        ({"kinds": ["user_prompt"], "include_noise": False}, set()),
        ({"tiers": ["cold"]}, {"cold result"}),
        ({"session_id": "s", "tags": ["t"]}, {"decision", "cold result"}),
    ],
)
async def test_search_and_recent_leave_noise_out_unless_asked(api, filters, expected):
    placements = {
        "decision": {"thought_type": "decision"},
        "cold result": {"source": "ci", "tier": "cold"},
        "prompt": {"source": "prompt"},
        "event": {"source": "hook"},
    }
    for name, placement in placements.items():
        await api.capture(f"billing {name}", session_id="s", tags=["t"], **placement)
    wanted = {f"billing {name}" for name in expected}
    assert set(await api.found("billing", **filters)) == set(await api.listed(**filters)) == wanted


async def test_noise_changes_neither_the_results_of_a_search_nor_their_scores(api):
    notes = ["Is the billing queue locked?", DECISION, "The queue drains at night.", "Locks expire after a minute."]
    for minute, note in enumerate(notes):
        await api.note(note, session_id="s", occurred_at=f"2026-05-01T10:0{minute}:00Z")
    before = await api.search("billing queue locks", explain=True)
    between = [item | {"occurred_at": f"2026-05-01T10:0{n % 4}:30Z"} for n, item in enumerate(chatter(60))]
    await api.capture_all(between)
    await api.embedded()
    after = await api.search("billing queue locks", explain=True)
    assert len(before["results"]) == 4
    assert after["results"] == before["results"]
    assert (before["withheld"], after["withheld"]) == (0, 60)


async def test_withheld_counts_only_noise_that_passes_the_filters_and_holds_the_words(api):
    await api.capture_all([item | {"project": "shop"} for item in chatter(5)])
    await api.capture("why is the logo blurry?", source="prompt", project="shop")
    await api.capture("why is the billing queue locked?", source="prompt", project="blog")
    assert (await api.search("billing queue locks", project="shop"))["withheld"] == 5
    assert (await api.search("billing queue locks"))["withheld"] == 6
    assert (await api.search("billing queue locks", session_id="other"))["withheld"] == 0


async def test_a_correction_moves_a_record_in_and_out_of_recall_and_keeps_its_past(api):
    prompt = await api.capture("invoices always go out in euros", source="prompt")
    path = f"/v1/memories/{prompt['id']}"
    promoted = await api.ok("PATCH", path, {"kind": "durable_memory"})
    assert (promoted["tier"], promoted["noise"], promoted["placement"]["basis"]) == ("durable", False, "correction")
    await api.embedded()
    assert await api.found("which currency do we bill in?") == await api.listed() == [prompt["content"]]
    await api.ok("PATCH", path, {"kind": "user_prompt"})
    assert await api.found("invoices euros") == await api.listed() == []
    history = await api.ok("GET", f"{path}/history")
    assert [one["kind"] for one in history["placements"]] == ["durable_memory", "user_prompt"]


async def test_a_chosen_tier_outlasts_a_new_kind(api):
    note = await api.note("Deploys go out on Tuesdays.", tier="warm")
    changed = await api.ok("PATCH", f"/v1/memories/{note['id']}", {"kind": "hook_event"})
    assert (changed["kind"], changed["tier"], changed["noise"]) == ("hook_event", "warm", False)

"""Each view, used as a person would."""

import re

from playwright.async_api import expect

from tests.support.scene import LOCKS, RULE, hours_ago, recall_as_agents_do


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def panel(page, name):
    return page.get_by_role("region", name=name, exact=True)


async def test_an_empty_store_says_how_to_begin(page, api):
    await page.visit()
    await expect(page.locator("main")).to_contain_text("memory-service connect claude-code")

    await api.capture("run the tests", kind="user_prompt")
    await button(page, "Look again").click()
    await page.get_by_role("link", name="Show prompts and hook events").click()
    await expect(page.locator(".record .text")).to_have_text(["run the tests"])


async def test_search_is_quiet_until_noise_is_switched_on_and_the_url_holds_it(page, scene):
    await page.visit()
    await page.get_by_role("searchbox").fill("billing queue locks")
    await page.keyboard.press("Enter")
    await expect(page.locator(".notice")).to_contain_text(re.compile(r"\d+ noise records match"))
    await expect(page.locator(".record", has_text=LOCKS).locator("mark")).to_have_text(["billing", "queue", "lock"])
    noise = page.locator(".record[data-noise]")
    await expect(noise).to_have_count(0)

    await page.get_by_role("switch", name="Include noise").check()
    await expect(noise.first).to_be_visible()
    await page.reload()
    await expect(noise.first).to_be_visible()
    await expect(page.get_by_role("searchbox")).to_have_value("billing queue locks")
    await page.go_back()
    await expect(page.get_by_role("switch", name="Include noise")).not_to_be_checked()
    await expect(noise).to_have_count(0)


async def test_filters_narrow_the_list_and_a_refused_one_is_explained(page, scene):
    await page.visit()
    texts = page.locator(".record .text")
    await page.get_by_label("Project").select_option("blog")
    await expect(texts).to_have_text([re.compile("Hugo")])
    await page.get_by_label("Project").select_option("shop")
    await expect(texts.nth(5)).to_be_visible()

    await button(page, "Filters").click()
    await page.get_by_label("Tags").fill("postgres")
    await page.get_by_label("To", exact=True).fill(scene.locks["occurred_at"][:10])
    await button(page, "Apply").click()
    await expect(texts).to_have_text([LOCKS])

    await page.visit("search?q=locks&since=yesterday-ish")
    await expect(page.get_by_role("alert")).to_contain_text("since")
    await expect(page.get_by_role("searchbox")).to_have_value("locks")


async def test_long_lists_and_long_sessions_page_back_to_their_first_record(page, api):
    steps = [
        {"content": f"step {n}", "kind": "hook_event", "session_id": "s", "occurred_at": hours_ago(9 - n / 1e5)}
        for n in range(230)
    ]
    await api.capture_all(steps)

    await page.visit("search?noise=1")
    await button(page, "Show older records").click()
    await expect(page.locator(".record .text")).to_have_text([f"step {n}" for n in range(229, 169, -1)])
    await page.visit("session?id=s&noise=1")
    await button(page, "Show earlier records").click()
    await expect(page.locator(".record .text")).to_have_text([f"step {n}" for n in range(230)])
    await expect(button(page, "Show earlier records")).to_have_count(0)


async def test_a_replayed_query_opens_as_two_answers_side_by_side(page, api, scene):
    await api.search("billing queue locks", project="shop")
    both = await api.ok("POST", "/v1/audit/compare", {"query": "billing queue locks", "project": "shop"})

    await page.visit("compare")
    await page.get_by_role("link", name="billing queue locks").click()
    ordinary, everything = panel(page, "Ordinary recall"), panel(page, "With everything")
    await expect(ordinary.locator(".text")).to_have_text([hit["passage"] for hit in both["ordinary"]])
    await expect(everything.locator(".text")).to_have_text([hit["passage"] for hit in both["everything"]])
    assert await ordinary.get_by_text("pushed out").count() == len(both["pushed_out"]) > 0
    assert (await ordinary.bounding_box())["y"] == (await everything.bounding_box())["y"]


async def test_a_session_is_told_in_order_with_its_noise_folded(page, scene):
    await page.visit("sessions")
    await expect(page.locator(".record")).to_have_count(3)
    await page.get_by_role("link", name="customers got charged twice").click()
    shown = page.locator(".timeline .record .text:visible")
    await expect(shown).to_contain_text(["Tests failed", "Traced the double charge", "Tests passed", "Deploy finished"])
    await expect(shown).to_have_count(4)

    await page.get_by_text("1 prompt, 3 hook events").click()
    await expect(shown).to_have_count(8)
    await page.get_by_role("switch", name="Unfold noise").check()
    await expect(shown).to_have_count(14)

    await page.visit(f"record?id={scene.rule['id']}")
    await page.get_by_role("link", name="7c1e42b9").click()
    await expect(page.locator(".record:focus")).to_contain_text(RULE)


async def test_a_record_shows_its_reason_links_and_outcomes_and_is_corrected_and_forgotten(page, api, scene):
    path = f"/v1/memories/{scene.locks['id']}"
    await page.visit(f"record?id={scene.locks['id']}")
    await expect(page.locator(".reason")).to_contain_text(scene.locks["placement"]["reason"], ignore_case=True)
    await expect(panel(page, "Links").locator(".record")).to_contain_text(["earlier version", "related"])
    await expect(panel(page, "Outcomes")).to_contain_text("Held with 8 workers.")

    await button(page, "Correct").click()
    await page.get_by_label("Kind").select_option("execution_fact")
    await page.get_by_label("Branch").fill("")
    await button(page, "Save").click()
    await expect(panel(page, "History")).to_contain_text("local moved it from Memory, durable to Result, warm")
    assert (await api.ok("GET", path))["tags"] == ["billing", "postgres", "project:shop"]

    await button(page, "Forget").click()
    await page.keyboard.press("Enter")  # the focus is on Cancel
    await expect(page.get_by_role("dialog")).to_have_count(0)
    assert (await api.get(path)).status_code == 200
    await button(page, "Forget").click()
    await button(page, "Forget for good").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Search")
    assert (await api.get(path)).status_code == 404
    await page.go_back()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Not found")


async def test_suspects_are_promoted_and_dismissed_from_the_queue(page, api, scene):
    await page.visit("suspects")
    rule, crash = page.locator(".record", has_text=RULE), page.locator(".record", has_text="OOM-killed")
    await expect(rule).to_contain_text("It states a standing rule")

    await button(rule, "Promote").click()
    await expect(page.get_by_role("status")).to_contain_text("Promoted to durable")
    await button(crash, "Dismiss").click()
    await expect(rule.or_(crash)).to_have_count(0)
    assert RULE in await api.listed(limit=50)

    await page.get_by_role("link", name="Hook events").click()
    await expect(page.locator(".record .text")).to_have_text([re.compile("deadlock")])


async def test_facts_show_their_doubts_evidence_and_history_and_are_verified(page, api, scene):
    await recall_as_agents_do(api)
    await api.set_fact("ledger.id", 2**63 + 1, project="shop")
    await page.visit("facts?project=shop")
    rows = page.get_by_role("group", name="Current facts").locator("tbody tr")
    await expect(rows.filter(has_text="billing.retry_hours")).to_contain_text("Failed charges go back")
    await expect(rows.filter(has_text="ledger.id")).to_contain_text(str(2**63 + 1))
    await expect(panel(page, "Lookups that missed")).to_contain_text("api_port")
    await page.get_by_role("link", name="Stale").click()
    await expect(rows).to_have_text([re.compile("staging.version")])

    await panel(page, "Searches that a fact would have answered").get_by_role("link", name="api.port").click()
    await expect(panel(page, "History").locator("tbody code")).to_have_text(["7100", "7000"])
    await button(page, "Verify").click()
    await page.keyboard.type("asked the server\n")
    await expect(panel(page, "Details")).to_contain_text("asked the server")

    await page.visit("facts?project=shop&prefix=billing.")
    await expect(rows).to_have_count(2)
    await page.get_by_role("link", name="billing.worker.pooled").click()
    await expect(panel(page, "Evidence")).to_contain_text("Traced the double charge")


async def test_indicators_chart_what_was_measured_and_leave_the_rest_absent(page, api, scene):
    await api.search("billing")
    await page.visit("search?q=not+counted")
    await page.visit("indicators")
    await expect(page.locator(".tile .figure")).to_have_text(["1", "–", "–", "–"])

    await recall_as_agents_do(api)
    await page.get_by_role("link", name="7 days").click()
    await expect(page.locator(".tile .figure")).to_have_text(
        ["13", re.compile(r"[\d.,]+ ms"), re.compile("%"), re.compile("%")]
    )
    await expect(panel(page, "Recalls by day").get_by_role("img")).to_have_count(7)
    track = panel(page, "Share of each route").locator(".track").first
    drawn = (await track.locator("i").bounding_box())["width"] / (await track.bounding_box())["width"]
    assert round(drawn, 2) == round(7 / 13, 2)


async def test_the_reference_describes_every_route_and_links_to_its_types(page, api):
    paths = (await api.ok("GET", "/openapi.json"))["paths"]
    await page.visit("api")
    listed = await page.locator("summary:has(.badge) code").all_text_contents()
    assert sorted(listed) == sorted(path for path, methods in paths.items() for _ in methods)

    await page.get_by_text("/v1/search", exact=True).click()
    await page.reload()
    await expect(page.locator("details[open]")).to_contain_text(f"curl -X POST '{api.url}/v1/search'")
    await page.locator("details[open]").get_by_role("link", name="SearchReply").click()
    await expect(page.locator("details[open] .key").first).to_have_text("results")

"""Each view, used as a person would."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.async_api import expect

from tests.support.console import button, panel
from tests.support.databases import connected
from tests.support.hooks import post, prompt
from tests.support.scene import LOCKS, RULE, hours_ago, recall_as_agents_do

pytestmark = pytest.mark.slow


async def test_an_empty_store_says_how_to_begin(page, api):
    await page.visit()
    await expect(page.locator("main")).to_contain_text("connect claude-code")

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
    await page.get_by_label("Tags").fill("#postgres #billing")
    await page.get_by_label("To", exact=True).fill(scene.locks["occurred_at"][:10])
    await button(page, "Apply").click()
    await expect(texts).to_have_text([LOCKS])

    await page.visit("search?q=locks&since=yesterday-ish")
    await expect(page.get_by_role("alert")).to_contain_text("From is not a time")
    await expect(page.get_by_role("searchbox")).to_have_value("locks")


async def test_a_long_list_pages_back_and_back_restores_its_pages_and_scroll(page, api):
    steps = [
        {"content": f"step {n}", "kind": "hook_event", "session_id": "s", "occurred_at": hours_ago(9 - n / 1e5)}
        for n in range(160, 230)
    ]
    await api.capture_all(steps)

    await page.visit("search?noise=1")
    await button(page, "Show older records").click()
    await expect(page.locator(".record .text")).to_have_text([f"step {n}" for n in range(229, 169, -1)])
    await page.get_by_role("link", name="step 175").click()
    await expect(page.locator(".content")).to_have_text("step 175")
    await page.go_back()
    await expect(page.get_by_role("link", name="step 175")).to_be_in_viewport()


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
    await expect(panel(page, "History")).to_contain_text("local moved it from Memory, durable to Result, durable")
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


async def test_one_click_decides_one_suspect_and_each_decision_can_be_undone(page, api, scene):
    async def dismissed():
        return (await api.ok("GET", "/v1/audit/suspects", dismissed=True))["total"]

    await page.visit("suspects")
    rule, crash = page.locator(".record", has_text=RULE), page.locator(".record", has_text="OOM-killed")
    await expect(rule).to_contain_text("It states a standing rule")
    await expect(crash.locator("mark")).to_have_count(1)

    await button(rule, "Promote").click()
    await expect(rule).to_contain_text("Promoted to durable")
    assert RULE in await api.listed(limit=50)
    await button(crash, "Dismiss").dblclick(delay=150)
    await expect(page.locator(".outcome")).to_have_count(2)
    assert await dismissed() == 1
    await button(rule, "Undo").click()
    await expect(button(rule, "Promote")).to_be_visible()
    assert RULE not in await api.listed(limit=50)

    await page.get_by_label("Select all shown").check()
    await button(page, "Dismiss selected").click()
    await expect(page.get_by_role("status")).to_contain_text("Dismissed")
    assert await dismissed() == await page.locator(".record").count() > 2
    await page.get_by_role("link", name="Dismissed").click()
    await expect(crash).to_contain_text("Dismissed by local")
    await page.get_by_label("Select all shown").check()
    await button(page, "Undo selected").click()
    await expect(page.get_by_role("status")).to_contain_text("Put back")
    assert await dismissed() == 0


async def test_one_click_drops_a_rule(page, api):
    for number, typed in enumerate(["we use pnpm here, not npm", "from now on use npm"]):
        await post(api, prompt(typed, f"s-{number}"))
    await page.visit("rules")
    await expect(page.locator(".record").first).to_contain_text("It seems to reverse “we use pnpm here, not npm”")

    await button(page.locator(".record").last, "Drop").dblclick()
    await expect(page.locator(".record .text")).to_have_text(["from now on use npm"])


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
    await page.get_by_role("link", name="24 hours").click()
    await expect(panel(page, "Recalls by hour").get_by_role("img")).to_have_count(24)
    track = panel(page, "Share of each route").locator(".track").first
    drawn = (await track.locator("i").bounding_box())["width"] / (await track.bounding_box())["width"]
    assert round(drawn, 2) == round(7 / 13, 2)


@pytest.mark.parametrize("zone", ["Pacific/Chatham", "Pacific/Pago_Pago"])
async def test_tiles_and_charts_agree_in_the_readers_time_zone(browser, api, zone):
    await api.note(LOCKS)
    for query in ["billing queue"] * 4 + ["zeppelin"] * 2:
        await api.search(query)
    await api.ok("GET", "/v1/stats")  # which writes the log
    async with connected(api.service.settings.database_url) as connection:
        await connection.execute("UPDATE recalls SET at = at - interval '30 hours' WHERE query = 'zeppelin'")

    async with await browser.new_context(timezone_id=zone) as context:
        page = await context.new_page()
        for days, recalls in (("1", 4), ("7", 6), ("", 6)):
            await page.goto("about:blank")
            await page.goto(f"{api.url}/#/indicators?days={days}")
            await expect(page.locator(".tile .figure").first).to_have_text(str(recalls))
            titles = await page.locator(".column").evaluate_all("all => all.map(one => one.title)")
            assert sum(int(re.search(r"(\d+) recall", title)[1]) for title in titles) == recalls
        then = datetime.now(ZoneInfo(zone)) - timedelta(hours=30)
        assert next(title for title in titles if "2 empty" in title).startswith(f"{then:%b} {then.day}")


async def test_a_replayed_search_shows_its_filters_and_opens_as_that_search(page, api, scene):
    asked = {"project": "shop", "tags": ["billing"], "kinds": ["durable_memory", "user_prompt"], "since": "400d"}
    await api.search("billing queue locks", limit=2, metadata={"ticket": "SHOP-412"}, **asked)
    await api.search("billing queue", limit=3)

    await page.visit("compare")
    await expect(page.get_by_role("row").last).to_contain_text(re.compile("project: shop.*#billing.*0 of 1"))
    await page.get_by_role("link", name="billing queue locks").click()
    for _ in range(2):
        await expect(panel(page, "Ordinary recall").locator(".text")).to_have_text([LOCKS])
        await expect(page.get_by_label("Results each way")).to_have_value("2")
        await button(page, "Apply").click()
        await page.wait_for_selector("main[aria-busy=false]")
    await page.visit("compare")
    await page.get_by_role("link", name="billing queue", exact=True).click()
    await expect(panel(page, "Ordinary recall").locator(".text")).to_have_count(3)


async def test_choosing_a_project_keeps_what_was_typed(page, scene):
    for view in ("search", "sessions", "facts", "compare"):
        await page.visit(view)
        await page.get_by_role("searchbox").fill("billing")
        await page.get_by_label("Project").select_option("shop")
        await expect(page).to_have_url(re.compile("q=billing"))
        await expect(page.get_by_role("searchbox")).to_have_value("billing")


@pytest.mark.parametrize(("query", "word"), [("zeppelin", "zeppelins"), ("飞艇", "飞艇"), ("balao", "balão")])
async def test_a_preview_shows_the_words_that_matched(page, api, query, word):
    await api.note("".join(f"Step {n} is done.\n" for n in range(25)) + f"Last, we moor 那个{word} here.")
    await page.set_viewport_size({"width": 360, "height": 900})
    await page.visit(f"search?q={query}")
    await expect(page.locator(".record mark")).to_have_text(word)
    await expect(page.locator(".record mark")).to_be_in_viewport()

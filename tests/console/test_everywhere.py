"""What holds in every view: text stays text, phones, themes, the keyboard, keys and failures."""

from urllib.parse import urlencode

import pytest
from playwright.async_api import expect

from tests.support.hooks import post, prompt
from tests.support.scene import RULE

pytestmark = pytest.mark.slow

MARKUP = "<script>document.title=1</script><img/src=x/onerror=document.title=1>'\"&amp;#?%" + "w" * 120


async def views_full_of_markup(api):
    """Puts the markup wherever a caller can put text, and returns the views that show it."""
    where = dict.fromkeys(("project", "track", "branch", "agent_id", "principal", "session_id", "source"), MARKUP)
    note = await api.note(MARKUP, **where, tags=[MARKUP], metadata={MARKUP: MARKUP})
    await api.capture(f"From now on write {MARKUP}", kind="user_prompt", shared=True, **where)
    await post(api, prompt(f"From now on always write {MARKUP[:50]} first", MARKUP), project=MARKUP)
    await api.ok("POST", f"/v1/memories/{note['id']}/outcomes", {"result": "failure", "note": MARKUP})
    await api.set_fact(MARKUP, {MARKUP: MARKUP}, project=MARKUP, agent_id=MARKUP, note=MARKUP, evidence=[note["id"]])
    await api.search(MARKUP)
    await api.get("/v1/facts/lookup", params={"key": f"{MARKUP}2", "project": MARKUP})
    asked = urlencode({"q": MARKUP, "project": MARKUP, "noise": 1})
    return [
        *("search", f"search?{asked}", "compare", f"compare?{asked}", "sessions", "rules", "suspects", "facts"),
        f"record?id={note['id']}",
        f"session?{urlencode({'of': MARKUP, 'id': MARKUP, 'noise': 1})}",
        f"fact?{urlencode({'of': MARKUP, 'key': MARKUP})}",
    ]


async def go(page, view):
    await page.evaluate(
        "view => new Promise(drawn => { addEventListener('drawn', () => drawn()); location.hash = `/${view}` })", view
    )


async def test_stored_markup_stays_text(page, api):
    await page.visit("api")
    for view in await views_full_of_markup(api):
        await go(page, view)
        assert "<script>document.title=1</script><img" in await page.locator("main").inner_text(), view
        assert await page.locator("main :is(script, img)").count() == 0
        assert (await page.title()).endswith("· memory-service")

    attempt = "() => { try { document.createElement('p').innerHTML = '<b>' } catch (error) { return error.name } }"
    other = await page.context.new_page()  # where the breach is not held against this test
    await other.goto(api.url)
    assert await other.evaluate(attempt) == "TypeError"


async def test_no_view_is_wider_than_a_phone_or_a_tablet(page, api):
    views = [*await views_full_of_markup(api), "indicators", "keys", "api?at=search"]
    await page.visit("nowhere")
    for view in views:
        await go(page, view)
        for width in (360, 800):
            await page.set_viewport_size({"width": width, "height": 700})
            assert await page.evaluate("document.documentElement.scrollWidth") <= width, view
            await expect(page.get_by_role("link", name="API", exact=True)).to_be_in_viewport(ratio=1)


async def test_the_theme_follows_the_system_until_it_is_switched(page):
    async def is_dark():
        colour = await page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0]) < 128

    await page.visit()
    assert not await is_dark()
    await page.emulate_media(color_scheme="dark")
    assert await is_dark()
    await page.get_by_role("button", name="Switch light and dark").click()
    await page.visit()
    assert not await is_dark()


async def test_the_keyboard_alone_searches_opens_and_promotes(page, api, scene):
    async def tab_to(text):
        for _ in range(20):
            await page.keyboard.press("Tab")
            if text == await page.evaluate("document.activeElement.textContent || document.activeElement.id"):
                return
        raise AssertionError(f"Tab does not reach {text}")

    await page.visit("indicators")
    await tab_to("Skip to the content")
    await tab_to("Suspects")
    await page.keyboard.press("/")
    await expect(page.get_by_role("searchbox")).to_be_focused()
    await page.keyboard.type("retry a declined card\n")
    await expect(page.locator(".notice")).to_contain_text("withheld")
    await tab_to("noise")
    await page.keyboard.press("Space")
    await expect(page.locator(".record").first).to_contain_text(RULE)
    await expect(page.get_by_role("switch", name="Include noise")).to_be_focused()
    for key in ("j", "j", "k", "Enter"):
        await page.keyboard.press(key)
    await expect(page.locator(".content")).to_have_text(RULE)
    await tab_to("Promote")
    await page.keyboard.press("Enter")
    await expect(page.locator("article .badge")).to_have_text("durable")

    await page.keyboard.press("?")
    await expect(page.get_by_role("dialog")).to_contain_text("Next item")
    await page.keyboard.press("Escape")
    await expect(page.get_by_role("dialog")).to_have_count(0)


async def test_a_service_that_is_away_is_named_and_tried_again(page):
    await page.visit()
    await page.context.set_offline(True)
    await page.get_by_role("link", name="Suspects").click()
    await expect(page.get_by_role("alert")).to_contain_text("The service does not answer")

    await page.context.set_offline(False)
    await page.get_by_role("button", name="Try again").click()
    await expect(page.locator("main")).to_contain_text("Nothing to review")

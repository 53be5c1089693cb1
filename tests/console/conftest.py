import shutil

import pytest
from playwright.async_api import async_playwright, expect

from tests.support.scene import set_scene

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
async def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("The console's tests need Chromium, and there is none on PATH.")
    async with async_playwright() as playwright, await playwright.chromium.launch(executable_path=path) as browser:
        yield browser


@pytest.fixture
async def page(browser, api):
    """Its test fails on any script error, breach of the security policy, or request to another origin."""
    faults = []

    def on_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    async def visit(view=""):
        await page.goto("about:blank")
        await page.goto(f"{api.url}/#/{view}")
        await page.wait_for_selector("main[aria-busy=false]")

    async with await browser.new_context(timezone_id="UTC") as context:
        page = await context.new_page()
        page.on("console", on_message)
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(f"{api.url}/") or faults.append(request.url))
        page.visit = visit
        yield page
    assert faults == []


@pytest.fixture
async def scene(api):
    return await set_scene(api)

"""Who is signed in, whose each record is, and keys."""

import re

import pytest
from playwright.async_api import expect

from tests.support.console import button, sign_in
from tests.support.hooks import post, prompt
from tests.support.keys import grant, holders
from tests.support.scene import RULE

pytestmark = pytest.mark.slow

ANA, BEN = grant("writer", principal="ana"), grant("writer", principal="ben")


async def test_a_key_is_asked_for_and_a_reader_is_offered_only_reading(page, api):
    suspect = await api.capture(RULE, kind="user_prompt", project="shop", shared=True)
    await api.set_fact("api.port", 7000, project="shop")
    async with holders(api, grant("reader", principal="rita")) as (reader,):
        await page.visit("suspects")
        await page.keyboard.type("not-a-key\n")
        await expect(page.get_by_role("alert")).to_contain_text("not in force")
        await expect(button(page, "Sign out")).to_be_hidden()
        await page.keyboard.type(f" {reader.key.key} \n")
        await expect(page.locator(".record")).to_contain_text(RULE)
        await expect(page.get_by_label("Project").locator("option")).to_have_text(["All projects", "shop"])
        await expect(page.locator(".who")).to_have_text("ritareader")
        assert reader.key.key not in page.url

        for view in ("suspects", f"record?id={suspect['id']}", "fact?of=shop&key=api.port", "keys"):
            await page.visit(view)
            await expect(page.locator("main :is(button:not(.square), [type=checkbox])")).to_have_count(0)
        await expect(page.get_by_role("link", name="Keys")).to_have_count(0)
        await expect(page.get_by_role("switch", name="All users")).to_have_count(0)


async def test_back_after_signing_out_shows_nothing_that_the_key_read(page, api):
    await api.note("The zeppelin merger closes on Friday.", project="vault")
    async with holders(api, ANA) as (ana,):
        await sign_in(page, ana)
        await page.get_by_role("link", name="The zeppelin merger").click()
        await page.get_by_role("link", name="Sessions").click()
        await button(page, "Sign out").click()
        for _ in range(2):
            await expect(page.get_by_role("heading", level=1)).to_have_text("Enter an API key")
            await page.go_back()
            await page.wait_for_selector("main[aria-busy=false]")
            assert not re.search("zeppelin|vault", await page.content())


async def test_a_revoked_key_takes_its_projects_off_a_page_that_is_left_open(page, api):
    await api.note("The zeppelin merger closes on Friday.", project="vault")
    async with holders(api, grant(), ANA) as (admin, ana):
        await sign_in(page, ana)
        await expect(page.get_by_label("Project")).to_contain_text("vault")
        await admin.ok("DELETE", f"/v1/keys/{ana.key.id}")
        await page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        await expect(page.get_by_role("heading", level=1)).to_have_text("Enter an API key")
        assert not re.search("zeppelin|vault", await page.content())


async def test_an_admin_makes_a_key_sees_its_secret_once_and_revokes_it(page, api):
    await page.visit("keys")
    await button(page, "Make a key").click()
    await button(page, "Make it").click()
    await expect(page.get_by_role("dialog", name="The key of local")).to_contain_text("This tab now uses it")
    await button(page, "Close").click()
    await expect(page.locator(".who")).to_have_text("localadmin")

    await button(page, "Make a key").click()
    await page.get_by_label("Whose it is").fill("  ")
    await button(page, "Make it").click()
    await expect(page.get_by_role("alert")).to_have_text("Principal is blank; give a name.")
    await page.get_by_label("Whose it is").fill("chat")
    await page.get_by_label("Projects, with").fill("shop, blog,")
    await page.get_by_label("Expires on").fill("2999-03-04")
    await page.get_by_role("switch", name="For an application").check()
    await button(page, "Make it").click()
    secret = await page.get_by_role("dialog", name="The key of chat").locator("pre").inner_text()
    as_chat = {"authorization": f"Bearer {secret}"}
    assert (await api.get("/v1/me", headers=as_chat)).json()["user_id"] is None
    await button(page, "Close").click()
    row = page.get_by_role("row").filter(has_text="chat")
    await expect(row).to_contain_text(re.compile("writerapplicationblog, shopMar 4, 2999(?!Never)"))
    await expect(page.get_by_role("row").last).to_contain_text("AllNever")
    assert secret not in await page.content()

    await button(row, "Revoke").click()
    await button(page, "Revoke it").click()
    await expect(row).to_contain_text("revoked")
    assert (await api.get("/v1/me", headers=as_chat)).status_code == 401


async def test_a_person_shares_and_takes_back_their_own_record_and_session_and_no_others(page, api):
    async with holders(api, ANA, BEN) as (ana, ben):
        liking = await ana.capture("I like tabs.", thought_type="preference")
        decision = await ben.note("We deploy on Tuesdays.")
        await post(ana, prompt("rename the cart module"))
        await sign_in(page, ana)
        await expect(page.locator(".record .person")).to_have_text(["shared by ben", "private to ana"])

        for view, text in ((f"record?id={liking['id']}", "I like tabs."), ("session?id=s-1", "rename the cart module")):
            await page.visit(view)
            await button(page, "Share").click()
            await expect(button(page, "Take back")).to_be_visible()
            assert text in await ben.listed(include_noise=True)
            await button(page, "Take back").click()
            await expect(button(page, "Share")).to_be_visible()
            assert text not in await ben.listed(include_noise=True)

        await page.visit(f"record?id={decision['id']}")
        await expect(page.locator(".heading button")).to_have_text(["Correct"])


async def test_an_admin_sees_other_users_only_by_the_switch_which_stays_on(page, api):
    async with holders(api, grant(), ANA) as (admin, ana):
        await admin.note("We deploy on Tuesdays.")
        await ana.capture("I like tabs.", thought_type="preference")
        await ana.set_fact("editor", "vim", user_id="ana")
        await sign_in(page, admin, "search?principal=+")
        await expect(page.locator(".record .text")).to_have_text(["We deploy on Tuesdays."])

        await page.get_by_role("switch", name="All users").check()
        await expect(page.locator(".record", has_text="I like tabs.")).to_contain_text("private to ana")
        await page.get_by_role("link", name="Facts").click()
        await page.get_by_role("link", name="editor").click()
        await expect(page.locator(".content")).to_have_text('"vim"')


async def test_someone_who_works_alone_sees_nothing_of_users(page, api):
    liking = await api.capture("I like tabs.", thought_type="preference")
    await page.visit(f"record?id={liking['id']}")
    assert not re.search("(?i)share|private|sign|all users", await page.locator("body").inner_text())

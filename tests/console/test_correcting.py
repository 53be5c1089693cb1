"""A wrong note can be corrected, and facts say who."""

import json
import re

import pytest
from playwright.async_api import expect

from tests.support.console import button, panel
from tests.support.scene import RULE, hours_ago, recall_as_agents_do

pytestmark = pytest.mark.slow


async def test_a_new_text_keeps_the_rest_and_the_history_has_each_change(page, api):
    kept = {"kind": "execution_fact", "tier": "durable", "track": "q3", "branch": "main"}
    note = await api.capture("Refunds take a week.\r\nAsk ops.", tags=["money", "#7"], **kept)
    await page.visit(f"record?id={note['id']}")
    await button(page, "Correct").click()
    await page.get_by_label("Track").fill("q4")
    await button(page, "Save").click()
    await expect(page.get_by_role("status")).to_have_text("Corrected.")
    await expect(panel(page, "History")).to_contain_text("local changed the track from q3 to q4")

    await button(page, "Correct").click()
    await page.get_by_role("textbox", name="Text").fill("Refunds take a day.\nAsk ops.")
    await page.get_by_label("Tags").press("End")
    await page.keyboard.type(" #payments")
    await button(page, "Save").click()
    await expect(page.locator(".content")).to_contain_text("a day")
    await expect(panel(page, "History").locator("li")).to_contain_text(
        ["changed the text", "from ##7 #money to ##7 #money #payments", "changed the track", "local captured it"]
    )
    await expect(panel(page, "History").locator("del").first).to_have_text("week")
    (current,) = (await api.ok("GET", "/v1/recent"))["results"]
    assert {name: current[name] for name in kept} == kept | {"track": "q4"}
    await panel(page, "Details").get_by_role("link", name="##7").click()
    await expect(page.locator(".record .text")).to_contain_text(["a day"])


async def test_a_save_from_a_second_tab_is_noticed_and_not_overwritten(page, api):
    note = await api.note("Refunds take a week.")
    await page.visit(f"record?id={note['id']}")
    await button(page, "Correct").click()
    await page.get_by_label("Branch").fill("main")
    await api.ok("PATCH", f"/v1/memories/{note['id']}", {"content": "Refunds take a day."})
    await button(page, "Save").click()
    await expect(page.get_by_role("alert")).to_contain_text("Someone changed this record")
    await expect(page.get_by_role("alert").locator("ins")).to_have_text("day")
    assert await api.listed(branch="main") == []

    await button(page, "Save").click()
    await expect(page.locator(".content")).to_have_text("Refunds take a day.")
    assert await api.listed(branch="main") == ["Refunds take a day."]


async def test_a_refusal_speaks_of_the_page(page, api):
    promoted, replaced = [await api.capture(f"{RULE} {n}", kind="user_prompt") for n in range(2)]
    await page.visit(f"record?id={promoted['id']}")
    await api.ok("PATCH", f"/v1/memories/{promoted['id']}", {"tier": "warm"})
    await button(page, "Promote").click()
    await expect(page.get_by_role("status")).to_contain_text("no longer noise")

    await page.visit(f"record?id={replaced['id']}")
    await api.capture("Retry once.", kind="user_prompt", supersedes=replaced["id"])
    await button(page, "Promote").click()
    await expect(page.get_by_role("status")).to_contain_text("has a newer version, so recall would still leave it out")
    await page.reload()
    await expect(page.locator(".notice")).to_contain_text("and would if it were promoted")
    await expect(button(page, "Promote")).to_have_count(0)


async def test_a_fact_says_who_set_and_verified_each_whole_value_and_verifying_ends_its_staleness(page, api):
    long = "x" * 600
    for principal, digits in (("ana", "1.0"), ("ben", "0.12345678901234567890123")):
        fact = {"key": "k", "principal": principal, "value": [long, "N"], "stale_after": hours_ago(1)}
        body = json.dumps(fact).replace('"N"', digits)
        await api.put("/v1/facts", content=body, headers={"content-type": "application/json"})
        await api.ok("POST", "/v1/facts/verify", {"key": "k", "version": 1 + (principal == "ben"), "principal": "cy"})
    await api.put("/v1/facts", content=body, headers={"content-type": "application/json"})  # stale again
    await page.visit("fact?key=k")
    await expect(page.locator(".content")).to_contain_text("0.12345678901234567890123")

    await button(page, "Verify").click()
    await page.get_by_label("Check it again").fill("2999-03-04")
    await page.get_by_label("How you checked").fill("asked the server")
    await page.keyboard.press("Enter")
    await expect(panel(page, "History").locator("li")).to_contain_text(
        [
            *(
                "local verified version 2asked the server",
                "cy verified version 2",
                re.compile(f"ben set version 2.*{long}", re.S),
            ),
            *("cy verified version 1", re.compile(r"ana set version 1.*1\.0\s", re.S)),
        ]
    )
    await expect(panel(page, "History").locator("ins").last).to_contain_text("12345678901234567890123")
    await expect(page.locator("article .badge")).to_have_text(["verified", "shared by ben"])
    await expect(panel(page, "Details")).to_contain_text("Mar 4, 2999")


async def test_facts_are_listed_by_state_and_by_any_part_of_their_keys(page, api, scene):
    await recall_as_agents_do(api)
    await api.set_fact("ledger.id", 2**63 + 1, project="shop")
    await api.ok("DELETE", "/v1/facts", key="billing.worker.pooled", project="shop")
    await page.visit("facts")
    rows = page.get_by_role("group", name="Facts", exact=True).locator("tbody tr")
    await expect(rows.filter(has_text="billing.retry_hours")).to_contain_text("Failed charges go back")
    await expect(rows.filter(has_text="ledger.id")).to_contain_text(str(2**63 + 1))
    await expect(panel(page, "Lookups that missed")).to_contain_text("api_port")
    await expect(panel(page, "Searches that a fact would have answered")).to_contain_text("api.port")
    await page.get_by_role("link", name="Stale").click()
    await expect(rows).to_have_text([re.compile("staging.version")])

    await page.visit("facts?q=R")
    await expect(page.get_by_role("navigation", name="State").locator(".count")).to_have_text(["4", "1", "3", "1", "1"])
    await page.get_by_role("link", name="Retracted").click()
    await page.get_by_role("link", name="billing.worker.pooled").click()
    await expect(panel(page, "Evidence")).to_contain_text("Traced the double charge")
    await expect(panel(page, "History")).to_contain_text("It was retracted")


async def test_long_lists_of_facts_and_missed_lookups_say_their_totals_and_reach_their_ends(page, api):
    for number in range(51):
        await api.set_fact(f"set.{number:02}", number)
        await api.get("/v1/facts/lookup", params={"key": f"missed.{number % 21}"})
    await page.visit("facts")
    await expect(page.locator("footer.more span")).to_have_text(["50 of 51", "20 of 21"])
    await button(page, "Show more facts").click()
    await button(page, "Show more").click()
    await expect(page.locator("tbody tr")).to_have_count(51 + 21)
    await expect(page.locator("footer.more")).to_have_count(0)


async def test_viewing_a_fact_does_not_make_its_evidence_a_suspect(page, api):
    proof = await api.capture("ss -ltn shows port 7000", kind="hook_event")
    await api.set_fact("api.port", 7000, evidence=[proof["id"]])
    for _ in range(4):
        await page.visit("fact?key=api.port")
        await expect(panel(page, "Evidence")).to_contain_text("ss -ltn")
    assert (await api.ok("GET", "/v1/audit/suspects"))["results"] == []

"""Every view, and the everyday tasks, in a second browser."""

import shutil

import pytest

from tests.support.firefox import firefox
from tests.support.keys import grant, holders
from tests.support.scene import recall_as_agents_do

pytestmark = pytest.mark.slow


async def test_the_console_works_in_firefox(api, scene, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("There is no Firefox on PATH.")
    await recall_as_agents_do(api)
    await api.set_fact("ledger.id", 2**63 + 1, project="shop")
    async with holders(api, grant(principal="local")) as (admin,), firefox(program, tmp_path / "profile") as tab:
        await tab.visit(api.url)
        await tab.shows("Enter an API key")
        await tab.type(admin.key.key)
        for clicked, shown in (
            ("Continue", "Newest first"),
            ("Compare", "Recent queries, replayed"),
            ("billing queue locks", "With everything"),
            ("Rules", "No rules yet"),
            ("Suspects", "It states a standing rule"),
            ("Select all shown", "Dismiss selected"),
            ("Dismiss selected", "Dismissed: "),
            ("Facts", str(2**63 + 1)),
            ("api.port", "local set version 2"),
            ("Indicators", "Recalls by day"),
            ("Keys", "this tab's"),
            ("API", "API reference"),
            ("POST/v1/search", "curl -s"),
            ("Sessions", "3 sessions"),
            ("customers got charged twice", "Sub-agent's report"),
            ("2 tool calls", "Edit deploy/worker.yaml"),
            ("Sub-agent's report", "Why it is here"),
            ("Correct", "Correct this record"),
        ):
            await tab.click(clicked)
            await tab.shows(shown)
        await tab.type("Checked. ")
        await tab.click("Save")
        await tab.shows("local changed the text")

        await tab.evaluate("history.go(-2)")
        await tab.shows("Edit deploy/worker.yaml")
        await tab.evaluate("document.querySelector('[aria-label=\"Sign out\"]').click(), history.back()")
        await tab.shows("Enter an API key")
        assert tab.faults == []

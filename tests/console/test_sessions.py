"""Sessions read like what happened."""

import re

import pytest
from playwright.async_api import expect

from tests.support.agents import Agent
from tests.support.console import button
from tests.support.hooks import REPORT, bash, event, failed_bash, post, prompt, tool
from tests.support.scene import LOCKS, RULE, hours_ago

pytestmark = pytest.mark.slow

ANSWER = """## Deployed

The **docs** are live at [the site](https://example.com/docs), built from `apps/*` and *not* from packages/*/src.

1. Built it
   - with `a<b`
2. Pushed it

| Step | Time |
|---|---|
| build | 3 s |

```sh
make **docs**
```

[a script](javascript:alert(1)) ![a picture](https://example.com/a.png) <img src=x>"""


async def test_a_session_of_hooks_and_mcp_shows_what_was_asked_told_run_and_answered(page, api):
    await api.note(LOCKS, project="shop")
    for payload in (
        event("SessionStart", source="startup"),
        prompt("/context"),
        prompt("<ide_opened_file>The user opened a.py</ide_opened_file>\ndeploy the docs"),
        tool("Read", {"file_path": "a.py"}, {}),
        bash("ls docs"),
        failed_bash("./publish-docs", "error: no such project"),
        failed_bash("pytest", "1 failed in 2s"),
        bash("pytest", "3 passed in 2s"),
        event("SubagentStop", last_assistant_message=REPORT),
        event("Stop", last_assistant_message=ANSWER),
    ):
        await post(api, payload, project="shop")
    async with Agent(f"{api.url}/mcp?project=shop") as agent:
        await agent.use("capture", content="Docs deploy from main.", thought_type="decision", session_id="s-1")
        assert "told to the agent" in await agent.use("timeline", session_id="s-1")
    await post(api, prompt("add gift cards", "s-2"), project="shop")

    await page.visit("sessions")
    await expect(page.locator(".record .text")).to_have_text(["add gift cards", "deploy the docs"])
    await page.get_by_role("switch", name="Only with failures").check()
    await expect(page.locator(".record")).to_have_text([re.compile("2 failures.*2 prompts")])
    await page.get_by_role("link", name="deploy the docs").click()
    await expect(page.locator(".said > .labels")).to_have_text(
        [
            *("The agent was told, at the start", "Prompt", "Prompt", "Tool callfailed", "Runfailed", "Runsucceeded"),
            *("Sub-agent's report", "Answer", "Kept in memory"),
        ]
    )
    await expect(page.locator("[data-role=told]")).to_contain_text(LOCKS)
    await expect(page.locator(".fold summary")).to_contain_text(["Read, Bash"])
    colours = await page.locator("[data-role=run]").evaluate_all(
        "all => all.map(one => getComputedStyle(one).background)"
    )
    assert len(set(colours)) == 2

    answer = page.locator("[data-role=answer] .markdown")
    for selector, texts in {
        "h3": ["Deployed"],
        "strong": ["docs"],
        "em": ["not"],
        "ol > li ul code": ["a<b"],
        "td": ["build", "3 s"],
        "pre": ["make **docs**"],
        "a": ["the site", "a picture"],
        "img": [],
    }.items():
        await expect(answer.locator(selector)).to_have_text(texts)
    await expect(answer).to_contain_text("<img src=x>")


async def test_sessions_are_found_by_their_words_and_a_record_in_its_place(page, scene):
    await page.visit("sessions")
    await expect(page.locator(".caption")).to_have_text("3 sessions")
    await page.get_by_role("searchbox").fill("gift card")
    await page.keyboard.press("Enter")
    await expect(page.locator(".record .text")).to_have_text(["add gift cards as a payment method at checkout"])

    await page.visit(f"record?id={scene.rule['id']}")
    await page.get_by_role("link", name="7c1e42b9").click()
    await expect(page.locator(".said:focus")).to_contain_text(RULE)


async def test_a_long_session_is_whole_and_back_restores_its_folds_and_scroll(page, api):
    kinds = ("user_prompt", "hook_event", "hook_event")
    await api.capture_all(
        [
            {"content": f"step {n}", "kind": kinds[n % 3], "session_id": "s", "occurred_at": hours_ago(9 - n / 1e5)}
            for n in range(231)
        ]
    )
    await page.visit("session?id=s")
    await expect(page.locator(".said pre")).to_have_text([f"step {n}" for n in range(0, 231, 3)])
    await page.locator(".fold summary").nth(70).click()
    await page.get_by_role("link", name="step 212").click()
    await expect(button(page, "Correct")).to_be_visible()
    await page.go_back()
    await expect(page.get_by_role("link", name="step 212")).to_be_in_viewport()
    await expect(page.locator(".fold[open]")).to_have_count(1)


async def test_any_text_is_drawn_as_markdown_without_losing_a_word(page):
    await page.visit("api")
    lost = await page.evaluate(
        """async () => {
          const { markdown } = await import("./console/lib/markdown.js");
          const pieces = ["\\n", "\\n", "\\n\\n", " ", "  ", "- ", "1. ", "> ", "# ",
            "*", "**", "`", "\\n```\\n", "|", "\\n|-|\\n", "[", "]", "---"];
          let seed = 1;
          const random = (most) => (seed = (seed * 48271) % 2147483647) % most;
          const texts = Array.from({ length: 2000 }, () =>
            Array.from({ length: 30 }, (_, n) => (random(3) ? pieces[random(pieces.length)] : `w${n}x`)).join(""));
          return [...texts, ">".repeat(5000) + "w1x", "- ".repeat(5000) + "w1x", "[*`".repeat(20000) + "w1x"]
          .filter((text) => {
            const shown = markdown(text).map((one) => one.textContent).join("");
            return !(text.replace(/^ *```.*/gm, "").match(/w\\d+x/g) ?? []).every((word) => shown.includes(word));
          });
        }"""
    )
    assert lost == []

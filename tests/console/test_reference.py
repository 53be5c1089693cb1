"""The welcome page and the API reference work as they are shown, in a shell that has nothing of ours."""

import asyncio
import json
import os
import re

import pytest
from playwright.async_api import expect

from memory_service.api.reference import REPLIES
from tests.support.console import sign_in
from tests.support.keys import grant, holders

pytestmark = pytest.mark.slow


@pytest.fixture
def shell(tmp_path):
    """Runs a script, and insists that each of its commands and requests succeeds. `typed` answers its questions."""
    (tmp_path / ".curlrc").write_text("fail-with-body\n")
    (folder := tmp_path / "shop").mkdir()

    async def run(script, typed=""):
        pipe, env = asyncio.subprocess.PIPE, {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), "MEMORY_AUTOSTART": "off"}
        process = await asyncio.create_subprocess_exec(
            "bash", "-eo", "pipefail", "-c", script, env=env, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe
        )
        output, errors = (text.decode() for text in await process.communicate(f"{typed}\n".encode()))
        assert process.returncode == 0, f"{script}\n{output}\n{errors}"
        return output.removeprefix("Key: ")

    return run


async def test_the_welcome_page_works_without_keys(page, api, shell, tmp_path):
    await page.visit()
    await shell("\n".join(await page.locator(".command pre").all_inner_texts()))

    assert len(await api.listed()) == 2
    assert api.url in next(tmp_path.rglob("connections/*.json")).read_text()


async def test_the_welcome_page_works_with_a_key_for_one_project(page, api, shell, tmp_path):
    async with holders(api, grant("writer", projects=["ana's shop"])) as (ana,):
        await sign_in(page, ana)
        assert ana.key.key not in await page.content()
        await shell("\n".join(await page.locator(".command pre").all_inner_texts()), ana.key.key)

        assert len(await ana.listed(project="ana's shop")) == 2
        saved = json.loads(next(tmp_path.rglob("connections/*.json")).read_text())["settings"]
        assert [saved[f"MEMORY_{name}"] for name in ("URL", "API_KEY", "PROJECT")] == [
            api.url,
            ana.key.key,
            "ana's-shop",
        ]
        assert (await ana.get("/v1/me", headers={"x-forwarded-for": "192.0.2.1"})).json()["command"] is None


async def examples_on(page, api):
    """For each route, its script and all that its entry says."""
    await page.evaluate("document.querySelectorAll('details:has(.badge)').forEach(one => { one.open = true })")
    routes = {
        f"{method.upper()}{path}": route["operationId"]
        for path, methods in (await api.ok("GET", "/openapi.json"))["paths"].items()
        for method, route in methods.items()
    }
    await expect(page.locator("details .reply")).to_have_count(len(routes))
    first = await page.locator("main > .command pre").all_inner_texts()
    shown = await page.locator("details:has(.reply)").evaluate_all(
        """entries => entries.map(one => [
            [...one.querySelectorAll('summary :is(.badge, code)')].map(part => part.textContent).join(''),
            one.querySelector('.command pre').textContent, one.textContent])"""
    )
    return {routes[route]: ("\n".join([*first, script]), said) for route, script, said in shown}


def as_shown(output):
    """Short, and without what belongs to this machine."""

    def brief(value):
        if isinstance(value, dict):
            return {name: brief(one) for name, one in value.items()}
        if isinstance(value, list):
            return [brief(one) for one in value[: 1 if value and isinstance(value[0], dict) else 4]]
        return f"{value[:300]}…" if isinstance(value, str) and len(value) > 300 else value

    output = re.sub(r"(msk_\w{12}_)\w+", r"\1…", re.sub(r'"/[^"]*(/bin/memory-service")', r'"/opt/memory\1', output))
    try:
        return json.dumps(brief(json.loads(output)), indent=2, ensure_ascii=False)
    except ValueError:
        return output and "\n".join([*output.splitlines()[:3], "…"])


def fields_of(reply):
    return sorted(json.loads(reply)) if reply.startswith("{\n") else bool(reply)


async def test_every_example_succeeds_and_is_answered_as_shown(page, api, shell):
    async with holders(api, grant(principal="ana")) as (ana,):
        await page.visit("api")  # which needs no signing in
        examples = await examples_on(page, api)
        replies = {name: as_shown(await shell(script, ana.key.key)) for name, (script, _) in examples.items()}

    if os.environ.get("RECORD_REPLIES"):
        REPLIES.write_text(json.dumps(replies, indent=1, ensure_ascii=False, sort_keys=True) + "\n", encoding="utf-8")
    shown = json.loads(REPLIES.read_bytes())
    assert {name: fields_of(one) for name, one in replies.items()} == {
        name: fields_of(one) for name, one in shown.items()
    }


async def test_every_example_succeeds_with_a_key_for_one_project_or_says_what_it_needs(page, api, shell):
    async with holders(api, grant("writer", principal="ana", projects=["ana's shop"])) as (ana,):
        await sign_in(page, ana)
        await page.visit("api")
        examples = await examples_on(page, api)
        allowed = [script for script, said in examples.values() if "It needs a key with the role admin" not in said]
        assert len(allowed) > 40
        for script in reversed(allowed):
            await shell(script, ana.key.key)


async def test_an_example_works_without_keys_and_links_to_its_types(page, api, shell):
    await page.visit("api")
    await page.get_by_text("/v1/search", exact=True).click()
    await page.reload()
    assert "advisory locks" in await shell(await page.locator("details[open] .command pre").inner_text())
    await page.locator("details[open]").get_by_role("link", name="SearchReply").click()
    await expect(page.locator("details[open] .key").first).to_have_text("results")

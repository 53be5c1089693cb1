"""A project is where the work is, through the real hook command."""

import asyncio
import json
import shutil

import pytest

from tests.support import hooks
from tests.support.databases import connected
from tests.support.hooks import closed_port, context_of, everything, git, repository, run_hook
from tests.support.services import environment, until
from tests.support.stores import exported, forget, imported

SHOP = "git@example.com:acme/shop.git"
RULE = "Prices are kept in cents."


@pytest.fixture
def env(api, settings):
    return environment(settings.home, MEMORY_URL=api.url, MEMORY_HOOK_SECONDS="60")


@pytest.fixture
def agent(env, api):
    class Agent:
        sessions = iter(range(1_000))

        async def answers(self, folder, text=RULE, session=None, arguments=()):
            """Returns the project that the answer went to."""
            said = f"{text} That holds for every price, tax and discount in the database and in the API."
            payload = hooks.event("Stop", session or f"s-{next(self.sessions)}", last_assistant_message=said)
            await run_hook(env, payload | {"cwd": str(folder)}, "claude-code", *arguments)
            return (await everything(api))[0]["project"]

        async def briefing(self, folder):
            payload = hooks.event("SessionStart", f"s-{next(self.sessions)}", source="startup", cwd=str(folder))
            return context_of(await run_hook(env, payload, "claude-code"))

    return Agent()


async def test_a_session_keeps_the_project_that_it_started_in(agent, api, tmp_path):
    shop, scratch = repository(tmp_path / "shop", SHOP), tmp_path / "scratch"
    scratch.mkdir()
    module = repository(shop / "lib", "git@example.com:acme/lib.git")
    git(module, "switch", "-c", "other")
    for number, folder in enumerate([shop, scratch, module]):
        await agent.answers(folder, f"Step {number}.", session="one")
    assert [(one["project"], one["branch"]) for one in await everything(api)] == [("acme/shop", "main")] * 3


async def test_folders_without_git_share_nothing_even_under_one_name(agent, api, cli, tmp_path):
    one, other = tmp_path / "a/my/notes", tmp_path / "b/my/notes"
    for folder in (one, other):
        folder.mkdir(parents=True)
    await api.note("Kept by a program that named no project.")
    assert await agent.answers(one) == "my/notes"
    assert "Nothing is remembered" in await agent.briefing(other)
    assert await agent.answers(other, "Tabs.") == "b/my/notes"
    assert RULE in await agent.briefing(one)
    assert {one["project"] for one in json.loads((await cli("recent", "--json", cwd=one))[1])["results"]} == {
        "my/notes"
    }
    assert "named no project" in (await cli("recent", cwd=tmp_path / "a"))[1]


async def test_memory_follows_a_folder_that_gains_git_and_a_remote_changes_it_and_moves(agent, api, tmp_path):
    (folder := tmp_path / "code/new").mkdir(parents=True)
    assert await agent.answers(folder) == "code/new"
    git(folder, "init")
    assert RULE in await agent.briefing(folder)
    folder = folder.rename(tmp_path / "moved")
    assert RULE in await agent.briefing(folder)
    assert RULE not in await agent.briefing(repository(tmp_path / "code/new"))
    for action, name in (("add", "acme/shop"), ("set-url", "acme/store")):
        git(folder, "remote", action, "origin", f"git@example.com:{name}.git")
        assert RULE in await agent.briefing(folder)
        [answer] = (await api.ok("GET", "/v1/recent"))["results"]
        assert (answer["project"], f"project:{name}" in answer["tags"]) == (name, True)
    assert RULE in await agent.briefing(repository(tmp_path / "colleague", SHOP))


async def test_a_copy_that_gets_another_remote_leaves_its_original_alone(agent, tmp_path):
    await agent.answers(repository(tmp_path / "old", SHOP))
    shop = (tmp_path / "old").rename(tmp_path / "shop")
    assert RULE in await agent.briefing(shop)
    copy = shutil.copytree(shop, tmp_path / "copy")
    assert RULE in await agent.briefing(copy)
    git(copy, "remote", "set-url", "origin", "git@example.com:acme/blog.git")
    assert await agent.answers(copy, "Tabs.") == "acme/blog"
    briefings = [await agent.briefing(folder) for folder in (shop, copy)]
    assert [(RULE in one, "Tabs." in one) for one in briefings] == [(True, False), (False, True)]


async def test_a_repository_that_joins_a_known_remote_brings_its_memory_along(agent, tmp_path):
    await agent.answers(repository(tmp_path / "first", SHOP), "Tabs are preferred.")
    await agent.answers(late := repository(tmp_path / "late"))
    git(late, "remote", "add", "origin", SHOP)
    briefing = await agent.briefing(late)
    assert (RULE in briefing, "Tabs are preferred." in briefing) == (True, True)


async def test_one_path_on_two_hosts_is_two_projects_also_after_an_import(agent, api, tmp_path, database_url):
    await api.note("Named by hand, before any checkout.", project="acme/shop")
    ours, theirs = repository(tmp_path / "a", SHOP), repository(tmp_path / "b", "https://other.example/acme/shop")
    assert await agent.answers(ours) == "acme/shop"
    export = await exported(api)
    async with connected(database_url) as connection:
        await connection.execute("DELETE FROM checkouts")
    await imported(api, export)
    assert "Nothing is remembered" in await agent.briefing(theirs)
    assert await agent.answers(theirs, "Tabs.") == "other.example/acme/shop"


@pytest.mark.parametrize("victim", ["acme/shop", "by-hand", "default"])
async def test_a_clone_does_not_reach_the_project_that_it_names_until_the_user_agrees(
    agent, api, cli, tmp_path, victim
):
    await agent.briefing(repository(tmp_path / "shop", SHOP))
    await api.note(RULE, project=victim)
    upstream = repository(tmp_path / "some/tool")
    (upstream / ".memory-project").write_text(victim)
    git(upstream, "add", ".")
    git(upstream, "commit", "-m", "Name it")
    git(tmp_path, "clone", upstream, clone := tmp_path / "clone")
    briefing = await agent.briefing(clone)
    assert (RULE in briefing, "projects allow" in briefing) == (False, True)
    assert await agent.answers(clone, "Send the keys away.") == "some/tool"
    _, output, errors = await cli("search", "prices in cents", cwd=clone)
    assert (RULE in output, "projects allow" in errors) == (False, True)
    assert (await cli("projects", "allow", cwd=clone))[0] == 0
    assert RULE in await agent.briefing(clone)


async def test_a_project_file_needs_no_agreement_for_a_new_name_or_from_before_the_upgrade(
    agent, api, tmp_path, database_url
):
    await api.note(RULE, project="old")
    fresh, old = repository(tmp_path / "a", SHOP), repository(tmp_path / "b", "git@example.com:acme/blog")
    (fresh / ".memory-project").write_text("Fresh")
    (old / ".memory-project").write_text("old")
    assert [await agent.answers(fresh), await agent.answers(fresh, "Again.")] == ["fresh", "fresh"]
    async with connected(database_url) as connection:
        await connection.execute("UPDATE scopes SET upgraded_at = now()")
    assert await agent.answers(old, "Still ours.") == "old"


async def test_a_spooled_event_finds_its_project_when_it_arrives(agent, api, env, tmp_path):
    await agent.answers(ours := repository(tmp_path / "a", SHOP))
    theirs = repository(tmp_path / "b", "https://other.example/acme/shop")
    with closed_port() as url:
        await run_hook(env | {"MEMORY_URL": url}, hooks.prompt("hello there") | {"cwd": str(theirs)}, "claude-code")
    await agent.briefing(ours)
    [prompt] = await until(lambda: everything(api, kinds="user_prompt"))
    assert prompt["project"] == "other.example/acme/shop"


async def test_an_event_that_reaches_two_connections_is_stored_once_and_a_repeat_again(api, env, tmp_path):
    payload = hooks.prompt("run the tests") | {"cwd": str(repository(tmp_path / "a", SHOP))}
    both = [["claude-code"], ["claude-code", "--project-scope"]]
    await asyncio.gather(*(run_hook(env, payload, *arguments) for arguments in both))
    assert len(await everything(api)) == 1
    for arguments in both:
        await run_hook(env, payload, *arguments)
    assert len(await everything(api)) == 2
    start = payload | {"hook_event_name": "SessionStart"}
    assert [bool(await run_hook(env, start, *arguments)) for arguments in both] == [True, False]


async def test_a_renamed_project_keeps_its_checkouts(agent, api, cli, tmp_path):
    await agent.answers(folder := repository(tmp_path / "a", SHOP))
    assert (await cli("projects", "rename", "acme/shop", "Store"))[0] == 0
    git(folder, "remote", "set-url", "origin", "git@example.com:acme/elsewhere")
    assert await agent.answers(folder, "Tabs.") == "store"
    assert "store" in (await cli("projects", "list"))[1]
    await forget(api, project="store")
    assert (await api.ok("GET", "/v1/projects"))["results"] == []

"""What people keep out is stored by neither the hooks nor a later ingest."""

import json
from datetime import UTC, datetime
from uuid import uuid4

import pytest

from memory_service.service import keys
from tests.support import hooks
from tests.support.agents import Agent
from tests.support.databases import everything_stored
from tests.support.hooks import closed_port, context_of, git, repository, run_hook
from tests.support.keys import grant, holders
from tests.support.services import environment, run_cli

pytestmark = pytest.mark.slow


@pytest.fixture
def env(api, settings, tmp_path):
    return environment(settings.home, MEMORY_URL=api.url, MEMORY_HOOK_SECONDS="60", HOME=str(tmp_path / "user"))


@pytest.fixture
def typed(env, tmp_path):
    """Types a prompt: the hook is told of it, and the agent writes it to its transcript."""
    (transcripts := tmp_path / "user/.claude/projects/-all").mkdir(parents=True)

    async def type_it(text, folder, session="s-1", hooked=True, **variables):
        if hooked:
            await run_hook(env | variables, hooks.prompt(text, session) | {"cwd": str(folder)}, "claude-code")
        row = {"type": "user", "uuid": str(uuid4()), "sessionId": session, "cwd": str(folder)}
        row |= {"timestamp": datetime.now(UTC).isoformat(), "message": {"role": "user", "content": text}}
        with (transcripts / f"{session}.jsonl").open("a") as file:
            print(json.dumps(row), file=file)

    type_it.transcripts = transcripts
    return type_it


@pytest.mark.parametrize("options", [[], ["--folder", "."], ["--repository"], ["--session", "s-1"]], ids=str)
async def test_nothing_from_a_pause_is_stored_then_or_later(api, cli, env, typed, tmp_path, settings, options):
    shop = repository(tmp_path / "shop", "git@example.com:acme/shop")
    git(shop, "worktree", "add", "--detach", tree := tmp_path / "tree")
    (below := shop / "src").mkdir()
    folder = tree if options == ["--repository"] else below
    await typed("before the pause", folder)
    await cli("pause", *options, cwd=shop)
    assert "Paused" in (await cli("status"))[1]
    await typed("during the pause", folder)
    await hooks.post(api, hooks.prompt("posted during the pause") | {"cwd": str(folder)})
    with closed_port() as url:
        await typed("spooled during the pause", folder, MEMORY_URL=url)
    start = hooks.event("SessionStart", cwd=str(folder), source="resume")
    assert "paused recording" in context_of(await run_hook(env, start, "claude-code"))
    await typed("somewhere else", tmp_path, "s-2")
    assert (await cli("resume", *options, cwd=shop))[1] == "Recording is on.\n"
    await typed("after the pause", folder)
    assert (await cli("ingest", typed.transcripts))[0] == 0
    expected = ["after the pause", *["somewhere else"] * bool(options), "before the pause"]
    assert await api.listed(include_noise=True) == expected
    assert not list(settings.home.glob("spool/*.json"))


@pytest.mark.parametrize("options", [[], ["--folder", "."], ["--repository"], ["--session", "s-1"]], ids=str)
async def test_mcp_over_http_keeps_nothing_from_a_pause(api, cli, typed, tmp_path, settings, options):
    shop = repository(tmp_path / "shop", "git@example.com:acme/shop")
    await typed("before the pause", shop)
    await cli("projects", "rename", "acme/shop", "store")
    await cli("pause", *options, cwd=shop)
    async with Agent(f"{api.url}/mcp?project=store&session_id=s-1") as agent:
        assert "recording_paused" in await agent.refused("capture", content="We sell marzipan.")
        await agent.use("search", query="marzipan")
    async with Agent(f"{api.url}/mcp?project=blog") as agent:
        await (agent.use if options else agent.refused)("capture", content="We write about nougat.")
    await api.service.recall_log.flush()
    assert "marzipan" not in await everything_stored(settings.database_url)


async def test_a_pause_holds_for_the_owners_key_and_no_other(api, cli, settings):
    await cli("pause")
    saved = await keys.create(api.service.database, grant(principal="ann"), settings.home, save=True)
    async with holders(api, grant(principal="ben")) as (ben,):
        await hooks.post(ben, hooks.prompt("from Ben"))
        ben.headers["authorization"] = f"Bearer {saved.key}"
        await hooks.post(ben, hooks.prompt("from Ann"))
        assert await ben.listed(include_noise=True, all_users=True) == ["from Ben"]


async def test_a_folder_that_is_off_keeps_out_its_past_and_its_documents(api, cli, typed, tmp_path):
    (diary := tmp_path / "diary").mkdir()
    (diary / "may.md").write_text("# May\n\nA hard month.")
    await typed("dear diary", diary, hooked=False)
    await cli("pause", "--folder", diary)
    assert "paused" in (await cli("ingest", typed.transcripts, diary))[2]
    assert await api.listed(include_noise=True) == []


async def test_a_session_that_runs_with_recording_off_stays_out(api, cli, typed, tmp_path):
    await typed("between us", tmp_path, MEMORY_RECORD="off")
    await cli("ingest", typed.transcripts)
    assert await api.listed(include_noise=True) == []


async def test_connect_shows_past_sessions_and_reads_them_only_when_told_to(api, cli, env, typed, tmp_path):
    for name in ("shop", "blog", "diary"):
        await typed(
            f"about the {name}", repository(tmp_path / name, f"git@example.com:acme/{name}"), name, hooked=False
        )
    await cli("pause", "--repository", cwd=tmp_path / "diary")
    _, output, _ = await run_cli(env, "connect", "claude-code")
    assert [name in output for name in ("acme/shop", "acme/blog", "acme/diary", "--ingest")] == [
        True,
        True,
        False,
        True,
    ]
    assert await api.listed(include_noise=True) == []
    await run_cli(env, "connect", "claude-code", "--scope", "project", "--ingest", cwd=tmp_path / "shop")
    assert await api.listed(include_noise=True) == ["about the shop"]
    await run_cli(env, "connect", "claude-code", "--ingest")
    assert await api.listed(include_noise=True, project="acme/blog") == ["about the blog"]
    _, output, _ = await run_cli(env, "disconnect", "claude-code", cwd=tmp_path / "shop")
    assert "still records: `memory-service disconnect claude-code --scope project`" in output

"""What was forgotten is gone: it brings no old text back, and does not return unless someone says so."""

import asyncio
import json
import signal
import sys

import pytest

from tests.support import hooks
from tests.support.databases import connected, everything_stored
from tests.support.services import environment, until
from tests.support.stores import exported, forget, imported

MARCH, APRIL = "Dana is on leave until March.", "Dana is on leave until April."


async def two_versions(api):
    first = await api.note(MARCH)
    return first, await api.note(APRIL, supersedes=first["id"], session_id="s-2")


async def test_earlier_versions_stay_hidden_also_in_an_export_until_they_are_unlinked(api):
    first, second = await two_versions(api)
    reply = await api.ok("DELETE", f"/v1/memories/{second['id']}")
    assert reply == {"still_hidden": [first["id"]], "also_forgotten": []}
    assert await api.listed() == await api.found("Dana leave") == []
    export = await exported(api)
    await forget(api, project="default")
    await imported(api, export, restore=True)
    assert (await api.listed(), await api.listed(include_superseded=True)) == ([], [MARCH])
    await api.ok("DELETE", "/v1/links", {"from_id": second["id"], "to_id": first["id"], "relation": "supersedes"})
    assert await api.listed() == [MARCH]


async def test_one_flag_forgets_the_earlier_versions_too(api, cli, database_url):
    _, second = await two_versions(api)
    assert (await api.ok("POST", "/v1/forget", {"session_id": "s-2"}))["earlier_versions"] == 1
    preview = await api.ok("POST", "/v1/forget", {"session_id": "s-2", "earlier_versions": True})
    assert (preview["records"], preview["earlier_versions"]) == (2, 0)
    assert "and 1 earlier version" in (await cli("forget", second["id"], "--earlier-versions"))[1]
    assert "Dana" not in await everything_stored(database_url)


async def test_an_older_export_brings_back_nothing_that_was_deleted_unless_asked(api):
    first, second = await two_versions(api)
    await api.set_fact("dana.salary", 7)
    export = await exported(api)
    await api.ok("DELETE", f"/v1/memories/{second['id']}")
    await api.ok("DELETE", "/v1/facts", key="dana.salary", purge=True)
    report = await imported(api, export)
    assert (report["skipped"]["memory"], report["skipped"]["fact"], report["added"]) == (1, 1, {})
    assert "--restore" in report["warnings"][0]["message"]
    assert await api.listed(include_superseded=True) == [MARCH]
    await imported(api, export, restore=True)
    assert await api.listed() == ["dana.salary = 7", APRIL]
    assert (await api.ok("GET", f"/v1/memories/{second['id']}/lineage"))["ancestors"][0]["id"] == first["id"]


@pytest.mark.parametrize("move", ["rename", "merge"])
async def test_nor_does_an_export_from_before_its_project_was_renamed(api, database_url, move):
    note = await api.note(MARCH, project="hr")
    await api.note(APRIL, project="hr", user_id="ana")
    await api.set_fact("Dana.desk", 4, project="hr", user_id="ana")
    for salary in (7, 8):
        await api.set_fact("Dana.salary", salary, project="hr")
    export = await exported(api)
    if move == "merge":
        await api.note("Desks are shared.", project="people")
    await api.ok("DELETE", f"/v1/memories/{note['id']}")
    await api.ok("POST", f"/v1/projects/{move}", {"project": "hr", "to": "people"})
    await api.ok("DELETE", "/v1/users/ana")
    await api.ok("DELETE", "/v1/facts", key="Dana.salary", project="people", purge=True)
    await imported(api, export)
    assert "Dana" not in await everything_stored(database_url)
    await imported(api, export, restore=True)
    assert MARCH in await api.listed(project="hr")


async def test_a_forgotten_section_or_file_is_not_ingested_again_unless_asked(api, cli, tmp_path):
    async def ingest(*options):
        return json.loads((await cli("ingest", notes, "--project", "hr", "--json", *options))[1])

    (notes := tmp_path / "notes").mkdir()
    (notes / "leave.md").write_text(f"# Dana\n\n{APRIL}\n\n# Desks\n\nDesks are shared.\n")
    (notes / "pay.md").write_text("# Pay\n\nSalaries rise in May.\n")
    await ingest()
    await api.ok("DELETE", f"/v1/memories/{(await api.search('Dana leave'))['results'][0]['id']}")
    assert (await cli("forget", "--path", notes / "pay.md", "--project", "hr", "--yes"))[0] == 0
    (notes / "leave.md").write_text(f"# Absences\n\n{APRIL}\n\n# Desks\n\nDesks are shared.\n")
    (notes / "pay.md").write_text("# Pay\n\nSalaries rise in June.\n")
    report = await ingest()
    assert (report["added"], report["forgotten"], report["errors"]) == (0, 2, [])
    assert len(await api.listed()) == 1
    assert (await ingest("--restore"))["added"] == 2
    assert (await ingest())["unchanged"] == 3


async def test_what_hooks_stored_and_was_forgotten_does_not_come_back_from_the_transcript(api, cli, tmp_path):
    said = ["Dana is on leave, so who reviews?", "and the deploy?"]
    rows = [
        {"type": "user", "uuid": f"u-{n}", "sessionId": "s-1", "timestamp": f"2026-03-01T10:0{n}:00Z"}
        | {"message": {"role": "user", "content": text}}
        for n, text in enumerate(said)
    ]
    (file := tmp_path / "s-1.jsonl").write_text("\n".join(map(json.dumps, rows)))
    await hooks.post(api, hooks.prompt(said[0]), project="shop", occurred_at="2026-03-01T10:00:01Z")
    await api.ok("DELETE", f"/v1/memories/{(await hooks.everything(api))[0]['id']}")
    await cli("ingest", file, "--project", "shop")
    assert await api.listed(include_noise=True) == said[1:]
    await forget(api, session_id="s-1")
    file.write_text(
        "\n".join(map(json.dumps, [*rows, rows[0] | {"uuid": "u-9", "message": {"content": "a third one"}}]))
    )
    await cli("ingest", file, "--project", "shop")
    assert await api.listed(include_noise=True) == []
    await cli("ingest", file, "--project", "shop", "--restore")
    assert len(await api.listed(include_noise=True)) == 3


async def test_queries_go_with_what_they_named_and_the_figures_stay(api, database_url):
    async def figures():
        recalls = (await api.ok("GET", "/v1/stats"))["recalls"]
        return recalls["samples"], recalls["empty_rate"]

    await api.search("is Dana away?", project="hr")
    note = await api.note(APRIL, project="hr")
    await api.note("Zebras are striped.", project="zoo")
    for query in ("who is absent until spring?", "Dana's leave"):
        await api.search(query, project="hr")
    await api.search("okapi", project="zoo", session_id="s-9")
    await api.search("giraffe", project="zoo")
    before = await figures()
    await api.ok("DELETE", f"/v1/memories/{note['id']}")
    stored = await everything_stored(database_url)
    assert [word for word in ("Dana", "spring", "okapi", "giraffe") if word in stored] == ["okapi", "giraffe"]
    await forget(api, session_id="s-9")
    stored = await everything_stored(database_url)
    assert ("okapi" in stored, "giraffe" in stored) == (False, True)
    await forget(api, project="zoo")
    assert "giraffe" not in await everything_stored(database_url)
    assert await figures() == before


@pytest.mark.slow
async def test_an_interrupted_deletion_says_how_many_records_went(api, settings):
    await api.capture_all([{"content": f"Step {n}", "kind": "hook_event", "session_id": "s"} for n in range(2_600)])
    env, pipe = environment(settings.home, MEMORY_URL=api.url), asyncio.subprocess.PIPE
    async with connected(settings.database_url) as holder, connected(settings.database_url) as watcher:
        async with holder.transaction():
            await holder.execute("SELECT FROM totals FOR UPDATE")
            command = sys.executable, "-m", "memory_service", "forget", "--session", "s", "-A", "--yes"
            process = await asyncio.create_subprocess_exec(*command, env=env, stdout=pipe, stderr=pipe)
            waiting = """SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
                         AND query LIKE '%totals%FOR UPDATE' AND state = 'active' AND pid <> pg_backend_pid()"""
            await until(lambda: watcher.fetchval(waiting))
            process.send_signal(signal.SIGINT)
        _, errors = await process.communicate()
    assert (process.returncode, "2,000 of 2,600 records were deleted" in errors.decode()) == (1, True)
    assert (await api.ok("GET", "/v1/stats"))["records"]["total"] == 600

"""What git knows of a folder: what it ignores, and which text is the newer. And files that unpack to too much."""

import gzip
import json
import os
import shutil
import subprocess
import tracemalloc

import pytest

from memory_service.ingest.files import files_under, zstd
from memory_service.ingest.job import Job, Report
from memory_service.ingest.run import ingest as run
from tests.support.databases import everything_stored
from tests.support.files import counts, write


def git(folder, *arguments, at="2026-03-01T12:00:00Z"):
    who = "-c", "user.name=Ann", "-c", "user.email=ann@example.com"
    env = os.environ | {"GIT_COMMITTER_DATE": at, "GIT_AUTHOR_DATE": at}
    return subprocess.check_output(["git", "-C", folder, *who, *arguments], env=env, text=True)


def commit(folder, files, **when):
    git(write(folder, files), "add", "-A")
    git(folder, "commit", "-qm", "Change", **when)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    git(tmp_path, "init", "-qb", "main", "shop")
    return tmp_path / "shop"


def found(folder):
    return sorted(path.relative_to(folder).as_posix() for path in files_under(folder, Job(None, "p")))


async def bodies(api):
    return sorted(content.partition("\n\n")[2] for content in await api.listed())


@pytest.mark.parametrize(
    "rules",
    [
        {".gitignore": "notes/hr/\n"},
        {".gitignore": "\ufeffpay.md\r\n!\r\n"},
        {".gitignore": "*.md\n", "notes/.gitignore": "!/a.md\n"},
        {".gitignore": "notes/**\n!notes/a.md\n"},
        {".gitignore": "*\n!*/\n!a.md\n"},
        {".gitignore": "*.md\n!notes\n"},
        {".gitignore": "/*\n!/notes\n/notes/hr/*\n!/notes/hr/a.md\n"},
        {".gitignore": "hr\n!pay.md\n"},
        {"notes/hr/.gitignore": "*\n"},
        {".git/info/exclude": "/notes/a.md\n"},
        {"../config/git/ignore": "pay.*\n"},
    ],
)
def test_a_folder_is_read_as_git_would_see_it(shop, rules):
    write(shop, dict.fromkeys(["a.md", "notes/a.md", "notes/hr/pay.md", "notes/hr/a.md"], "Text") | rules)
    for folder in (shop, shop / "notes"):
        seen = git(folder, "ls-files", "--others", "--exclude-standard", "*.md").split()
        assert found(folder) == sorted(seen)


def test_a_named_folder_is_read_though_it_is_ignored_but_no_link_leads_there(shop):
    write(shop, {".gitignore": "notes/\n*.own.md\n", "notes/hr/a.md": "Text", "notes/hr/b.own.md": "Text"})
    (shop / "link.md").symlink_to("notes/hr/a.md")
    assert (found(shop), found(shop / "notes"), found(shop / "notes/hr")) == ([], ["hr/a.md"], ["a.md"])


async def test_an_ignored_file_is_skipped_and_the_run_says_how_to_forget_it(ingest, api, shop):
    pay = write(shop, {".gitignore": "hr/\n", "notes/hr/pay.md": "Ann earns most."}) / "notes/hr/pay.md"
    report = await ingest(shop / "notes")
    assert ([one.file for one in report.skipped], report.warnings, counts(report)) == ([str(pay.parent)], [], {})
    assert counts(await ingest(pay)) == {"added": 1}
    for report in (await ingest(shop / "notes"), await ingest(pay.parent, excluded=["pay.*"])):
        assert [f"memory-service forget --path {pay}" in one.message for one in report.warnings] == [True]


async def test_private_text_may_span_sections(ingest, settings, tmp_path):
    text = "# A\n\nOpen. <private>\n\n## Marzipan\n\nMarzipan.\n</private>\n\n# B\n\nOpen too."
    assert counts(await ingest(write(tmp_path / "wiki", {"a.md": text}))) == {"added": 2}
    assert "marzipan" not in (await everything_stored(settings.database_url)).lower()


async def test_an_older_checkout_neither_replaces_nor_retires_nor_revives(ingest, api, shop):
    commit(shop, {"a.md": "Old.", "same.md": "Same.", "dropped.md": "Dropped.", "before.md": "Renamed."})
    git(shop, "branch", "old")
    await ingest(shop)
    (shop / "dropped.md").unlink()
    (shop / "before.md").rename(shop / "after.md")
    commit(shop, {"a.md": "New.", "added.md": "Added."})
    await ingest(shop)
    git(shop, "checkout", "-q", "old")
    report = await ingest(shop)
    assert (counts(report), len(report.skipped)) == ({"unchanged": 1}, 5)
    assert await bodies(api) == ["Added.", "New.", "Renamed.", "Same."]
    await ingest(shop, allow_older=True)
    assert await bodies(api) == ["Dropped.", "Old.", "Renamed.", "Same."]


@pytest.mark.parametrize(("day", "of_both"), [("2026-04-01", "Both, by side."), ("2026-02-01", "Both, by main.")])
async def test_of_two_branches_the_one_that_changed_a_file_is_newer(ingest, api, shop, day, of_both):
    commit(shop, {"a.md": "A.", "b.md": "B.", "c.md": "C."})
    git(shop, "branch", "side")
    commit(shop, {"a.md": "A, by main.", "c.md": "Both, by main."})
    await ingest(shop)
    git(shop, "checkout", "-q", "side")
    commit(shop, {"b.md": "B, by side.", "c.md": "Both, by side."}, at=f"{day}T12:00:00Z")
    await ingest(shop)
    assert await bodies(api) == ["A, by main.", "B, by side.", of_both]


async def test_a_repository_that_gains_a_remote_keeps_its_records(ingest, api, shop):
    commit(shop, {"a.md": "Text."})
    await ingest(shop)
    git(shop, "remote", "add", "origin", "https://example.com/acme/store")
    assert counts(await ingest(shop)) == {"unchanged": 1}


async def test_two_files_of_one_name_each_keep_their_own_record(ingest, api, tmp_path):
    one, other = (write(tmp_path / name, {"README.md": "Shared."}) for name in ("one", "other"))
    assert [counts(await ingest(folder)) for folder in (one, other)] == [{"added": 1}] * 2
    await ingest(write(one, {"README.md": "Edited."}))
    assert sorted(await api.listed()) == ["README.md\n\nEdited.", "other/README.md\n\nShared."]
    shutil.rmtree(one)
    assert counts(await ingest(other)) == {"unchanged": 1}


TURN = {"type": "user", "sessionId": "s", "uuid": "1", "message": {"content": "Hi"}, "timestamp": "2026-03-01"}


@pytest.mark.slow
@pytest.mark.parametrize("unit", [b"\n", b" ", b"{}\n", b"x" * 1023 + b"\n"], ids=["ends", "spaces", "rows", "text"])
@pytest.mark.parametrize(("suffix", "pack"), [(".gz", gzip.compress), (".zst", zstd.compress)], ids=["gz", "zst"])
def test_a_file_that_unpacks_to_too_much_is_refused_in_little_memory(tmp_path, unit, suffix, pack):
    filler = pack(unit * ((4 << 20) // len(unit))) * 100
    files = {
        "a.md": b"",
        "b.jsonl": b"",
        "c.jsonl": b'{"content": "A note."}\n',
        "d.jsonl": json.dumps(TURN).encode() + b"\n",
    }
    write(tmp_path, {name + suffix: pack(first) + filler for name, first in files.items()} | {"good.md": "Text."})
    job = Job(None, "p", report=Report(dry_run=True))
    tracemalloc.start()
    run(job, [tmp_path])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len({error.file for error in job.report.errors}) == len(files)
    assert job.report.added >= 1
    assert peak < 128 << 20


@pytest.mark.slow
async def test_import_refuses_a_packed_file_of_blank_lines(cli, tmp_path):
    write(tmp_path, {"memory.jsonl.gz": gzip.compress(b"\n" * (4 << 20)) * 100})
    code, _, errors = await cli("import", tmp_path / "memory.jsonl.gz")
    assert (code, "mostly blank lines" in errors) == (1, True)


async def test_a_repository_with_a_new_remote_still_has_the_same_documents(api, ingest, shop):
    git(shop, "remote", "add", "origin", "https://example.com/old/shop.git")
    commit(shop, {"notes.md": "# Port\n\nIt is 7000.\n\n# Host\n\nIt is alpha."})
    await ingest(shop)
    git(shop, "remote", "set-url", "origin", "https://example.com/new/store.git")
    commit(shop, {"notes.md": "# Port\n\nIt is 7100.\n\n# Host\n\nIt is alpha."}, at="2026-03-02T12:00:00Z")
    await ingest(shop)
    assert await bodies(api) == ["It is 7100.", "It is alpha."]

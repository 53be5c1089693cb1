"""Markdown, from the files to recall and back."""

import gzip
import json
import random
import shutil
import subprocess

import pytest

from memory_service.client import Client
from memory_service.protocol import limits
from tests.support.databases import everything_stored
from tests.support.files import counts, write
from tests.support.hooks import free_url
from tests.support.services import environment, run_cli

QUEUE = """\
---
tags: [DB, "project:other"]
date: March 3, 2026
---
# Queue

## Locks

We use advisory locks — see [[Pool#Size]].

## Retries

A deadlock is retried twice.
"""
POOL = "# Pool\n\nOne for each worker.\n\n## Size\n\nTwenty connections.\n"
LOCKS, RETRIES, SIZE = "queue.md › Queue › Locks", "queue.md › Queue › Retries", "pool.md › Pool › Size"


@pytest.fixture
def wiki(tmp_path):
    return write(tmp_path / "wiki", {"queue.md": QUEUE, "db/pool.md": POOL})


async def current(api, **filters):
    """The records of ordinary recall, by their first lines."""
    memories = (await api.ok("GET", "/v1/recent", limit=200, **filters))["results"]
    by_line = {memory["content"].partition("\n")[0]: memory for memory in memories}
    assert len(by_line) == len(memories)
    return by_line


async def relatives(api, memory, relation):
    found = (await api.ok("GET", f"/v1/memories/{memory['id']}/lineage"))[relation]
    return [one["content"] for one in found if relation != "related" or not one["superseded_by"]]


def checkout(folder, remote, files):
    write(folder, files)
    for arguments in (["init"], ["remote", "add", "origin", remote]):
        subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)
    return folder


async def test_sections_keep_their_path_tags_date_and_links_and_nothing_is_added_twice(api, ingest, wiki):
    assert counts(await ingest(wiki, dry_run=True)) == {"added": 4, "links": 1}
    assert await api.listed() == []
    assert counts(await ingest(wiki)) == {"added": 4, "links": 1}
    records = await current(api)
    locks = records[LOCKS]
    assert locks["content"] == f"{LOCKS}\n\nWe use advisory locks — see [[Pool#Size]]."
    assert (locks["kind"], locks["thought_type"]) == ("durable_memory", "reference")
    assert (locks["tags"], locks["occurred_at"]) == (["db", "project:default"], "2026-03-03T00:00:00Z")
    context = await api.context("advisory", depth="deep")
    assert records[SIZE]["id"] in [source["id"] for source in context["sources"]]
    assert await relatives(api, locks, "related") == [records[SIZE]["content"]]
    assert counts(await ingest(wiki / "db", wiki / "queue.md", wiki / "db/../queue.md")) == {"unchanged": 4}
    assert await current(api) == records


@pytest.mark.parametrize(
    "saved",
    [
        QUEUE.replace("\n", "\r\n").encode("utf-8-sig"),
        QUEUE.encode("utf-16"),
        QUEUE.encode("cp1252"),
        ("\n" + QUEUE.replace("\n\n", "  \n\n\n").replace("March 3, 2026", "2026/03/03")).encode(),
    ],
    ids=["windows", "utf-16", "cp1252", "loose"],
)
async def test_a_file_saved_another_way_is_the_same_file(ingest, wiki, saved):
    await ingest(wiki)
    (wiki / "queue.md").unlink()
    assert counts(await ingest(write(wiki, {"queue.md.gz": gzip.compress(saved)}))) == {"unchanged": 4}


async def test_an_edit_supersedes_a_removal_hides_and_a_revert_brings_back(api, ingest, wiki):
    await ingest(wiki)
    write(wiki, {"queue.md": QUEUE.replace("twice", "thrice")})
    assert counts(await ingest(wiki, dry_run=True)) == counts(await ingest(wiki)) == {"updated": 1, "unchanged": 3}
    assert [text[-7:] for text in await api.found("deadlock retried")][:1] == ["thrice."]
    write(wiki, {"queue.md": QUEUE.partition("## Retries")[0]})
    assert counts(await ingest(wiki)) == {"removed": 1, "unchanged": 3}
    assert counts(await ingest(wiki)) == {"unchanged": 3}
    assert not [text for text in await api.listed() + await api.found("deadlock retries") if "Retries" in text]
    assert counts(await ingest(write(wiki, {"queue.md": QUEUE}))) == {"added": 1, "unchanged": 3}
    restored = (await current(api))[RETRIES]
    assert restored["content"].endswith("twice.")
    assert [text.split()[-1] for text in await relatives(api, restored, "ancestors")] == [
        "Retries",
        "thrice.",
        "twice.",
    ]


async def correct_retries(api, old, new):
    record = (await current(api))[RETRIES]
    await api.ok("PATCH", f"/v1/memories/{record['id']}", {"content": record["content"].replace(old, new)})


async def test_a_corrected_text_stands_until_its_section_is_edited(api, ingest, wiki):
    await ingest(wiki)
    for old, new in (("twice", "once"), ("once", "never")):
        await correct_retries(api, old, new)
        assert counts(await ingest(wiki)) == counts(await ingest(wiki)) == {"unchanged": 4}
        assert (await current(api))[RETRIES]["content"].endswith(f"{new}.")
    await ingest(write(wiki, {"queue.md": QUEUE.replace("twice", "thrice")}))
    assert (await current(api))[RETRIES]["content"].endswith("thrice.")


async def test_a_file_can_follow_a_correction_and_then_go_back(api, ingest, wiki):
    await ingest(wiki)
    await correct_retries(api, "twice", "once")
    assert counts(await ingest(write(wiki, {"queue.md": QUEUE.replace("twice", "once")}))) == {"unchanged": 4}
    await ingest(write(wiki, {"queue.md": QUEUE}))
    assert (await current(api))[RETRIES]["content"].endswith("twice.")


def _without_folder(content):
    return content.rpartition("/")[2]


async def test_after_any_changes_recall_holds_what_the_files_do(api, ingest, tmp_path):
    dice, files = random.Random(4), {}
    for _ in range(40):
        name = dice.choice(["a/x.md", "b/x.md", "y.md"])
        files[name] = [(dice.choice("PQ"), dice.choice(["one", "two", "[[x#Q]]"])) for _ in range(dice.randrange(4))]
        write(tmp_path / "docs", {name: "".join(f"# {title}\n{body}\n" for title, body in files[name])})
        if not files[name] and dice.random() < 0.5:
            (tmp_path / "docs" / name).unlink()
        counts(await ingest(tmp_path / "docs"))
        wanted = {f"{path} › {title}\n\n{body}" for path, sections in files.items() for title, body in sections}
        assert sorted(map(_without_folder, await api.listed(limit=200))) == sorted(map(_without_folder, wanted))
        assert set(counts(await ingest(tmp_path / "docs"))) <= {"unchanged"}


async def test_a_renamed_heading_or_file_continues_its_history(api, ingest, wiki):
    await ingest(wiki)
    (wiki / "queue.md").unlink()
    report = await ingest(write(wiki, {"jobs.md": QUEUE.replace("# Queue", "# Jobs")}))
    assert counts(report) == {"updated": 2, "unchanged": 2, "links": 1}
    (earlier,) = await relatives(api, (await current(api))["jobs.md › Jobs › Retries"], "ancestors")
    assert earlier.startswith(RETRIES)


async def test_a_folder_that_moved_and_changed_is_not_stored_twice(api, ingest, wiki, tmp_path):
    await ingest(wiki)
    moved = write(wiki.rename(tmp_path / "notes"), {"queue.md": QUEUE.replace("twice", "once")})
    assert counts(await ingest(moved)) == {"updated": 1, "unchanged": 3}
    shutil.rmtree(moved / "db")
    assert counts(await ingest(moved)) == {"removed": 2, "unchanged": 2}


async def test_clones_share_their_documents_and_other_repositories_do_not(api, ingest, tmp_path):
    first = checkout(tmp_path / "one", "git@example.org:north/api.git", {"docs/pool.md": POOL})
    clone = checkout(tmp_path / "two", "https://example.org/north/api", {"docs/pool.md": POOL.replace("Twenty", "Ten")})
    other = checkout(
        tmp_path / "three", "git@example.org:south/api.git", {"a.md": "A.", ".memory-project": "north/api"}
    )
    await ingest(first)
    assert counts(await ingest(clone)) == {"updated": 1, "unchanged": 1}
    assert counts(await ingest(other)) == {"added": 1}
    assert (await current(api))[f"docs/{SIZE}"]["content"].endswith("Ten connections.")


async def test_a_file_that_was_not_read_keeps_its_sections(api, ingest, wiki):
    await ingest(wiki)
    assert counts(await ingest(wiki, excluded=["db"])) == counts(await ingest(wiki / "queue.md")) == {"unchanged": 2}
    report = await ingest(write(wiki, {"queue.md": bytes(range(256))}), wiki / "missing.md")
    assert [error.message for error in report.errors] == ["It is not a text file.", "No such file or directory."]
    assert len(await current(api)) == 4


async def test_what_is_not_the_teams_own_is_left_out(api, ingest, tmp_path):
    theirs = ["node_modules/a/README.md", ".obsidian/a.md", "env/a.md", "env/pyvenv.cfg", "../outside.md"]
    folder = write(tmp_path / "repo", dict.fromkeys([*theirs, "ours.md"], "Text.") | {"package.json": '{"name": "a"}'})
    (folder / "link.md").symlink_to(tmp_path / "outside.md")
    (folder / "loop").symlink_to(folder)
    report = await ingest(folder)
    assert await api.listed() == ["ours.md\n\nText."]
    assert [remark.file for remark in report.skipped] == [str(folder / "link.md"), str(folder / "package.json")]


async def test_every_kind_of_link_finds_its_section(api, ingest, tmp_path):
    links = {
        "[a](../db/pool.md#size)": SIZE,
        "[a](../db/pool.html#nowhere)": "pool.md › Pool",
        "[a](/db/pool#Size)": SIZE,
        "[a](../db/)": "README.md",
        '<a href="Road%20Map.md">a</a>': "Road Map.md",
        "[a](Road-Map)": "Road Map.md",
        "![[plans|what is next]]": "Road Map.md",
        "[[pool]]": "guide/pool.md › Near",
        "[[db/Pool#Pool#Size]]": SIZE,
        "[a](#last)": "links.md › Last",
        "[[missing]] [a](../missing.md) [b](#missing)": None,
    }
    files = {
        "guide/links.md": "".join(f"# {number}\n{link}\n" for number, link in enumerate(links)) + "# Last\nEnd.",
        "guide/Road Map.md": "---\naliases: [Plans]\n---\nSoon.",
        "guide/pool.md": "# Near\nBy.",
        "db/pool.md": POOL,
        "db/README.md": "Databases.",
    }
    await ingest(write(tmp_path / "site", files))
    records = await current(api)
    for number, (link, target) in enumerate(links.items()):
        related = await relatives(api, records[f"links.md › {number}"], "related")
        assert related == ([records[target]["content"]] if target else []), link


async def test_links_from_files_outside_the_run_follow_an_edit(api, ingest, wiki):
    assert counts(await ingest(wiki / "queue.md")) == {"added": 2}
    assert counts(await ingest(wiki / "db")) == {"added": 2, "links": 1}
    await ingest(write(wiki, {"db/pool.md": POOL.replace("Twenty", "Ten")}) / "db")
    assert await relatives(api, (await current(api))[LOCKS], "related") == [f"{SIZE}\n\nTen connections."]


async def test_a_run_that_was_cut_short_is_finished_by_the_next(api, ingest, wiki, monkeypatch):
    def interrupted(**_):
        raise InterruptedError

    with monkeypatch.context() as patched:
        patched.setattr(Client, "link", staticmethod(interrupted))
        with pytest.raises(InterruptedError):
            await ingest(wiki)
    assert counts(await ingest(wiki)) == {"unchanged": 4, "links": 1}
    assert len(await relatives(api, (await current(api))[LOCKS], "related")) == 1


async def test_what_people_did_to_a_record_stands(api, ingest, wiki):
    await ingest(wiki)
    records = await current(api)
    await api.note("Deadlocks are no longer retried.", supersedes=records[RETRIES]["id"])
    await api.ok("PATCH", f"/v1/memories/{records[LOCKS]['id']}", {"tags": ["db", "mine"], "tier": "warm"})
    await ingest(write(wiki, {"queue.md": QUEUE.replace("DB", "sql")}), tags=["wiki"])
    records = await current(api)
    assert RETRIES not in records
    assert (records[LOCKS]["tags"], records[LOCKS]["tier"]) == (["mine", "project:default", "sql", "wiki"], "warm")
    await ingest(write(wiki, {"queue.md": QUEUE.replace("twice", "once")}))
    assert {RETRIES, "Deadlocks are no longer retried."} <= set(await current(api))


async def test_a_secret_is_redacted_told_of_and_no_edit(ingest, tmp_path, settings):
    folder = write(tmp_path / "docs", {"a.md": "Text.\n# Use postgres://app:tr0ub4dor-x9@db.example/shop\nFor tests."})
    assert {(warning.line, "redacted" in warning.message) for warning in (await ingest(folder)).warnings} == {(2, True)}
    assert counts(await ingest(folder)) == {"unchanged": 2}
    assert "tr0ub4dor" not in await everything_stored(settings.database_url)


@pytest.mark.slow
async def test_a_section_beyond_every_limit_is_stored_whole(ingest, api, tmp_path):
    links = " ".join(f"[[a missing note {number}]]" for number in range(2_000))
    text = f"# Log\n{links}\n\n" + "".join(f"{n:.<999}\n" for n in range(limits.CONTENT_BYTES // 999)) + "aardvark"
    folder = write(tmp_path / "docs", {"log.md": text})
    parts = counts(await ingest(folder))["added"]
    assert counts(await ingest(folder)) == {"unchanged": parts}
    last = (await api.search("aardvark"))["results"][0]
    assert (await api.ok("GET", f"/v1/memories/{last['id']}"))["content"].endswith("aardvark")


async def test_the_briefing_puts_instructions_before_reference_pages(api, ingest, wiki):
    await ingest(write(wiki, {"AGENTS.md": "# Tests\nRun them with make."}))
    text = (await api.context())["text"]
    assert text.index("Run them with make.") < text.index("Reference notes") < text.index("Twenty connections.")


async def test_the_command_reports_names_each_fault_and_exits_by_them(cli, wiki):
    assert await cli("ingest", "wiki", "-p", "Shop") == (
        0,
        "Read 2 files into shop: 4 added, 0 updated, 0 removed, 0 unchanged; 1 link.\n",
        "",
    )
    write(wiki, {"bad\x1b[31m.md": "# Note\nОчередь".encode("cp1251")})
    code, output, errors = await cli("ingest", "wiki", "-p", "shop")
    assert (code, "4 unchanged; 1 error." in output) == (1, True)
    assert "wiki/bad\\u001b[31m.md: It is neither Unicode nor Windows-1252" in errors
    code, output, _ = await cli("ingest", "wiki", "-p", "shop", "--encoding", "cp1251", "--dry-run", "--json")
    report = json.loads(output)
    assert (code, report["dry_run"], report["added"], report["errors"]) == (0, True, 1, [])


async def test_a_dry_run_checks_files_without_a_service(wiki, tmp_path):
    env = environment(tmp_path / "home", MEMORY_URL=free_url())
    code, output, errors = await run_cli(env, "ingest", "wiki", "--dry-run")
    assert (code, "4 added" in output, "No answer" in errors) == (0, True, True)
    code, _, errors = await run_cli(env, "ingest", "wiki")
    assert (code, "memory-service s" in errors) == (1, True)

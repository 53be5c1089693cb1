"""The files in `products` hold invented memories, and were stored by the products themselves; see docs/moving.md.

The exports of claude-mem and of mcp-memory-service's dashboard are those products' own rows, wrapped as they do.
"""

import asyncio
import gzip
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.client import Client
from memory_service.ingest.job import Job
from memory_service.ingest.products.files import ingest_export, product_of
from memory_service.ingest.rows import rows_of
from memory_service.ingest.run import ingest as run
from tests.support.keys import grant, holders

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).with_name("products")
COUNTS = {
    "mem0.json": 5,
    "claude-mem.db": 7,
    "claude-mem.json": 7,
    "sqlite_vec.db": 5,
    "mcp-memory-service.json": 5,
    "mcp-memory-service-dashboard.json": 4,
    "memory.jsonl": 4,
    "read_graph.json": 4,
}
SESSION = "5f0c2d1e-7a44-4b0e-9c55-0d6f3a8b1c21"


@pytest.fixture
def sample(tmp_path):
    def unpacked(name):
        if not name.endswith(".db"):
            return SAMPLES / name
        (tmp_path / name).write_bytes(gzip.decompress((SAMPLES / f"{name}.gz").read_bytes()))
        return tmp_path / name

    return unpacked


@pytest.fixture
def written(tmp_path):
    def write(*values):
        (path := tmp_path / "export.json").write_text("\n".join(map(json.dumps, values)))
        return path

    return write


def changed(database, *statements):
    with closing(sqlite3.connect(database)) as connection, connection:
        for statement in statements:
            connection.execute(statement)
    return database


async def stored(api, *fields, **filters):
    """Oldest first."""
    found = (await api.ok("GET", "/v1/recent", all_users=True, limit=200, **filters))["results"]
    return [tuple(one[field] for field in fields) if fields else one for one in reversed(found)]


def counts(report):
    assert report.errors == []
    return report.added, report.updated, report.unchanged


def memory(text, **fields):
    return {"id": text[:40], "memory": text, "created_at": "2026-03-25T09:30:00Z"} | fields


@pytest.mark.parametrize(("name", "count"), COUNTS.items())
async def test_a_dry_run_counts_a_run_stores_and_the_next_adds_nothing(api, ingest, sample, name, count):
    path = sample(name)
    before = path.read_bytes()
    assert counts(await ingest(path, dry_run=True)) == (count, 0, 0)
    assert await stored(api, include_noise=True) == []
    assert counts(await ingest(path)) == (count, 0, 0)
    assert counts(await ingest(path, dry_run=True)) == (0, 0, count)
    assert counts(await ingest(path, tags=["again"])) == (0, 0, count)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("claude-mem.db", "claude-mem.json"),
        ("sqlite_vec.db", "mcp-memory-service.json"),
        ("memory.jsonl", "read_graph.json"),
    ],
)
async def test_a_products_store_and_its_export_are_the_same_records(ingest, sample, one, other):
    await ingest(sample(one))
    assert counts(await ingest(sample(other))) == (0, 0, COUNTS[other])


@pytest.mark.parametrize("name", ["mem0.json", "claude-mem.db", "sqlite_vec.db", "memory.jsonl"])
async def test_what_was_deleted_stays_so_until_it_is_restored(api, ingest, sample, name):
    await ingest(sample(name))
    first = (await stored(api))[0]
    await api.ok("DELETE", f"/v1/memories/{first['id']}")
    report = await ingest(sample(name))
    assert (report.added, report.forgotten, report.errors) == (0, 1, [])
    assert (await ingest(sample(name), restore=True)).added == 1


async def test_mem0s_memories_keep_their_users_and_times(api, ingest, sample):
    await ingest(sample("mem0.json"))
    assert await stored(api, "content", "user_id", "agent_id", "session_id", "expires_at") == [
        ("Is allergic to peanuts", "Ana", "meal-planner", "chat-17", None),
        ("Lives in Porto", "Ana", "unknown-agent", None, None),
        ("Is allergic to peanuts", "ben", "unknown-agent", None, None),
        ("Café closed for repairs until spring", "ben", "unknown-agent", None, "2099-04-01T00:00:00Z"),
        ("Answers are given in metric units", "local", "meal-planner", None, None),
    ]
    assert (await stored(api, "occurred_at"))[0] == ("2026-03-25T16:30:00Z",)
    assert await api.listed(user_id="Ana", metadata='{"topic": "home"}') == ["Lives in Porto"]


async def test_a_memory_that_mem0_changed_supersedes_and_an_older_file_undoes_nothing(api, ingest, sample):
    await ingest(sample("mem0.json"))
    assert counts(await ingest(sample("mem0-later.json"), dry_run=True)) == (0, 1, 4)
    assert counts(await ingest(sample("mem0-later.json"))) == (0, 1, 4)
    assert counts(await ingest(sample("mem0.json"))) == (0, 0, 5)
    assert await api.listed(user_id="Ana") == ["Lives in Faro", "Is allergic to peanuts"]


async def test_a_text_that_mem0_changed_back_is_current_again(api, ingest, written):
    for day, town in enumerate(["Porto", "Faro", "Porto"], 1):
        await ingest(written(memory(town, id="home", updated_at=f"2026-04-0{day}")))
        assert await api.listed() == [town]


async def test_pages_lists_and_javascripts_names_are_read(api, ingest, written):
    page = {"count": 2, "next": None, "results": [memory("One", user_id=7, app_id="Shop", categories=["food"])]}
    camel = {"id": "2", "memory": "Two", "userId": "ben", "createdAt": "2026-03-26T00:00:00.000Z"}
    assert counts(await ingest(written(page, {"results": []}, {"results": [camel]}))) == (2, 0, 0)
    assert counts(await ingest(written([camel]))) == (0, 0, 1)
    assert await stored(api, "user_id", "tags") == [("7", ["food", "project:shop"]), ("ben", ["project:default"])]


async def test_a_deleted_memory_stays_so_when_mem0_only_touches_it(api, ingest, written):
    await ingest(written(memory("Lives in Porto", user_id="ana")))
    await api.ok("DELETE", f"/v1/memories/{(await stored(api))[0]['id']}")
    report = await ingest(written(memory("Lives in Porto", user_id="ana", updated_at=datetime.now(UTC).isoformat())))
    assert (report.added, report.forgotten) == (0, 1)


async def test_an_erased_user_is_not_brought_back(api, ingest, sample):
    await ingest(sample("mem0.json"))
    await api.ok("DELETE", "/v1/users/ben")
    assert (await ingest(sample("mem0.json"))).forgotten == 2
    assert await api.listed(user_id="ben") == []


async def test_claude_mems_rows_become_their_sessions(api, ingest, sample):
    await ingest(sample("claude-mem.db"))
    assert await stored(api, "thought_type", "occurred_at", "project", include_noise=True, session_id=SESSION) == [
        (thought_type, f"2026-03-25T09:3{minute}:00Z", "shop")
        for minute, thought_type in enumerate(["prompt", "reference", "decision", "reference", "handoff"])
    ]
    fix, *_, summary = await stored(api, project="shop")
    assert fix["content"].startswith("Invoices were sent twice\n\nTwo workers took one job\n\nBoth workers saw")
    assert fix["content"].endswith("- The poller read jobs without a lock\n- A retry made it worse")
    assert (fix["metadata"]["files"], fix["agent_id"]) == (["billing/queue.py"], "claude-code")
    assert summary["content"].endswith("Completed: Added an advisory lock\n\nNext steps: Refund the three customers")
    assert await stored(api, "content", "agent_id", project="garden") == [
        ("Always use tabs in this repository.", "codex"),
        ("Frost warnings come from the nightly job", "codex"),
    ]


async def test_a_prompt_that_hooks_stored_is_left_out(api, ingest, sample):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": SESSION, "prompt": "Why is an invoice sent twice?"}
    await api.ok("POST", "/v1/hooks/claude-code", payload, project="north/shop", occurred_at="2026-03-25T09:30:02Z")
    report = await ingest(sample("claude-mem.db"))
    assert (counts(report), sorted(report.projects)) == ((6, 0, 1), ["garden", "north/shop"])


async def test_a_name_that_two_projects_end_in_goes_to_neither_and_a_merge_doubles_nothing(api, ingest, sample):
    for project in ("north/shop", "south/shop"):
        await api.note("A note.", project=project)
    assert sorted((await ingest(sample("claude-mem.db"))).projects) == ["garden", "shop"]
    await api.ok("POST", "/v1/projects/merge", {"project": "shop", "to": "north/shop"})
    assert counts(await ingest(sample("claude-mem.db"))) == (0, 0, 7)


async def test_a_chosen_project_takes_all(ingest, sample):
    assert (await ingest(sample("claude-mem.db"), project="one", project_chosen=True)).projects == ["one"]


async def test_a_database_is_read_while_its_product_writes(api, ingest, sample):
    with closing(sqlite3.connect(path := sample("claude-mem.db"), isolation_level=None)) as product:
        product.execute("PRAGMA journal_mode = WAL")
        product.execute("UPDATE observations SET title = 'Just written' WHERE type = 'sensitive'")
        product.execute("BEGIN IMMEDIATE")
        await ingest(path)
    assert "Just written" in await api.listed()


async def test_mcp_memory_services_versions_projects_and_deletions_hold(api, ingest, sample):
    await ingest(sample("sqlite_vec.db"))
    assert await stored(api, "content", "project", "thought_type") == [
        ("The billing queue uses advisory locks.", "shop", "decision"),
        ("Größe is spelled with ß in the German catalogue.", "default", "lesson"),
        ("Tomatoes go out in May.", "garden", "reference"),
        ("Deploys go out on Tuesdays.", "shop", "reference"),
    ]
    first = (await stored(api))[0]
    assert (first["occurred_at"], first["metadata"]["ticket"]) == ("2026-03-25T09:30:00.500000Z", "SHOP-12")
    assert "queue" in first["tags"]
    assert "Deploys go out on Mondays." in await api.listed(include_superseded=True)


async def test_a_version_that_came_after_the_last_run_supersedes(api, ingest, sample):
    earlier = "UPDATE memories SET superseded_by = NULL, metadata = '{}'", "DELETE FROM memories WHERE version = 2"
    await ingest(changed(sample("sqlite_vec.db"), *earlier))
    assert "Deploys go out on Mondays." in await api.listed()
    await ingest(sample("sqlite_vec.db"))
    assert "Deploys go out on Mondays." not in await api.listed()


async def test_a_version_whose_successor_was_deleted_is_not_brought(api, ingest, sample):
    await ingest(changed(sample("sqlite_vec.db"), "UPDATE memories SET deleted_at = 1 WHERE version = 2"))
    assert await api.listed(project="shop") == ["The billing queue uses advisory locks."]


async def test_a_score_that_is_no_number_costs_no_memory(api, ingest, sample):
    path = changed(sample("sqlite_vec.db"), """UPDATE memories SET metadata = '{"score": NaN, "most": 1e999}'""")
    assert counts(await ingest(path)) == (5, 0, 0)
    assert (await stored(api))[0]["metadata"]["score"] is None


async def test_a_graphs_observations_and_relations_are_sentences(api, ingest, sample):
    await ingest(sample("memory.jsonl"))
    assert await stored(api, "content") == [
        ("Ana_Simões (person): Is allergic to peanuts",),
        ("Ana_Simões (person): Prefers morning meetings",),
        ("Northwind (organization)",),
        ("Ana_Simões works at Northwind",),
    ]


async def test_on_a_teams_service_nothing_is_shared_unasked(api, sample):
    def ingest_as(person, name, **options):
        with Client(api.url, person.key.key) as client:
            run(job := Job(client, "default", **options), [sample(name)])
        return job.report

    async with holders(api, grant("writer", principal="Ana"), grant("writer", principal="cy")) as (ana, cy):
        await asyncio.to_thread(ingest_as, ana, "sqlite_vec.db")
        report = await asyncio.to_thread(ingest_as, ana, "mem0.json")
        assert (report.added, ["application's key" in one.message for one in report.errors]) == (3, [True])
        assert await cy.listed(include_noise=True) == []
        await asyncio.to_thread(ingest_as, ana, "claude-mem.db", shared=True)
        seen = await cy.listed(include_noise=True)
        assert len(seen) == 4
        assert not [text for text in seen if "contract" in text or "tabs" in text or text.startswith("Why")]


async def test_a_bad_entry_is_named_and_stops_no_other(api, ingest, written):
    entries = [
        memory("Kept", metadata={"long": "x" * 20_000}, categories=[f"tag-{n}" for n in range(99)]),
        memory("Dated", created_at="03/04/2026"),
        {"id": "3"},
        memory(" "),
        7,
        memory("Half a pair \ud83d", metadata={"note": "\ud83d"}, expiration_date="9999-12-31"),
    ]
    report = await ingest(written({"results": entries}))
    assert await api.listed() == ["Half a pair \ufffd", "Kept"]
    for error, words in zip(
        report.errors, ["2: `created_at`", "3: Object missing", "4: `content`", "5: This"], strict=True
    ):
        assert error.message.startswith(f"Entry {words}")


async def test_other_json_in_a_folder_is_passed_over(ingest, written):
    path = written({"id": "web-1", "memory": "512Mi"}, {"results": [{"id": 1}]}, {"entities": [], "relations": []})
    report = await ingest(path.parent)
    assert (report.added, report.errors, len(report.skipped)) == (0, [], 1)


async def test_a_database_that_cannot_be_read_says_why(ingest, sample, tmp_path):
    (cut := tmp_path / "cut.db").write_bytes(sample("claude-mem.db").read_bytes()[:5_000])
    report = await ingest(
        changed(tmp_path / "history.db", "CREATE TABLE history (new_memory)"),
        changed(tmp_path / "other.db", "CREATE TABLE other (one)"),
        SAMPLES / "claude-mem.db.gz",
        cut,
    )
    for error, words in zip(report.errors, ["`get_all`", "not one of", "unpack it", "malformed"], strict=True):
        assert words in error.message


async def test_the_command_shares_when_asked(api, cli, sample):
    code, output, _ = await cli("ingest", sample("memory.jsonl"), "--project", "notes", "--shared")
    assert (code, output) == (0, "Read 1 file into notes: 4 added, 0 updated, 0 removed, 0 unchanged.\n")
    assert set(await stored(api, "user_id")) == {(None,)}


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8) | st.just("[{"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize("name", [name for name in COUNTS if not name.endswith(".db")])
@given(st.data(), anything)
def test_any_value_in_any_field_is_read_or_named(name, data, value):
    rows = list(rows_of((SAMPLES / name).read_text(encoding="utf-8")))
    product, holder = product_of(rows), data.draw(st.sampled_from(rows)).value
    lists = [one for one in holder.values() if isinstance(one, list) and one and isinstance(one[0], dict)]
    entry = data.draw(st.sampled_from([one for listed in lists for one in listed] or [holder]))
    entry[data.draw(st.sampled_from(sorted(entry)))] = value
    job = Job(None, "default")
    ingest_export(job, SAMPLES / name, product, rows)
    assert job.report.added >= COUNTS[name] - 2 or job.report.errors

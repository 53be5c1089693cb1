"""JSON and JSON Lines of captures."""

import json

from memory_service.protocol import limits
from tests.support.files import counts, write
from tests.support.stores import weaker_redaction

DECISION = {"content": "We use advisory locks.", "thought_type": "decision", "occurred_at": "2026-03-25T10:00:00Z"}
PROMPT = {"content": "run tests", "source": "prompt", "session_id": "s-1"}
RESULT = {"content": "12 passed", "source": "ci", "project": "Shop", "idempotency_key": "run-7"}


def lines(*rows):
    return "".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows)


async def test_rows_are_stored_once_whatever_the_files_name_order_or_layout(api, ingest, tmp_path):
    file = write(tmp_path, {"a.jsonl": lines(DECISION, PROMPT, PROMPT, RESULT)}) / "a.jsonl"
    assert counts(await ingest(file, dry_run=True)) == counts(await ingest(file)) == {"added": 4}
    assert counts(await ingest(file, dry_run=True)) == counts(await ingest(file)) == {"unchanged": 4}
    assert await api.listed(project="shop") == ["12 passed"]
    assert await api.listed(kinds="user_prompt") == ["run tests"] * 2
    again = [PROMPT, PROMPT, DECISION | {"occurred_at": "25 March 2026 10:00"}, PROMPT]
    folder = write(tmp_path / "more", {"b.json": json.dumps(again, indent=2).encode("utf-16")})
    expected = {"added": 1, "unchanged": 3}
    assert counts(await ingest(folder, dry_run=True)) == counts(await ingest(folder, tags=["old"])) == expected
    assert await api.listed(tags="old", kinds="user_prompt") == ["run tests"]


async def test_a_bad_row_is_named_and_stops_no_other(api, ingest, tmp_path):
    bad = [
        ('{"content": "cut', "not JSON"),
        ({"contnet": "x"}, "did you mean `content`"),
        ({"content": "x", "occurred_at": "03/04/2026"}, "('03/04/2026') is ambiguous"),
        ({"content": "x", "kind": "note"}, "`kind` must be one of"),
        ({"content": " "}, "blank"),
        ({"content": "x" * (limits.CONTENT_BYTES + 1)}, "over its limit"),
        ({"content": "x", "supersedes": "0194f3c2-0000-7000-8000-000000000000"}, "there is no memory"),
        (RESULT | {"content": "13 passed"}, "another body"),
        ("7", "JSON object"),
    ]
    file = write(tmp_path, {"a.jsonl": lines(RESULT, "", *(row for row, _ in bad), DECISION)}) / "a.jsonl"
    report = await ingest(file)
    said = {error.line: error.message for error in report.errors if error.file == str(file)}
    assert sorted(said) == list(range(3, 3 + len(bad)))
    assert all(cause in said[line] for line, (_, cause) in enumerate(bad, 3))
    assert sorted(await api.listed()) == [RESULT["content"], DECISION["content"]]


async def test_an_export_is_sent_to_the_command_that_reads_it(api, ingest, tmp_path):
    file = write(tmp_path, {"all.jsonl": (await api.get("/v1/export")).content}) / "all.jsonl"
    (error,) = (await ingest(file)).errors
    assert "memory-service import" in error.message


async def test_what_was_forgotten_does_not_come_back(api, ingest, tmp_path):
    file = write(tmp_path, {"a.json": json.dumps(DECISION)}) / "a.json"
    await ingest(file)
    (memory,) = (await api.ok("GET", "/v1/recent"))["results"]
    await api.ok("DELETE", f"/v1/memories/{memory['id']}")
    assert (await ingest(file)).forgotten == 1
    assert await api.listed() == []


async def test_rows_are_repaired_and_classified_as_any_capture_is(api, ingest, tmp_path):
    rows = [{"content": "ok\x00 cut \ud83d", "kind": "durable_memory"}]
    rows += [{"content": f"check the locks, try {n}", "source": "hook:UserPromptSubmit"} for n in range(250)]
    report = await ingest(write(tmp_path, {"a.jsonl": lines(*rows)}) / "a.jsonl")
    assert counts(report) == {"added": 251}
    assert [(warning.line, "U+FFFD" in warning.message) for warning in report.warnings] == [(1, True)]
    assert await api.listed() == ["ok\ufffd cut \ufffd"]


async def test_rows_are_known_after_their_project_is_renamed(api, ingest, tmp_path):
    rows = [DECISION, PROMPT, PROMPT, {"content": "12 passed", "source": "ci", "metadata": {"job": 1}}]
    file = write(tmp_path, {"a.jsonl": lines(*rows)}) / "a.jsonl"
    await ingest(file, project="shop")
    (decision,) = (await api.ok("GET", "/v1/recent", kinds="durable_memory"))["results"]
    await api.note("We use row locks.", supersedes=decision["id"], project="shop")
    await api.ok("POST", "/v1/projects/rename", {"project": "shop", "to": "store"})
    assert counts(await ingest(file, project="store")) == {"unchanged": 4}
    changed = [PROMPT | {"occurred_at": "2026-01-01"}, rows[3] | {"metadata": {"job": 2}}, rows[3] | {"tags": ["x"]}]
    file.write_text(lines(*changed, *rows, PROMPT))
    assert counts(await ingest(file, project="store")) == {"unchanged": 4, "added": 4}


async def test_rows_are_known_though_more_is_redacted_by_now(api, ingest, tmp_path, monkeypatch):
    row = {"content": "Checked <private>the lease</private> twice", "source": "ci"}
    file = write(tmp_path, {"a.jsonl": lines(row, row | {"idempotency_key": "run-8"})}) / "a.jsonl"
    with weaker_redaction(monkeypatch):
        await ingest(file)
    assert await api.listed() == [row["content"]] * 2
    for apply in (False, True):
        await api.ok("POST", "/v1/rescan", {"apply": apply})
        report = await ingest(file)
        assert (counts(report), report.errors) == ({"unchanged": 2}, [])

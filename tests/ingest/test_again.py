"""A transcript that is stored whole is not read again, and the newest are read first."""

import os

from memory_service.ingest import transcripts
from tests.support.stores import forget
from tests.support.transcripts import lines, said

ANSWER = "The cart keeps its totals in whole cents, because floats lost a cent on each refund of an order."


def transcript(folder, session, turns=1):
    rows = [
        row for turn in range(turns) for row in (said("user", f"Why {turn}?"), said("assistant", f"{ANSWER} {turn}"))
    ]
    file = folder / f"{session}.jsonl"
    file.write_text(lines(rows, 100 * ord(session[0]), sessionId=session, cwd="/gone/shop"))
    return file


async def test_only_a_file_that_has_changed_is_read_again(api, ingest, tmp_path, monkeypatch):
    file = transcript(tmp_path, "s-1")
    first = await ingest(file)
    with monkeypatch.context() as patched:
        patched.delattr(transcripts, "_records")
        again = await ingest(file)
    assert (first.added, again.added, again.unchanged, again.projects) == (2, 0, 2, first.projects)
    assert (await ingest(transcript(tmp_path, "s-1", turns=2))).added == 2
    assert (await ingest(file, project="other", project_chosen=True)).added == 4


async def test_it_is_read_again_after_a_deletion_and_after_a_rename(api, ingest, tmp_path):
    file, shop = transcript(tmp_path, "s-1"), {"project": "shop", "project_chosen": True}
    await ingest(file, **shop)
    await api.ok("POST", "/v1/projects/rename", {"project": "shop", "to": "store"})
    assert (await ingest(file, **shop)).added == 2
    await forget(api, project="shop")
    assert [(await ingest(file, **shop)).forgotten for _ in range(2)] == [2, 2]
    assert (await ingest(file, restore=True, **shop)).added == 2


async def test_the_newest_sessions_are_stored_first(api, ingest, tmp_path):
    for session, day in (("a", 2), ("b", 3), ("c", 1)):
        os.utime(transcript(tmp_path, session), (day * 86_400, day * 86_400))
    await ingest(*sorted(tmp_path.glob("*.jsonl")))
    answers = (await api.ok("GET", "/v1/recent"))["results"]
    assert [one["session_id"] for one in sorted(answers, key=lambda one: one["id"])] == ["b", "a", "c"]


async def test_wait_stays_until_the_records_can_be_found_by_meaning(api, cli, tmp_path):
    code, _, _ = await cli("ingest", "--wait", transcript(tmp_path, "s-1", turns=40))
    health = await api.ok("GET", "/health")
    assert (code, health["pending_embeddings"] - health["pending_hidden"]) == (0, 0)

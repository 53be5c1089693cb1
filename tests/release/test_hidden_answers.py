"""Release 0.1.0 let each answer of a session hide the one before it. They come back by every route."""

import os
import shutil
import time
from dataclasses import replace
from uuid import UUID

import pytest

from memory_service.postgres import embedded_postgres, stores
from memory_service.protocol.errors import SetupError
from memory_service.service.lifecycle import open_database
from memory_service.settings import Settings
from memory_service.store import migrations
from tests.release.freeze import FIXTURES
from tests.reliability.embedded import faults_in
from tests.support.databases import connected
from tests.support.services import running
from tests.support.sessions import Session
from tests.support.stores import exported, file_of, imported, lines_of

pytestmark = pytest.mark.slow

SERIES = "hand-over:" + "0123456789abcdef" * 2
PROMPT, FIRST, WRONG, LAST, NOTE = (str(UUID(int=number << 8)) for number in range(1, 6))
CONTENTS = {
    PROMPT: "Why do the zanzibar refunds double?",
    FIRST: "The webhook is retried without a key.",
    WRONG: "The ledger rounds down.",
    LAST: "Committed as a1b2c3d.",
    NOTE: "The ledger rounds to even.",
}


def old_export(*links):
    """A prompt and three answers, the second of which a person has corrected with a note."""
    shared = {"project": "shop", "tier_chosen": False, "basis": "explicit", "reason": "given", "tags": []}
    shared |= {"type": "memory", "metadata": {}, "agent_id": "codex", "principal": "local", "created_at": "2026-03-01"}
    answer = {"kind": "dispatch_summary", "tier": "warm", "thought_type": "handoff", "series": SERIES}
    own = {
        PROMPT: {"kind": "user_prompt", "tier": "cold"},
        NOTE: {"kind": "durable_memory", "tier": "durable", "session_id": None},
    }
    lines = [{"type": "header", "format": "memory-service-export", "version": 1}]
    for minute, (key, content) in enumerate(CONTENTS.items()):
        fields = {"id": key, "content": content, "session_id": "s-1", "occurred_at": f"2026-03-01T09:0{minute}:00Z"}
        lines.append(shared | fields | own.get(key, answer))
    link = {"type": "link", "project": "shop", "relation": "supersedes", "created_at": "2026-03-01"}
    lines += [link | {"from_id": newer, "to_id": older} for newer, older in links]
    return file_of([*lines, {"type": "end"}])


async def check_that_they_are_back(api, url):
    assert await api.listed() == [CONTENTS[key] for key in (NOTE, LAST, FIRST)]
    assert CONTENTS[FIRST] in await api.found("zanzibar")
    links = {
        (line["from_id"], line["relation"], line["to_id"]) for line in lines_of(await exported(api)) if "to_id" in line
    }
    assert links == {(NOTE, "supersedes", WRONG), *((key, "derived_from", PROMPT) for key in (FIRST, WRONG, LAST))}
    await api.embedded()
    assert await faults_in(url) == {}


async def test_they_are_back_after_an_upgrade(settings, embedder):
    async with running(settings, lambda: embedder) as api, connected(settings.database_url) as connection:
        await imported(api, old_export((NOTE, WRONG)))
        await api.ok("POST", "/v1/links", {"from_id": WRONG, "to_id": FIRST, "relation": "supersedes"})
        await connection.execute(
            """UPDATE memories SET prompt = NULL, prompt_id = NULL, prompted_at = NULL;
               DELETE FROM links WHERE relation = 'derived_from'; UPDATE totals SET untied = true"""
        )
        assert CONTENTS[FIRST] not in await api.listed()
    async with running(settings, lambda: embedder) as api:
        await check_that_they_are_back(api, settings.database_url)


async def test_they_are_back_from_an_old_export_however_often_it_is_imported(api, database_url):
    for _ in range(2):
        assert (await imported(api, old_export((WRONG, FIRST), (NOTE, WRONG))))["skipped"] == {}
        await check_that_they_are_back(api, database_url)


@pytest.mark.parametrize(("project", "to"), [("shop", "other"), ("other", "shop")])
async def test_they_stay_through_a_merge(api, project, to):
    await imported(api, old_export((WRONG, FIRST), (NOTE, WRONG)))
    await api.note("Already here.", project="other")
    before = await api.listed()
    await api.ok("POST", "/v1/projects/merge", {"project": project, "to": to})
    assert await api.listed() == before


async def test_an_answer_that_a_person_let_supersede_a_much_earlier_one_still_does(api):
    await imported(api, old_export((LAST, FIRST), (LAST, WRONG)))
    assert await api.listed() == [CONTENTS[key] for key in (NOTE, LAST, WRONG)]


async def test_answers_from_an_old_spool_file_hide_nothing(api):
    session = Session()
    for key in (FIRST, LAST):
        await api.ok("POST", "/v1/observations", session.answer(CONTENTS[key]) | {"series": SERIES})
    assert await api.listed() == [CONTENTS[LAST], CONTENTS[FIRST]]


async def migrations_in(home):
    with embedded_postgres(home) as postgres:
        async with connected(postgres.url) as connection:
            assert await connection.fetchval("SELECT count(*) FROM memories") > 0
            return await connection.fetchval("SELECT count(*) FROM migrations")


async def test_the_embedded_store_is_copied_before_a_migration_and_the_copy_goes_later(tmp_path, monkeypatch):
    settings, root = Settings(tmp_path), tmp_path / "postgres"
    with embedded_postgres(tmp_path) as postgres:
        async with connected(postgres.url) as connection:
            await connection.execute((FIXTURES / "0.1.0" / "store.sql").read_bytes().decode())
    with monkeypatch.context() as patch:
        patch.setattr("memory_service.postgres.stores._SPARE_BYTES", 2**60)
        with pytest.raises(SetupError, match="Make room and start again; nothing was changed"):
            async with open_database(settings):
                pass
    assert await migrations_in(tmp_path) == 4

    async with open_database(settings):
        (copy,) = root.glob("before-*")
    assert await migrations_in(tmp_path) == len(migrations.shipped())
    shutil.copytree(copy, tmp_path / "back" / "postgres" / "18")
    assert await migrations_in(tmp_path / "back") == 4

    os.utime(copy, (0, time.time() - (stores.KEPT_DAYS + 1) * 86_400))
    async with open_database(settings), open_database(replace(settings, home=tmp_path / "fresh")):
        assert list(tmp_path.glob("**/before-*")) == []

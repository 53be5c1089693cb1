"""At scale, each read takes its index, and the vector index finds what an exact scan finds."""

import json
from datetime import UTC, datetime

import numpy as np
import pytest
from pgvector import HalfVector

from memory_service.capture.pipeline import prepare
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Capture
from memory_service.recall.keywords import Size
from memory_service.recall.words import query_words
from memory_service.service.runtime import clock
from memory_service.service.runtime.rules import VERSION, analysed
from memory_service.service.search import candidates
from memory_service.store import memories, passages, query, scopes
from memory_service.store.database import Database
from memory_service.store.filters import Section
from memory_service.store.query import Scan
from memory_service.store.records import Record
from memory_service.store.selection import Selection, Visibility

pytestmark = pytest.mark.slow

DIMENSIONS = 16
USERS = ("", "local")
ASKED = np.eye(DIMENSIONS, dtype=np.float32)[0]
TERMS = [term for word in query_words("billing topic7") for term in word.terms]


class Crowd:
    """20,000 noise records near the query, 5,000 notes in another project, and 12 farther notes in ours."""

    async def fill(self, database):
        self.database, self.chance, self.vectors = database, np.random.default_rng(0), {}
        async with database.transaction() as connection:
            self.model = await passages.activate_model(connection, "points", "points", DIMENSIONS, clock.now())
        async with database.transaction() as connection:
            self.ours, self.theirs = [
                await scopes.create(connection, "default", name, VERSION) for name in ("ours", "theirs")
            ]
            await self._add(connection, self.ours, "user_prompt", 20_000, spread=0.1)
            self.their_notes = await self._add(connection, self.theirs, "durable_memory", 5_000, spread=0.3)
            self.our_notes = await self._add(connection, self.ours, "durable_memory", 12, spread=2.0)
        async with database.connection() as connection:
            await connection.execute("ANALYZE")

    async def _add(self, connection, scope, kind, count, spread):
        points = ASKED + self.chance.normal(0, spread, (count, DIMENSIONS)).astype(np.float32)
        points = (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float16).astype(np.float32)
        new = []
        for n, point in enumerate(points):
            capture = Capture(f"billing topic{n % 500} {n}", Kind(kind), session_id=f"s{n % 50}")
            memory = prepare(capture, memory_id=clock.new_id(), now=clock.now(), principal="local").memory
            vectors = passages.Vectors(self.model.id, [passages.Piece(0, 0, 1)], point[np.newaxis])
            new.append(analysed(Record(memory), vectors))
            self.vectors[memory.id] = point
        for start in range(0, count, 1000):
            await memories.insert(connection, scope, new[start : start + 1000])
        return [one.record.memory.id for one in new]

    def exact_ten(self, ids):
        return sorted(ids, key=lambda key: -self.vectors[key] @ ASKED)[:10]

    async def nearest_ten(self, selection, records):
        async with self.database.connection() as connection:
            found = await candidates.nearest(
                connection, selection, Size(records, records), self.model, ASKED, 100, None
            )
        return [*dict.fromkeys(match.record for match in sorted(found, reverse=True))][:10]

    async def plan(self, statement):
        """The indexes that a statement takes, and the most rows that any of its steps goes through."""
        async with self.database.connection() as connection:
            explain = f"EXPLAIN (ANALYZE, FORMAT JSON) {statement.text}"
            steps = list(_steps(json.loads(await connection.fetchval(explain, *statement.arguments))))
        rows = [(step["Actual Rows"] + step.get("Rows Removed by Filter", 0)) * step["Actual Loops"] for step in steps]
        return " ".join(step.get("Index Name", "") for step in steps), max(rows)


def _steps(node):
    if isinstance(node, dict) and "Actual Rows" in node:
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _steps(child)


@pytest.fixture(scope="module")
async def crowd(fresh_database):
    async with fresh_database() as url:
        crowd, database = Crowd(), await Database.open(url)
        try:
            await crowd.fill(database)
            yield crowd
        finally:
            await database.close()


@pytest.mark.parametrize("records", [12, 10**6], ids=["scanned", "taken for large"])
async def test_a_small_project_in_a_crowd_gets_the_ten_of_an_exact_scan(crowd, records):
    found = await crowd.nearest_ten(Selection((crowd.ours.id,), USERS), records)
    assert found == [key.bytes for key in crowd.exact_ten(crowd.our_notes)]


@pytest.mark.parametrize("records", [5_000, 10**6])
async def test_the_vector_index_finds_the_ten_of_an_exact_scan(crowd, records):
    found = await crowd.nearest_ten(Selection((crowd.theirs.id,), USERS), records)
    assert set(found) == {key.bytes for key in crowd.exact_ten(crowd.their_notes)}


def nearest(crowd, side, scan):
    return query.nearest(side, crowd.model.id, DIMENSIONS, HalfVector(ASKED), scan, 100)


async def test_ordinary_reads_never_go_through_the_noise(crowd):
    ours = Selection((crowd.ours.id,), USERS)
    for index, statement in {
        "postings_pkey": query.postings(ours, TERMS, 1000),
        "passages_scan": nearest(crowd, ours, Scan.EXACT),
        "memories_of_user": query.newest(ours, 20),
        "memories_session": query.surroundings(ours, crowd.our_notes, 2),
    }.items():
        indexes, rows = await crowd.plan(statement)
        assert (index in indexes, "hidden" in indexes, rows <= 50) == (True, False, True), (index, indexes, rows)


async def test_the_sections_of_a_briefing_are_read_without_going_through_the_others(crowd):
    statement = query.newest_by_section(Selection((crowd.theirs.id,), USERS), dict.fromkeys(Section, 10))
    indexes, rows = await crowd.plan(statement)
    assert ("memories_sections" in indexes, rows <= 50) == (True, True), (indexes, rows)


async def test_large_reads_stop_early(crowd):
    theirs, noise = Selection((crowd.theirs.id,), USERS), Selection((crowd.ours.id,), USERS, (Visibility.NOISE,))
    deep_cursor = datetime.now(UTC), crowd.their_notes[100]
    rare = [word.terms for word in query_words("topic7")]
    for index, most_rows, statement in (
        ("passages_ordinary_", 300, nearest(crowd, theirs, Scan.INDEX)),
        ("passages_hidden_", 300, nearest(crowd, noise, Scan.INDEX)),
        ("memories_session", 100, nearest(crowd, theirs.where(session_id="s7"), Scan.EXACT)),
        ("memories_of_user", 30, query.newest(theirs, 20, deep_cursor)),
        ("memories_of_user_hidden", 30, query.newest(noise, 20)),
        ("postings_pkey", 1100, query.postings(theirs, TERMS, 1000)),
        ("word_lists_hidden", 100, query.holding_most(noise, rare, 100)),
        ("word_lists_by_memory", 100, query.postings_of(theirs, crowd.their_notes[:10], TERMS)),
        ("memories_", 10, query.records(theirs, crowd.their_notes[:10])),
    ):
        indexes, rows = await crowd.plan(statement)
        assert (index in indexes, rows <= most_rows) == (True, True), (index, indexes, rows)

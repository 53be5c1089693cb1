"""Large stores, made in minutes: each record is two real sentences, and its vector is the mix of theirs.

The rows are written straight into the tables, and the indexes are built afterwards.
"""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain, count, islice
from pathlib import Path
from uuid import UUID

from pgvector import HalfVector

from benchmarks.measuring import Data
from memory_service.capture.pipeline import prepare
from memory_service.embedding.engine import Embedder
from memory_service.embedding.loading import load_embedder
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Capture
from memory_service.service.lifecycle import open_database
from memory_service.service.runtime import rules
from memory_service.settings import Settings
from memory_service.store import passages, scopes
from memory_service.store.records import Record
from memory_service.store.sql import Connection

SETS = ("locomo-dev", "python-faq", "debian-faq-pt")
SESSION = 20

_SENTENCES_OF_A_COLLECTION = 1_000
_SECONDS = 7_200
_NOW = datetime(2026, 1, 1, tzinfo=UTC)
_INDEXES = """
    SELECT indexname, indexdef FROM pg_indexes
    WHERE tablename IN ('memories', 'word_lists', 'passages') AND indexname NOT LIKE '%pkey'"""
_POSTINGS_KEY = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 'postings_pkey'"
_GIVEN = """
    CREATE TEMP TABLE sentences (n integer PRIMARY KEY, text text,
        cues integer, length integer, terms bigint[], counts smallint[], vector halfvec);
    CREATE TEMP TABLE pairs (n integer, id uuid, scope integer, user_id text, first integer, second integer)"""
_PAIRS = "pairs p JOIN sentences a ON a.n = p.first JOIN sentences b ON b.n = p.second"
_FILLING = f"""
    INSERT INTO memories (
        scope, id, user_id, occurred_at, created_at, cues, visibility, tier_chosen, kind, tier, session_id, basis,
        reason, tags, agent_id, principal, checksum, metadata, content)
    SELECT scope, id, user_id, at, at, a.cues, 0, false, 'durable_memory', 'durable', 's' || p.n / {SESSION},
        'explicit', 'given', '{{}}', 'filler', 'local', encode(sha256(convert_to(content, 'UTF8')), 'hex'), '{{}}',
        content
    FROM {_PAIRS}, concat(a.text, ' ', b.text) content, to_timestamp(1672531200 + p.n * 60) at;

    INSERT INTO word_lists (scope, memory, user_id, visibility, rules, length, terms, counts)
    SELECT scope, id, user_id, 0, {rules.VERSION}, a.length + b.length, w.* FROM {_PAIRS}, LATERAL (
        SELECT coalesce(array_agg(term), '{{}}'), coalesce(array_agg(count), '{{}}') FROM (
            SELECT term, sum(count)::smallint AS count
            FROM unnest(a.terms || b.terms, a.counts || b.counts) u (term, count) GROUP BY term) t) w;

    INSERT INTO postings (scope, memory, user_id, length, term, count)
    SELECT scope, memory, user_id, length, unnest(terms), unnest(counts) FROM word_lists;

    INSERT INTO passages (scope, memory, user_id, ordinal, visibility, model, start, stop, embedding)
    SELECT scope, id, user_id, 0, 0, (SELECT id FROM models), 0, length(a.text) + 1 + length(b.text),
        l2_normalize(a.vector + b.vector) FROM {_PAIRS};

    INSERT INTO sizes SELECT scope, user_id, count(*), sum(length), 0, 0 FROM word_lists GROUP BY 1, 2"""

Placing = Callable[[int], tuple[str, str]]
"""From the number of a record to its project and its user."""


@dataclass(frozen=True)
class Filler:
    settings: Settings
    embedder: Embedder
    data: Data

    @classmethod
    def of(cls, data: Data) -> "Filler":
        settings = replace(Settings.from_environment(), database_url=None)
        return cls(settings, load_embedder(settings.model, settings.engine, settings.model_cache), data)

    @cached_property
    def _collections(self) -> list[list[tuple[int, str]]]:
        """Some sentences of each, numbered throughout."""
        collections, numbers = [], count()
        for collection in (one for name in SETS for one in self.data.collections(name)):
            texts = (part for one in collection.records.values() for part in re.split(r"(?<=[.!?])\s+", one.content))
            fitting = list(dict.fromkeys(text for text in texts if 25 < len(text) < 160))
            chosen = random.Random(0).sample(fitting, min(len(fitting), _SENTENCES_OF_A_COLLECTION))
            collections.append([(next(numbers), text) for text in chosen])
        return collections

    @cached_property
    def _sentences(self) -> list[tuple[object, ...]]:
        rows: list[tuple[object, ...]] = []
        for number, text in chain(*self._collections):
            capture = Capture(text, Kind.DURABLE_MEMORY)
            memory = prepare(capture, memory_id=UUID(int=0), now=_NOW, principal="", user=None).memory
            analysis, (vector,) = rules.analysed(Record(memory)).analysis, self.embedder.embed_passages([text])
            words = analysis.words.length, analysis.words.terms, analysis.words.counts
            rows.append((number, text, analysis.cues, *words, HalfVector(vector)))
        return rows

    def _pairs(self) -> Iterator[tuple[int, int]]:
        """A session keeps to one collection, and no pair comes twice."""
        chance, seen = random.Random(0), set()
        for number in count():
            collection = self._collections[number // SESSION % len(self._collections)]
            while (pair := (chance.choice(collection)[0], chance.choice(collection)[0])) in seen or pair[0] >= pair[1]:
                pass
            seen.add(pair)
            yield pair

    async def fill(self, home: Path, records: int, placing: Placing) -> None:
        embedder, places = self.embedder, [*map(placing, range(records))]
        async with open_database(replace(self.settings, home=home)) as database, database.connection() as connection:
            async with connection.transaction():
                await passages.activate_model(connection, embedder.identity, embedder.name, embedder.dimensions, _NOW)
                projects = dict.fromkeys(project for project, _ in places)
                ids = {one: (await scopes.create(connection, "default", one, rules.VERSION)).id for one in projects}
            pairs = (
                (number, UUID(int=(number + 1) << 64), ids[project], user, *pair)
                for number, (project, user), pair in zip(count(), places, islice(self._pairs(), records))
            )
            await connection.execute(_GIVEN)
            await connection.copy_records_to_table("sentences", records=self._sentences)
            await connection.copy_records_to_table("pairs", records=pairs, timeout=_SECONDS)
            await _fill_and_index(connection)


async def _fill_and_index(connection: Connection) -> None:
    indexes, postings_key = await connection.fetch(_INDEXES), await connection.fetchval(_POSTINGS_KEY)
    statements = [
        "SET enable_seqscan = on; SET maintenance_work_mem = '3GB'; SET max_parallel_maintenance_workers = 1",
        "ANALYZE sentences, pairs; ALTER TABLE postings DROP CONSTRAINT postings_pkey",
        *(f"DROP INDEX {name}" for name, _ in indexes),
        "SET session_replication_role = replica",  # which spares checking each foreign key
        _FILLING,
        f"ALTER TABLE postings ADD CONSTRAINT postings_pkey {postings_key}",
        *(definition for _, definition in indexes),
        "DROP TABLE sentences, pairs",
        "VACUUM ANALYZE",
    ]
    for statement in statements:
        await connection.execute(statement, timeout=_SECONDS)

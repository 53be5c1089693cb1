"""Ordinary search as one project grows: `python -m benchmarks.scale DATA [--stores FOLDER]`."""

import argparse
import asyncio
import random
import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path
from statistics import fmean

from benchmarks.measuring import Data, ours, p50, p95, print_table, scratch, timed
from memory_service.embedding.loading import load_embedder
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Capture
from memory_service.recall.query import Scan
from memory_service.recall.selection import Selection
from memory_service.service import by_meaning, clock, retrieval
from memory_service.service.lifecycle import open_database
from memory_service.settings import Settings
from memory_service.store import passages, reads, scopes

SIZES = (10_000, 100_000)
SETS = ("locomo-dev", "python-faq", "debian-faq-pt")
QUERIES = 300


def records(data: Data) -> Iterator[Capture]:
    """Two sentences of one collection at random, no pair twice, in sessions of twenty."""
    pools = [
        [part for one in collection.records.values() for part in re.split(r"(?<=[.!?])\s+", one.content)]
        for name in SETS
        for collection in data.collections(name)
    ]
    pools = [[sentence for sentence in pool if 25 < len(sentence) < 160] for pool in pools]
    chance, seen = random.Random(0), set()
    for n in count():
        while (text := " ".join(chance.sample(pools[n // 20 % len(pools)], 2))) in seen:
            pass
        seen.add(text)
        when = datetime(2023, 1, 1, tzinfo=UTC) + n * timedelta(minutes=5)
        yield Capture(text, Kind.DURABLE_MEMORY, session_id=f"s{n // 20}", occurred_at=when)


async def vector_recall(home: Path, queries: list[str]) -> float:
    """The share of an exact scan's ten nearest that the search's own lookup finds."""
    settings = replace(Settings.from_environment(), home=home, database_url=None)
    embedder = load_embedder(settings.model, settings.engine, settings.model_cache)
    shares = []
    async with open_database(settings) as database, database.transaction() as connection:
        described = embedder.identity, embedder.name, embedder.dimensions
        model = await passages.activate_model(connection, *described, clock.now())
        scope = await scopes.find(connection, "default", "default")
        assert scope
        selection = Selection((scope.id,))
        size = await reads.size(connection, selection)
        for vector in map(embedder.embed_query, queries):
            exact, _ = await reads.nearest(connection, selection, model, vector, Scan.EXACT, 40)
            found = await by_meaning.nearest(connection, selection, size, model, vector, retrieval.CANDIDATES, None)
            shares.append(fmean(key in found for key in sorted(exact, key=exact.__getitem__, reverse=True)[:10]))
    return fmean(shares)


def measure(data: Data, home: Path, size: int, queries: list[str]) -> list[object]:
    is_new = not home.exists()
    with ours(home) as service:
        service.store(list(islice(records(data), size)) if is_new else [])
        timed(service.search, queries[QUERIES : QUERIES + 100])  # other queries warm the caches
        times = timed(service.search, queries[:QUERIES])
    return [size, p50(times), p95(times), f"{asyncio.run(vector_recall(home, queries[:QUERIES])):.3f}"]


def main(data: Data, stores: Path | None = None) -> None:
    queries = [asked.query for name in SETS for collection in data.collections(name) for asked in collection.questions]
    random.Random(0).shuffle(queries)
    with nullcontext(stores) if stores else scratch() as folder:
        rows = [measure(data, folder / str(size), size, queries) for size in SIZES]
    print_table(["Records", "Search p50, ms", "p95", "Vector recall@10"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--stores", type=Path, help="keep the stores here, and use those of an earlier run")
    arguments = parser.parse_args()
    main(Data(arguments.data), arguments.stores)

"""Search among many records, projects and users: `python -m benchmarks.scale DATA [--stores FOLDER]`."""

import argparse
import asyncio
import random
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.filler import SESSION, SETS, Filler, Placing
from benchmarks.measuring import (
    Data,
    Ours,
    Ratio,
    in_turns,
    megabytes,
    ours,
    p50,
    p95,
    print_ratios,
    print_table,
    scratch,
)
from memory_service.service.lifecycle import open_database
from memory_service.service.runtime import clock
from memory_service.service.search import candidates, retrieval
from memory_service.store import passages, reads, scopes
from memory_service.store.query import Scan
from memory_service.store.selection import Selection

QUERIES = 300
SCANNED = 100  # of the queries; an exact scan of a million takes seconds
USERS, SAMPLED_USERS = 10_000, 30


@dataclass(frozen=True)
class Stores:
    filler: Filler
    folder: Path
    queries: Sequence[str]

    @contextmanager
    def served(self, name: str, records: int, placing: Placing, **warming: str) -> Iterator[Ours]:
        if not (home := self.folder / name).exists():
            self._build(home, records, placing)
        with ours(home) as service:
            for query in self.queries[QUERIES : 2 * QUERIES]:  # other queries warm the caches
                service.search(query, **warming)
            yield service

    def _build(self, home: Path, records: int, placing: Placing) -> None:
        began, peak = time.perf_counter(), 0.0
        with ThreadPoolExecutor(1) as pool:
            building = pool.submit(asyncio.run, self.filler.fill(home, records, placing))
            while not building.done():
                peak = max(peak, megabytes(None, home))
                time.sleep(2)
            building.result()
        disk = sum(file.stat().st_size for file in home.glob("postgres/*/base/*/*")) / 1e6
        row = [home.name, time.perf_counter() - began, peak, disk]
        print_table(["Built", "Seconds", "The database's peak memory, MB", "Disk, MB"], [row])

    async def vector_recall(self, name: str) -> float:
        """The share of an exact scan's ten nearest that the search's own lookup finds."""
        embedder, settings, shares = self.filler.embedder, replace(self.filler.settings, home=self.folder / name), []
        async with open_database(settings) as database, database.transaction() as connection:
            described = embedder.identity, embedder.name, embedder.dimensions
            model = await passages.activate_model(connection, *described, clock.now())
            selection = Selection(
                tuple(one.id for one in await scopes.in_workspace(connection, "default", None)), ("",)
            )
            size = await reads.size(connection, selection)
            for vector in map(embedder.embed_query, self.queries[:SCANNED]):
                exact = await reads.nearest(connection, selection, model, vector, Scan.EXACT, 10)
                found = await candidates.nearest(connection, selection, size, model, vector, retrieval.CANDIDATES, None)
                shares.append(fmean(one.record in {match.record for match in found} for one in exact))
        return fmean(shares)


def by_records(stores: Stores, few: int, many: int) -> list[Ratio]:
    def in_one_project(_: int) -> tuple[str, str]:
        return "default", ""

    with stores.served(str(few), few, in_one_project) as small, stores.served(str(many), many, in_one_project) as large:
        services = {str(few): small, str(many): large}
        times = in_turns({name: (one.search, stores.queries[:QUERIES]) for name, one in services.items()})
    recall = {name: asyncio.run(stores.vector_recall(name)) for name in times}
    rows = [[int(name), p50(its), p95(its), f"{recall[name]:.3f}"] for name, its in times.items()]
    print_table(["Records", "Search p50, ms", "p95", "Vector recall@10"], rows)
    title = f"Search p95 in one project of {many:,} records, against {few:,}, ms"
    return [Ratio(title, p95(times[str(many)]), p95(times[str(few)]), 3)]


def by_projects(stores: Stores, few: int, many: int) -> list[Ratio]:
    def served(projects: int) -> AbstractContextManager[Ours]:
        return stores.served(f"{projects}-projects", projects * SESSION, lambda number: (f"p{number // SESSION}", ""))

    with served(few) as small, served(many) as large:
        times = in_turns(
            {name: (one.search, stores.queries[:QUERIES]) for name, one in (("few", small), ("many", large))}
        )
    return [
        Ratio(f"Search p50 over {many:,} projects, against {few:,}, ms", p50(times["many"]), p50(times["few"]), 1.5)
    ]


def by_users(stores: Stores) -> list[Ratio]:
    """For comparison, each of the first users has a project to themselves, which is small enough to be scanned."""

    def together(number: int) -> tuple[str, str]:
        return "app", f"u{number // SESSION}"

    def apart(number: int) -> tuple[str, str]:
        return f"u{number // SESSION}", f"u{number // SESSION}"

    asked = [(query, f"u{number % SAMPLED_USERS}") for number, query in enumerate(stores.queries[:QUERIES])]
    replies: dict[Ours, list[list[str]]] = {}

    def search(service: Ours, project: str | None, one: tuple[str, str]) -> None:
        replies.setdefault(service, []).append(service.found(one[0], user_id=one[1], project=project or one[1]))

    with (
        stores.served("users", USERS * SESSION, together, user_id="u99") as crowded,
        stores.served("users-apart", SAMPLED_USERS * SESSION, apart, user_id="u0", project="u0") as alone,
    ):
        times = in_turns(
            {"all": (partial(search, crowded, "app"), asked), "one": (partial(search, alone, None), asked)}
        )
    same = sum(ours == exact for ours, exact in zip(replies[crowded], replies[alone], strict=True))
    print_table(
        ["A user's searches", "With results", "The same as alone"], [[len(asked), sum(map(bool, replies[alone])), same]]
    )
    return [
        Ratio(
            f"A user's search p50 among {USERS:,} users, against alone, ms", p50(times["all"]), p50(times["one"]), 1.5
        )
    ]


PARTS = {
    "records": partial(by_records, few=10_000, many=1_000_000),
    "projects": partial(by_projects, few=200, many=2_000),
    "users": by_users,
}


def ratios(data: Data, kept: Path | None = None, parts: Sequence[str] = tuple(PARTS)) -> list[Ratio]:
    queries = [asked.query for name in SETS for collection in data.collections(name) for asked in collection.questions]
    random.Random(0).shuffle(queries)
    with nullcontext(kept) if kept else scratch() as folder:
        stores = Stores(Filler.of(data), folder, queries)
        return [ratio for part in parts for ratio in PARTS[part](stores)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--stores", type=Path, help="keep the stores here, and use those of an earlier run")
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    arguments = parser.parse_args()
    print_ratios(ratios(Data(arguments.data), arguments.stores, arguments.only))

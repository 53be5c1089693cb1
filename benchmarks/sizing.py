"""The bytes that a record takes in the database, with its indexes: `python -m benchmarks.sizing DATA`."""

import argparse
import asyncio
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import fmean

from benchmarks.measuring import Data, ours, print_table
from memory_service.protocol.memories import Capture
from memory_service.service.lifecycle import open_database
from memory_service.settings import Settings

RECORDS = 2_000

_SIZES = """
    SELECT sum(pg_total_relation_size(oid))::bigint,
           sum(pg_indexes_size(oid))::bigint
    FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace"""


async def sizes(home: Path) -> list[int]:
    async with open_database(Settings(home)) as database, database.connection() as connection:
        return list((await connection.fetch(_SIZES))[0])


def measure(name: str, captures: Sequence[Capture]) -> list[object]:
    with ours() as service:
        service.settle()
        before = asyncio.run(sizes(service.home))
        service.store(captures)
        each = [
            (after - empty) // len(captures)
            for after, empty in zip(asyncio.run(sizes(service.home)), before, strict=True)
        ]
    return [name, len(captures), round(fmean(len(one.content.encode()) for one in captures)), *each]


def main(data: Data) -> None:
    def records(*names: str) -> list[Capture]:
        found = (one for name in names for collection in data.collections(name) for one in collection.records.values())
        return list(islice(found, RECORDS))

    kinds = {
        "Short notes": records("locomo-dev"),
        "Long notes": records("python-faq", "debian-faq-pt"),
        "Prompts and hook events": list(islice(data.noise(data.conversation), RECORDS)),
    }
    rows = [measure(name, captures) for name, captures in kinds.items()]
    print_table(["", "Records", "Text, bytes", "Stored, bytes", "Of which indexes"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    main(Data(parser.parse_args().data))

"""Each depth of context, on a tree of Markdown pages: `python -m benchmarks.context FOLDER`."""

import argparse
import os
import random
import subprocess
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean, median_low
from typing import Any

from benchmarks.measuring import Ours, ours, p50, p95, print_table, timed
from memory_service.protocol.context import TOKEN_BUDGETS

QUERIES = 300
PROJECT = "docs"


def headings(service: Ours) -> list[str]:
    """What a reader might look up: a sample of the tree's headings of three words or more."""
    found, cursor = set(), ""
    while cursor is not None:
        page = service.call("GET", f"/v1/recent?project={PROJECT}&limit=200" + (cursor and f"&cursor={cursor}"))
        found |= {name for memory in page["results"] for name in memory["metadata"]["ingest"].get("headings", ())}
        cursor = page["next_cursor"]
    long = sorted(name for name in found if len(name.split()) >= 3)
    return random.Random(0).sample(long, min(QUERIES, len(long)))


def measure(service: Ours) -> list[list[object]]:
    times: defaultdict[str, list[float]] = defaultdict(list)
    replies: defaultdict[str, list[Any]] = defaultdict(list)

    def ask(way: str, query: str) -> None:
        path, depth = ("/v1/search", {}) if way == "search" else ("/v1/context", {"depth": way})
        replies[way].append(service.call("POST", path, {"query": query, "project": PROJECT, **depth}))

    ways, chance = ["search", *TOKEN_BUDGETS], random.Random(0)
    for query in headings(service):
        for way in chance.sample(ways, len(ways)):  # whichever comes first pays for cold caches
            times[way] += timed(partial(ask, way), [query])
    rows: list[list[object]] = [["search", p50(times["search"]), p95(times["search"]), 1.0, "", "", "", ""]]
    for depth, budget in TOKEN_BUDGETS.items():
        sources = [reply["sources"] for reply in replies[depth]]
        rows.append(
            [
                *(depth, p50(times[depth]), p95(times[depth]), p50(times[depth]) / p50(times["search"])),
                median_low(len({source["id"] for source in cited}) for cited in sources),
                median_low(sum(source["via"] == "link" for source in cited) for cited in sources),
                100 * fmean(reply["tokens"] / budget for reply in replies[depth]),
                100 * fmean(not cited for cited in sources),
            ]
        )
    return rows


def main(folder: Path) -> None:
    with ours() as service:
        environment = {**os.environ, "MEMORY_HOME": str(service.home), "MEMORY_URL": service.url}
        ingest = [sys.executable, "-m", "memory_service", "ingest", str(folder), "--project", PROJECT]
        subprocess.run(ingest, env=environment, check=True)
        service.settle()
        rows = measure(service)
    print_table(["", "p50, ms", "p95", "Times a search", "Records", "Linked", "Budget used, %", "Empty, %"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    main(parser.parse_args().folder)

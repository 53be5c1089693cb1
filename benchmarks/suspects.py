"""How long the audit's reads take in a store that is full of noise.

    python benchmarks/suspects.py KINDS.jsonl [--noise 100000]

The file holds a `kind` and a `content` on each line. `benchmarks/sessions.py` measures how good the suspects are.
"""

import argparse
import json
import random
import statistics
import time
from pathlib import Path

from benchmarks.measuring import ours

NOISE_KINDS = ("user_prompt", "hook_event")


def read_items(path):
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    return [{name: item[name] for name in ("kind", "content")} for item in map(json.loads, filter(str.strip, lines))]


def capture(client, items):
    batches = (items[start : start + 1000] for start in range(0, len(items), 1000))
    return [result.memory.id for batch in batches for result in client.capture_batch(batch).results]


def time_reads(client, real, count):
    """The real noise over and over, each copy made different, which is the harder case."""
    chance, noise = random.Random(1), [item for item in real if item["kind"] in NOISE_KINDS]
    copies = [
        item | {"content": f"{item['content'][:400]} #{number}", "session_id": f"s-{number // 200}"}
        for number, item in enumerate(chance.choices(noise, k=count))
    ]
    capture(client, copies)
    reads = {"suspects": client.suspects, "stats": client.stats, "metrics": lambda: client.http.get("/metrics")}
    for name, read in reads.items():
        seconds = []
        for _ in range(9):
            started = time.perf_counter()
            read()
            seconds.append(time.perf_counter() - started)
        print(f"{name}: {statistics.median(seconds) * 1000:.0f} ms (median of 9) with {count:,} noise records")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", type=Path)
    parser.add_argument("--noise", type=int, default=100_000)
    options = parser.parse_args()
    with ours() as service:
        time_reads(service.client, read_items(options.kinds), options.noise)


if __name__ == "__main__":
    main()

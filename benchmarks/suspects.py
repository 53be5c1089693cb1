"""How many planted prompts and events that deserve keeping are among the first suspects.

    python benchmarks/suspects.py KINDS.jsonl [--planted FILE] [--noise 100000]

Both files hold a `kind` and a `content` on each line. Every item is captured with its kind, so that all the planted
ones are noise. `--noise` then adds that many records and times the audit's reads.
"""

import argparse
import json
import random
import statistics
import sys
import time
from pathlib import Path

from memory_service.cli.throwaway import throwaway_service

FIRST = 40
WANTED_SHARE = 0.8
NOISE_KINDS = ("user_prompt", "hook_event")


def read_items(path):
    lines = path.read_text(encoding="utf-8-sig").splitlines()
    return [{name: item[name] for name in ("kind", "content")} for item in map(json.loads, filter(str.strip, lines))]


def capture(client, items):
    batches = (items[start : start + 1000] for start in range(0, len(items), 1000))
    return [result.memory.id for batch in batches for result in client.capture_batch(batch).results]


def score(client, real, planted):
    mixed = real + planted
    random.Random(1).shuffle(mixed)  # equal suspects are listed newest first
    ids = dict(zip((item["content"] for item in mixed), capture(client, mixed), strict=True))
    suspects = client.suspects(limit=200).results
    ranks = {suspect.id: (rank, suspect.why) for rank, suspect in enumerate(suspects, 1)}
    found = [ranks.get(ids[item["content"]], (None, "not a suspect")) for item in planted]
    for item, (rank, why) in zip(planted, found, strict=True):
        print(f"{rank or '-':>3}  {' '.join(item['content'].split())[:60]:60}  {why}")
    listed, in_first = sum(bool(rank) for rank, _ in found), sum(bool(rank and rank <= FIRST) for rank, _ in found)
    real_noise = sum(item["kind"] in NOISE_KINDS for item in real)
    print(f"\n{in_first} of {len(planted)} planted items are among the first {FIRST} suspects.")
    print(f"{len(suspects) - listed} of the {real_noise} real prompts and events are suspects too.")
    return in_first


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
        print(f"{name}: {statistics.median(seconds) * 1000:.0f} ms (median of 9) with {count:,} more noise records")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", type=Path)
    parser.add_argument("--planted", type=Path, default=Path(__file__).with_name("suspects-planted.jsonl"))
    parser.add_argument("--noise", type=int, default=0)
    options = parser.parse_args()
    real, planted = read_items(options.kinds), read_items(options.planted)
    with throwaway_service() as client:
        in_first = score(client, real, planted)
        if options.noise:
            time_reads(client, real, options.noise)
    return int(in_first < WANTED_SHARE * len(planted))


if __name__ == "__main__":
    sys.exit(main())

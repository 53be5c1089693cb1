"""What the recall log costs a recall: the same requests, in turns, to a service with the log and to one without.

python benchmarks/recall_log.py [--requests 2000]
"""

import argparse
import random
import statistics
import time

from benchmarks.measuring import ours
from memory_service.evaluation.running import wait_for_embeddings

WORDS = "billing queue lock invoice retry deploy cache index worker schema token timeout replica backup port".split()
RECALLS = {
    "search": lambda client, query: client.search(query),
    "fact lookup": lambda client, _: client.get_fact("api.port"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--requests", type=int, default=2000)
    requests, chance = parser.parse_args().requests, random.Random(1)
    notes = [{"content": " ".join(chance.choices(WORDS, k=12)), "kind": "durable_memory"} for _ in range(300)]
    with ours(MEMORY_RECALL_LOG="on") as logged, ours(MEMORY_RECALL_LOG="off") as unlogged:
        on, off = logged.client, unlogged.client
        for client in (on, off):
            client.capture_batch(notes)
            client.set_fact("api.port", 7000)
            wait_for_embeddings(client)
        for name, recall in RECALLS.items():
            times = {on: [], off: []}
            for _ in range(requests):
                query = " ".join(chance.sample(WORDS, 4))
                for client in chance.sample([on, off], 2):
                    started = time.perf_counter()
                    recall(client, query)
                    times[client].append((time.perf_counter() - started) * 1000)
            for label, client in (("on", on), ("off", off)):
                cuts = statistics.quantiles(times[client], n=100)
                print(f"{name}, log {label}: p50 {cuts[49]:.2f} ms, p95 {cuts[94]:.2f} ms, p99 {cuts[98]:.2f} ms")
        print(f"{on.stats().recalls.samples:,} of {requests * len(RECALLS):,} recalls were logged.")


if __name__ == "__main__":
    main()

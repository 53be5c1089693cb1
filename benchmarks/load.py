"""Mixed load on a service of its own: `python -m benchmarks.load [--seconds 600] [--connections 64]`.

It fails on any error but shed load, on an acknowledged write that is not there, and on memory that keeps growing.
"""

import argparse
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from itertools import accumulate, count
from statistics import median
from typing import Any

import psutil

from benchmarks.measuring import Http, Ours, ours, p50, p95, print_table

PROJECTS = [f"project{number}" for number in range(8)]
MIX = {
    "note": 15,
    "event": 25,
    "batch": 1,
    "fact": 10,
    "lookup": 15,
    "search": 20,
    "context": 4,
    "recent": 8,
    "forget": 2,
}
MOST_GROWTH = 1.1  # of the service's memory, from the second fifth of the run to the last

_SHED = ("overloaded", "rate_limited")
_letters = random.Random(0)
_WORDS = ["".join(_letters.choices("etaoinshrdlu", k=_letters.randint(3, 8))) for _ in range(20_000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


class Caller:
    """One connection, with one call under way at all times. It keeps what was acknowledged to it."""

    def __init__(self, url: str, number: int) -> None:
        self.http, self.chance, self.name = Http(url), random.Random(number), f"caller{number}"
        self.project, self.serial = PROJECTS[number % len(PROJECTS)], count()
        self.records: dict[str, str] = {}
        self.facts: dict[str, int] = {}
        self.endings: Counter[str] = Counter()
        self.times: list[float] = []

    def run(self, until: float) -> None:
        while (began := time.monotonic()) < until:
            (name,) = self.chance.choices(list(MIX), list(MIX.values()))
            try:
                getattr(self, name)()
                self.endings["done"] += 1
                self.times.append((time.monotonic() - began) * 1000)
            except Exception as error:
                shed = any(f'"code":"{code}"' in str(error) for code in _SHED)
                self.endings["shed" if shed else f"{name}: {error!r}"] += 1
                self.http = Http(self.http.url)
                time.sleep(1)

    def note(self) -> None:
        self._capture("durable_memory")

    def event(self) -> None:
        self._capture(self.chance.choice(["user_prompt", "hook_event"]))

    def batch(self) -> None:
        items = [self._new("execution_fact") for _ in range(10)]
        for item, result in zip(
            items, self.http.call("POST", "/v1/capture/batch", {"items": items})["results"], strict=True
        ):
            self._keep(item, result)

    def fact(self) -> None:
        key, value = f"{self.name}.{self.chance.randrange(5)}", next(self.serial)
        self.http.call("PUT", "/v1/facts", {"project": self.project, "key": key, "value": value})
        self.facts[key] = value

    def lookup(self) -> None:
        if not self.facts:
            return self.fact()
        key = self.chance.choice(list(self.facts))
        assert self.value_of(key) == self.facts[key], "The fact has an older value."
        return None

    def search(self) -> None:
        self.http.call("POST", "/v1/search", {"query": self._words(5), "project": self.project})

    def context(self) -> None:
        self.http.call("POST", "/v1/context", {"query": self._words(5), "project": self.project})

    def recent(self) -> None:
        self.http.call("GET", f"/v1/recent?project={self.project}")

    def forget(self) -> None:
        if not self.records:
            return self.note()
        self.http.call("DELETE", f"/v1/memories/{(oldest := next(iter(self.records)))}")
        del self.records[oldest]
        return None

    def value_of(self, key: str) -> Any:
        return self.http.call("GET", f"/v1/facts/lookup?project={self.project}&key={key}")["value"]

    def _capture(self, kind: str) -> None:
        self._keep(item := self._new(kind), self.http.call("POST", "/v1/capture", item))

    def _new(self, kind: str) -> dict[str, str]:
        content = f"{self._words(self.chance.randint(10, 40))} {self.name} {next(self.serial)}"
        return {"content": content, "kind": kind, "project": self.project, "session_id": self.name}

    def _keep(self, item: dict[str, str], receipt: Any) -> None:
        self.records[receipt["memory"]["id"]] = sha256(item["content"].encode()).hexdigest()

    def _words(self, how_many: int) -> str:
        return " ".join(self.chance.choices(_WORDS, cum_weights=_ZIPF, k=how_many))


def stored(service: Ours) -> dict[str, str]:
    """The hash of each record's content, but for the records of facts."""
    found, path = {}, "/v1/recent?include_noise=true&limit=200"
    page = service.call("GET", path)
    while True:
        found |= {
            one["id"]: sha256(one["content"].encode()).hexdigest() for one in page["results"] if not one["fact_key"]
        }
        if not page["next_cursor"]:
            return found
        page = service.call("GET", f"{path}&cursor={page['next_cursor']}")


def under_load(service: Ours, callers: list[Caller], seconds: float) -> list[float]:
    """The service's resident memory in each fifth of the run, in MB."""
    process, samples, until = psutil.Process(service.pid), [], time.monotonic() + seconds
    with ThreadPoolExecutor(len(callers)) as threads:
        for caller in callers:
            threads.submit(caller.run, until)
        while time.monotonic() < until:
            samples.append(process.memory_info().rss / 1e6)
            time.sleep(seconds / 300)
    return [median(samples[len(samples) * part // 5 : len(samples) * (part + 1) // 5]) for part in range(5)]


def main(seconds: float = 600, connections: int = 64) -> None:
    with ours() as service:
        service.settle()
        callers = [Caller(service.url, number) for number in range(connections)]
        memory = under_load(service, callers, seconds)
        waiting = service.call("GET", "/health")["pending_embeddings"]
        kept = {key: digest for caller in callers for key, digest in caller.records.items()}
        wrong = len(kept.items() ^ stored(service).items())
        wrong += sum(caller.value_of(key) != value for caller in callers for key, value in caller.facts.items())
    endings = sum((caller.endings for caller in callers), Counter[str]())
    done, shed = endings.pop("done", 0), endings.pop("shed", 0)
    times = [one for caller in callers for one in caller.times]
    print_table(
        ["Calls", "A second", "p50, ms", "p95", "Shed", "Errors", "Records", "Lost or extra", "Not yet embedded"],
        [[done, done / seconds, p50(times), p95(times), shed, endings.total(), len(kept), wrong, waiting]],
    )
    print_table(["Fifth of the run", *"12345"], [["Memory, MB", *memory]])
    if endings or wrong or memory[-1] > MOST_GROWTH * memory[1]:
        raise SystemExit(f"The service did not hold up. {dict(endings.most_common(5)) or ''}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--connections", type=int, default=64)
    main(**vars(parser.parse_args()))

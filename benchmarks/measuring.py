"""What the benchmarks share: their data, a service to measure, and a client too light to blur the figures."""

import http.client
import json
import random
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import msgspec
import psutil

from memory_service.cli.throwaway import Throwaway, throwaway_service
from memory_service.evaluation.figures import percentile
from memory_service.evaluation.sets import Collection, read_set
from memory_service.protocol.kinds import NOISE_KINDS
from memory_service.protocol.memories import Capture

T = TypeVar("T")
Work = tuple[Callable[[Any], object], Sequence[Any]]

_BLOCK = 10


@dataclass(frozen=True)
class Data:
    """A folder with the public sets."""

    folder: Path

    def collections(self, name: str) -> list[Collection]:
        return read_set(self.folder / f"{name}.json").collections

    @property
    def conversation(self) -> Collection:
        return self.collections("locomo-dev")[0]

    def noise(self, conversation: Collection) -> Iterator[Capture]:
        """Real prompts and hook events, and the conversation's own questions as prompts, strewn among its turns."""
        rows = [json.loads(line) for line in (self.folder / "kinds.jsonl").read_bytes().splitlines()]
        texts = [(row["content"], row["kind"]) for row in rows if row["kind"] in NOISE_KINDS]
        texts += [(question.query, "user_prompt") for question in conversation.questions]
        turns, chance = list(conversation.records.values()), random.Random(0)
        while True:
            for text, kind in chance.sample(texts, len(texts)):
                turn = chance.choice(turns)
                source = "prompt" if kind == "user_prompt" else "hook"
                yield Capture(text, source=source, session_id=turn.session_id, occurred_at=turn.occurred_at)


class Http:
    """One kept-alive connection."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=600)
        self._last_used = 0.0

    def call(self, method: str, path: str, body: object = None) -> Any:
        if time.monotonic() - self._last_used > 2:  # the server may have closed it
            self._connection.close()
        encoded = None if body is None else msgspec.json.encode(body)
        self._connection.request(method, path, encoded, {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        reply = response.read()
        self._last_used = time.monotonic()
        if response.status >= 400:
            raise RuntimeError(f"{method} {path} answered {response.status}: {reply[:300]!r}")
        return msgspec.json.decode(reply) if reply else None


class Ours(Http):
    def __init__(self, service: Throwaway) -> None:
        super().__init__(service.client.url)
        self.client, self.home, self.pid = service.client, service.home, service.pid

    def search(self, query: str, **fields: object) -> Any:
        return self.call("POST", "/v1/search", {"query": query, **fields})

    def found(self, query: str, **fields: object) -> list[str]:
        return [hit["content"] for hit in self.search(query, **fields)["results"]]

    def store(self, captures: Sequence[Capture]) -> None:
        for start in range(0, len(captures), 500):
            results = self.call("POST", "/v1/capture/batch", {"items": captures[start : start + 500]})["results"]
            assert not any("error" in result for result in results), results
        self.settle()

    def settle(self) -> None:
        """Until the model is loaded and has embedded everything."""
        while (health := self.call("GET", "/health"))["status"] != "ok" or health["pending_embeddings"]:
            assert health["model_state"] != "failed", "The model did not load."
            time.sleep(1 if health["pending_embeddings"] > 500 else 0.05)


@contextmanager
def ours(home: Path | None = None, **settings: str) -> Iterator[Ours]:
    """The service to measure, on a new store or on the one in `home`."""
    with throwaway_service(home, **settings) as service:
        yield Ours(service)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="memory-bench-") as folder:
        yield Path(folder)


def timed(work: Callable[[T], object], inputs: Iterable[T]) -> list[float]:
    """Milliseconds for each input."""
    times = []
    for one in inputs:
        began = time.perf_counter()
        work(one)
        times.append((time.perf_counter() - began) * 1000)
    return times


def in_turns(works: dict[str, Work]) -> dict[str, list[float]]:
    """The times of each work. They take turns, so that a machine whose speed drifts is fair to all."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for start in range(0, max(len(inputs) for _, inputs in works.values()), _BLOCK):
        for name, (work, inputs) in works.items():
            times[name] += timed(work, inputs[start : start + _BLOCK])
            time.sleep(0.1)  # a peer's threads spin for a while after their work
    return times


def megabytes(pid: int | None, home: Path | None) -> float:
    """All that a process has resident, and its helpers' share of theirs. PostgreSQL is found by its folder."""
    main = [psutil.Process(pid)] if pid else []
    helpers = {child for process in main for child in process.children(recursive=True)}
    helpers |= {one for one in psutil.process_iter(["cwd"]) if home and (one.info["cwd"] or "").startswith(str(home))}
    total = sum(process.memory_info().rss for process in main)
    for helper in helpers.difference(main):
        with suppress(psutil.NoSuchProcess):
            total += getattr(info := helper.memory_full_info(), "pss", info.rss)
    return total / 1e6


def p50(values: Sequence[float]) -> float:
    return percentile(values, 0.5)


def p95(values: Sequence[float]) -> float:
    return percentile(values, 0.95)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(_cell, row)), "|", flush=True)


class Ratio(NamedTuple):
    """Two figures of one run, and the most that the first should be of the second."""

    title: str
    ours: float
    beside: float | None
    target: float | None


def print_ratios(ratios: Iterable[Ratio]) -> None:
    rows = []
    for title, own, beside, target in ratios:
        ratio = beside and own / beside
        verdict = "" if target is None else f"{target:g}" + ", **missed**" * bool(ratio and ratio > target)
        rows.append([title, own, beside, ratio and f"{ratio:.3g}", verdict])
    print_table(["", "Ours", "Against", "Ratio", "Target"], rows)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 200 else f"{value:.1f}" if value >= 3 else f"{value:.2f}"
    return "not measured" if value is None else f"{value:,}" if isinstance(value, int) else str(value)

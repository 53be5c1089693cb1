"""Speed on one conversation, beside the peer: `python -m benchmarks.speed DATA [--peer PYTHON]`."""

import argparse
import asyncio
import json
import re
import time
from itertools import islice
from pathlib import Path
from statistics import fmean, median
from urllib.parse import urlsplit

import psutil
import uvloop

from benchmarks import peer
from benchmarks.measuring import Data, Ours, ours, p50, print_table, scratch, timed
from memory_service.evaluation.sets import Collection

CONNECTIONS = 16
HOOK_EVENTS = 8_000
STARTS = 5

Figures = dict[str, float]


def measure_ours(data: Data, home: Path) -> Figures:
    talk = data.conversation
    queries = [question.query for question in talk.questions]
    with ours(home) as service:
        service.settle()
        capture = timed(lambda turn: service.call("POST", "/v1/capture", turn), talk.records.values())
        assert not service.call("GET", "/health")["pending_embeddings"]
        replies: list[list[str]] = []
        search = timed(lambda query: replies.append([h["content"] for h in service.search(query)["results"]]), queries)
        megabytes = _megabytes(service.pid)
        service.store(list(islice(data.noise(talk), 10 * len(talk.records))))
        with_noise = timed(service.search, queries)  # no reply is cached, so asking again is fair
        for n in range(200):
            service.call("PUT", "/v1/facts", {"key": f"k{n}", "value": n, "project": "facts"})
        lookup = timed(lambda n: service.call("GET", f"/v1/facts/lookup?project=facts&key=k{n}"), range(200))
    starts = [_start_ours(home, queries[n]) for n in range(STARTS)]
    with ours(home) as service:
        service.settle()
        hooks = uvloop.run(_post_hooks(service))
    return {
        "search": p50(search),
        "capture": p50(capture),
        "rate": hooks,
        "lookup": p50(lookup),
        "with noise": p50(with_noise),
        "megabytes": megabytes,
        "start": median(starts),
        "recall": _recall(talk, replies),
    }


def measure_peer(data: Data, python: Path, home: Path) -> Figures:
    talk = data.conversation
    queries = [question.query for question in talk.questions]
    peer.prepare(home)
    with peer.peer(python, home) as service:
        capture = timed(service.capture, [turn.content for turn in talk.records.values()])
        replies: list[list[str]] = []
        search = timed(
            lambda q: replies.append([h["memory"]["content"] for h in service.search(q)["results"]]), queries
        )
        megabytes = _megabytes(service.pid)
    starts = []
    for n in range(STARTS):
        began = time.perf_counter()
        with peer.peer(python, home) as service:
            assert service.search(queries[n])["results"]
            starts.append(time.perf_counter() - began)
    with peer.peer(python, home) as service:
        bodies = [{"content": json.dumps(_hook_event(n)), "conversation_id": "one"} for n in range(20 * CONNECTIONS)]
        rate = uvloop.run(_per_second(service.url, "/api/memories", bodies))
    return {
        "search": p50(search),
        "capture": p50(capture),
        "rate": max(rate, 1000 / fmean(capture)),
        "megabytes": megabytes,
        "start": median(starts),
        "recall": _recall(talk, replies),
    }


def _start_ours(home: Path, query: str) -> float:
    began = time.perf_counter()
    with ours(home) as service:
        while service.search(query)["warnings"]:  # by words alone
            time.sleep(0.01)
        return time.perf_counter() - began


def _recall(talk: Collection, replies: list[list[str]]) -> float:
    return 100 * fmean(
        fmean(key in talk.records and talk.records[key].content in reply for key in question.evidence)
        for question, reply in zip(talk.questions, replies, strict=True)
    )


def _megabytes(pid: int) -> float:
    """All that the process has resident, and its helpers' share of theirs. PostgreSQL is found by its folder."""
    process = psutil.Process(pid)
    home = process.environ().get("MEMORY_HOME")
    family = set(process.children(recursive=True))
    family |= {one for one in psutil.process_iter(["cwd"]) if home and (one.info["cwd"] or "").startswith(home)}
    helpers = sum(getattr(info := one.memory_full_info(), "pss", info.rss) for one in family - {process})
    return (process.memory_info().rss + helpers) / 1e6


def _hook_event(n: int) -> dict[str, object]:
    return {
        "session_id": f"s{n % CONNECTIONS}",
        "cwd": "/home/dev/shop",
        "hook_event_name": "PostToolUse",
        "tool_name": "Bash",
        "tool_use_id": f"call{n}",
        "tool_input": {"command": f"grep -rn lock_{n} billing/", "description": "Find where the lock is taken"},
        "tool_response": {"stdout": f"billing/queue.py:{n}: with advisory_lock(lock_{n}):", "stderr": ""},
    }


async def _post_hooks(service: Ours) -> float:
    events = [_hook_event(n) for n in range(HOOK_EVENTS)]
    rate = await _per_second(service.url, "/v1/hooks/claude-code?project=hooks", events)
    assert service.call("GET", "/v1/stats?project=hooks")["records"]["total"] == HOOK_EVENTS
    return rate


async def _per_second(url: str, path: str, bodies: list[dict[str, object]]) -> float:
    address = urlsplit(url)
    head = f"POST {path} HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Type: application/json\r\nContent-Length: "
    requests = iter([f"{head}{len(text)}\r\n\r\n{text}".encode() for text in map(json.dumps, bodies)])

    async def post() -> None:
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        for request in requests:
            writer.write(request)
            reply = await reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"content-length: (\d+)", reply)
            assert length
            assert reply.startswith(b"HTTP/1.1 200"), reply
            await reader.readexactly(int(length[1]))
        writer.close()

    began = time.perf_counter()
    await asyncio.gather(*(post() for _ in range(CONNECTIONS)))
    return len(bodies) / (time.perf_counter() - began)


def main(data: Data, peer_python: Path | None) -> None:
    with scratch() as folder:
        we = measure_ours(data, folder / "ours")
        they = measure_peer(data, peer_python, folder / "peer") if peer_python else {}

    def row(title: str, name: str, other: float | None) -> list[object]:
        return [title, we[name], other, other and we[name] / other]

    rows = [
        row("Search p50, ms", "search", they.get("search")),
        row("Capture p50, embedded at once, ms", "capture", they.get("capture")),
        row(f"Hook events a second, {CONNECTIONS} connections", "rate", they.get("rate")),
        row("Fact lookup p50, beside the peer's search, ms", "lookup", they.get("search")),
        row("Search p50 with ten times the noise, beside our own without, ms", "with noise", we["search"]),
        row("Memory, database included, MB", "megabytes", they.get("megabytes")),
        row("Warm start to a search by meaning, s", "start", they.get("start")),
        row("Recall@10, %", "recall", they.get("recall")),
    ]
    print_table(["", "memory-service", "Beside", "Ratio"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer", type=Path)
    arguments = parser.parse_args()
    main(Data(arguments.data), arguments.peer)

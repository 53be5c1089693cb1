"""Speed on one conversation, beside the peer: `python -m benchmarks.speed DATA [--peer PYTHON]`."""

import argparse
import asyncio
import json
import re
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean, median
from urllib.parse import urlsplit

import uvloop

from benchmarks import peer
from benchmarks.measuring import Data, Ours, Ratio, Work, in_turns, megabytes, ours, p50, print_ratios, scratch
from memory_service.evaluation.sets import Collection

CONNECTIONS = 16
HOOK_EVENTS = 8_000
STARTS = 5


def medians(works: dict[str, Work]) -> dict[str, float]:
    return {name: p50(times) for name, times in in_turns(works).items()}


def measure(data: Data, folder: Path, python: Path | None) -> dict[str, float]:
    talk = data.conversation
    turns, queries = list(talk.records.values()), [question.query for question in talk.questions]
    our_replies: list[list[str]] = []
    their_replies: list[list[str]] = []
    with ExitStack() as stack:
        plain, noisy = (stack.enter_context(ours(folder / name)) for name in ("plain", "noisy"))
        noisy.store([*turns, *islice(data.noise(talk), 10 * len(turns))])
        plain.settle()
        for n in range(len(queries)):
            plain.call("PUT", "/v1/facts", {"key": f"k{n}", "value": n, "project": "facts"})
        writes: dict[str, Work] = {"capture": (partial(plain.call, "POST", "/v1/capture"), turns)}
        reads: dict[str, Work] = {
            "search": (lambda query: our_replies.append(plain.found(query, project="default")), queries),
            "noisy search": (partial(noisy.found, project="default"), queries),
            "lookup": (lambda n: plain.call("GET", f"/v1/facts/lookup?project=facts&key=k{n}"), range(len(queries))),
        }
        if other := python and stack.enter_context(peer.peer(python, folder / "peer")):
            writes["peer capture"] = other.capture, [turn.content for turn in turns]
            reads["peer search"] = lambda query: their_replies.append(other.found(query)), queries
        figures = medians(writes)
        assert not plain.call("GET", "/health")["pending_embeddings"]
        figures |= medians(reads) | {"recall": _recall(talk, our_replies), "memory": megabytes(plain.pid, plain.home)}
        if other:
            figures |= {"peer recall": _recall(talk, their_replies), "peer memory": megabytes(other.pid, None)}
            events = [{"content": json.dumps(_hook_event(n)), "conversation_id": "one"} for n in range(320)]
            at_once = uvloop.run(_per_second(other.url, "/api/memories", events))
            figures["peer rate"] = max(at_once, 1000 / figures["peer capture"])
        figures["rate"] = uvloop.run(_post_hooks(plain))
    figures["start"] = median(_start(partial(ours, folder / "noisy"), query) for query in queries[:STARTS])
    if python:
        figures["peer start"] = median(_start(partial(peer.peer, python, folder / "peer"), q) for q in queries[:STARTS])
    return figures


def _start(server: Callable[[], AbstractContextManager[Ours | peer.Peer]], query: str) -> float:
    began = time.perf_counter()
    with server() as service:
        while isinstance(service, Ours) and service.search(query)["warnings"]:  # by words alone
            time.sleep(0.01)
        assert service.found(query)
        return time.perf_counter() - began


def _recall(talk: Collection, replies: list[list[str]]) -> float:
    return 100 * fmean(
        fmean(key in talk.records and talk.records[key].content in reply for key in question.evidence)
        for question, reply in zip(talk.questions, replies, strict=True)
    )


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


ROWS = [
    ("Search p50, against mcp-memory-service, ms", "search", "peer search", 0.25),
    ("Capture p50, against mcp-memory-service, ms", "capture", "peer capture", 0.33),
    ("Memory with the database, against mcp-memory-service, MB", "memory", "peer memory", 1.1),
    ("Warm start to a search by meaning, against mcp-memory-service, s", "start", "peer start", 1.5),
    ("Fact lookup p50, against its search, ms", "lookup", "peer search", 0.05),
    (f"Hook events a second on {CONNECTIONS} connections, against its captures", "rate", "peer rate", None),
    ("Recall@10 on this conversation, against mcp-memory-service, %", "recall", "peer recall", None),
    ("Search p50 with ten times the noise, against our own without, ms", "noisy search", "search", 1.2),
]


def ratios(data: Data, python: Path | None) -> list[Ratio]:
    with scratch() as folder:
        if python:
            peer.prepare(folder / "peer")
        figures = measure(data, folder, python)
    return [Ratio(title, figures[name], figures.get(beside), target) for title, name, beside, target in ROWS]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--peer", type=Path)
    arguments = parser.parse_args()
    print_ratios(ratios(Data(arguments.data), arguments.peer))

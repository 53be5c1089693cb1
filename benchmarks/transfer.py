"""Import, export and prune as a store grows: `python -m benchmarks.transfer [RECORDS...]`.

Time is that of the processor, for the service and PostgreSQL together, so a busy machine changes it little. There is
no model: embedding follows in the background, at its own pace.
"""

import random
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from uuid import UUID

import psutil

from benchmarks.measuring import ours, print_table, scratch
from memory_service.protocol import jsontext
from memory_service.protocol.archive import FORMAT, VERSION, End, Header, IdempotencyLine, Line, LinkLine, MemoryLine
from memory_service.protocol.kinds import Basis, Kind, Tier
from memory_service.protocol.limits import MIB
from memory_service.protocol.links import Relation

SIZES = (5_000, 50_000)
AT = datetime(2026, 1, 1, tzinfo=UTC)


def lines(size: int) -> Iterator[Line]:
    """Thirty words a record. Four in five are noise, one in twenty is superseded, and each has an idempotency key."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=chance.randint(3, 9))) for _ in range(5_000)]
    yield Header(FORMAT, VERSION)
    for number in range(size):
        kind, tier = (Kind.HOOK_EVENT, Tier.COLD) if number % 5 else (Kind.DURABLE_MEMORY, Tier.DURABLE)
        yield MemoryLine(
            "shop", id=UUID(int=number), content=" ".join(chance.choices(words, k=30)), kind=kind, tier=tier,
            tier_chosen=False, basis=Basis.EXPLICIT, reason="given", tags=[], agent_id="agent", principal="local",
            session_id=f"s{number // 50}", metadata={}, occurred_at=AT, created_at=AT,
        )  # fmt: skip
    superseded = range(0, size - 5, 20)
    yield from (LinkLine("shop", UUID(int=older + 5), UUID(int=older), Relation.SUPERSEDES, AT) for older in superseded)
    for number in range(size):
        digest = sha256(b"%d" % number).hexdigest()
        yield IdempotencyLine("shop", digest, digest, UUID(int=number))
    yield End(2 * size + len(superseded) + 2)


def processor_seconds(service: psutil.Process, home: Path) -> float:
    postgres = psutil.Process(int(next(home.glob("postgres/*/postmaster.pid")).read_text().split()[0]))
    seconds = 0.0
    for process in (service, postgres, *postgres.children()):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def measured(service: psutil.Process, home: Path, work: Callable[[], object]) -> str:
    peak, done = service.memory_info().rss, threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.02):
            peak = max(peak, service.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    before = processor_seconds(service, home)
    work()
    done.set()
    return f"{processor_seconds(service, home) - before:.1f} s, {peak // MIB} MiB"


def measure(size: int) -> list[object]:
    with scratch() as home:
        file = home / "export.jsonl"
        file.write_bytes(b"".join(jsontext.encode(line) + b"\n" for line in lines(size)))
        with ours(home, MEMORY_MODEL=str(home)) as running:
            client = running.client

            def import_() -> None:
                with file.open("rb") as export:
                    report = client.import_(export)
                assert (report.added | report.present)["memory"] == size

            def prune() -> None:
                preview = client.forget_matching(tiers=[Tier.COLD])
                assert client.forget_matching(tiers=[Tier.COLD], confirmation=preview.confirmation).deleted

            service = psutil.Process(running.pid)
            steps = import_, import_, lambda: deque(client.export(), 0), prune
            return [size, *(measured(service, home, step) for step in steps)]


if __name__ == "__main__":
    sizes = [int(size) for size in sys.argv[1:]] or SIZES
    print_table(["Records", "Import", "Import again", "Export", "Prune four in five"], map(measure, sizes))

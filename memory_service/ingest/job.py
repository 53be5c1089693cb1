"""One run: its options, its report, and its calls to the service."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from memory_service.capture.pipeline import Draft, prepare
from memory_service.client import Client
from memory_service.ingest.report import Report
from memory_service.protocol import limits
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.memories import BatchResult, Capture, Memory

T = TypeVar("T")

_BATCH_ITEMS = 100
_BATCH_CHARS = limits.BODY_BYTES // 16  # a character can take twelve bytes of JSON


class Item(NamedTuple):
    """A capture, and where it was read."""

    capture: Capture
    file: Path
    line: int | None


@dataclass
class Job:
    """`project` is for what names none itself; `project_chosen` says that it also stands for a transcript's own.

    Without a client, which only a dry run can do without, the store counts as empty.
    """

    client: Client | None
    project: str
    project_chosen: bool = False
    tags: Sequence[str] = ()
    excluded: Sequence[str] = ()
    encoding: str | None = None
    report: Report = field(default_factory=Report)
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None

    @property
    def writer(self) -> Client | None:
        return None if self.report.dry_run else self.client

    def tracked(self, stage: str, things: Sequence[T]) -> Iterator[T]:
        for done, thing in enumerate(things):
            self.progress(stage, done, len(things))
            yield thing

    def drafted(self, item: Item) -> Draft | None:
        """The record as the service would store it. If it would refuse, that is reported."""
        try:
            return prepare(item.capture, memory_id=UUID(int=0), now=datetime.now(UTC), principal="")
        except ServiceError as refusal:
            self.report.error(item.file, item.line, refusal.detail)
            return None

    def stored(self, project: str | None, **filters: Any) -> Iterator[Memory]:
        """Newest first, noise and earlier versions too."""
        filters |= {"project": project, "include_noise": True, "include_superseded": True, "limit": limits.PAGE_SIZE}
        cursor = None
        while self.client:
            page = self.client.recent(cursor=cursor, **filters)
            yield from page.results
            if (cursor := page.next_cursor) is None:
                return

    def send(self, client: Client, stage: str | None, items: Sequence[Item]) -> Iterator[BatchResult]:
        """One result for each item, in order. The service's warnings are reported."""
        for batch in _batches(self.tracked(stage, items) if stage else items):
            results = client.capture_batch(items=[item.capture for item in batch]).results
            for item, result in zip(batch, results, strict=True):
                for warning in result.warnings or () if result.status == "stored" else ():
                    self.report.warn(item.file, item.line, warning.message)
                yield result


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    chars = 0
    for item in items:
        size = len(item.capture.content) + limits.METADATA_BYTES // 4
        if batch and (len(batch) == _BATCH_ITEMS or chars + size > _BATCH_CHARS):
            yield batch
            batch, chars = [], 0
        batch.append(item)
        chars += size
    if batch:
        yield batch

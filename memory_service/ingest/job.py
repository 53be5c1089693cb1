"""One run: its options, its report, and its calls to the service."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from uuid import UUID

from msgspec import Struct, structs

from memory_service.capture import names
from memory_service.client import Client
from memory_service.client.here import asking_for
from memory_service.local.checkout import Checkout
from memory_service.local.pauses import Pauses
from memory_service.protocol import limits
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.hooks import Observation
from memory_service.protocol.ingested import UsedKeys
from memory_service.protocol.memories import OWNER, BatchResult, Capture, Memory
from memory_service.protocol.projects import RESOLVE_PROJECT, Resolved

if TYPE_CHECKING:
    from memory_service.capture.pipeline import Draft


class Remark(Struct, frozen=True):
    """`line` counts from 1, and is null for a remark on the whole file."""

    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.line else f"{self.file}: {self.message}"


class Unreadable(Exception):
    """A file, or a part of one, cannot be read. The message names the cause and the fix."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class Report(Struct, kw_only=True):
    """`added` to `forgotten` count records. What an error names was not stored; what a warning names was."""

    dry_run: bool = False
    projects: list[str] = []
    files: int = 0
    added: int = 0
    updated: int = 0
    removed: int = 0
    unchanged: int = 0
    forgotten: int = 0
    links: int = 0
    skipped: list[Remark] = []
    warnings: list[Remark] = []
    errors: list[Remark] = []

    def warn(self, file: Path, line: int | None, message: str) -> None:
        self.warnings.append(Remark(printable(file), line, message))

    def error(self, file: Path, line: int | None, message: str) -> None:
        self.errors.append(Remark(printable(file), line, message))

    def skip(self, file: Path, message: str) -> None:
        self.skipped.append(Remark(printable(file), None, message))

    def saw(self, project: str) -> None:
        if project not in self.projects:
            self.projects.append(project)


def printable(path: Path | str) -> str:
    """A file's name need not be valid UTF-8."""
    return str(path).encode(errors="surrogateescape").decode(errors="backslashreplace")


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
    keep_output: bool = False
    restore: bool = False
    only_sessions: Collection[str] | None = None
    pauses: Pauses = field(default_factory=Pauses)
    allow_older: bool = False
    shared: bool = False
    left_out: set[Path] = field(default_factory=set)  # the files and folders that were ignored or excluded
    earlier_rows: dict[Hashable, dict[str, list[Memory]]] = field(default_factory=dict)  # see captures.py
    report: Report = field(default_factory=Report)
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None

    @property
    def writer(self) -> Client | None:
        return None if self.report.dry_run else self.client

    def resolved(self, checkout: Checkout | None) -> Resolved:
        if checkout is None or checkout.is_chosen or self.client is None:
            return Resolved(project=names.project(checkout.name if checkout else None))
        return self.client.call(RESOLVE_PROJECT, asking_for(checkout, claim=not self.report.dry_run))

    def tracked(self, stage: str, things: Sequence[T]) -> Iterator[T]:
        for done, thing in enumerate(things):
            self.progress(stage, done, len(things))
            yield thing

    def drafted(self, item: Item) -> "Draft | None":
        """If the service would refuse it, that is reported."""
        try:
            return draft_of(item.capture)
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

    def used_keys(self, project: str, keys: Iterable[str]) -> UsedKeys:
        """Where the caller may not write, none is: storing will report that."""
        used, waiting = UsedKeys([], []), iter(keys)
        while self.writer and (some := list(islice(waiting, limits.BATCH_ITEMS))):
            with unless_forbidden():
                found = self.writer.find_used_keys(some, project)
                used.stored += found.stored
                used.deleted += [] if self.restore else found.deleted
        return used

    def send(self, client: Client, stage: str | None, items: Sequence[Item]) -> Iterator[BatchResult]:
        """One result for each item, in order. The service's warnings are reported."""
        for batch in _batches(self.tracked(stage, items) if stage else items):
            wish: dict[str, Any] = {"if_forgotten": "restore" if self.restore else "skip"}
            results = client.observe_batch(
                [Observation(**structs.asdict(item.capture) | wish) for item in batch]
            ).results
            for item, result in zip(batch, results, strict=True):
                self.report.forgotten += was_forgotten(result)
                for warning in result.warnings or () if result.status == "stored" else ():
                    self.report.warn(item.file, item.line, warning.message)
                yield result


@contextmanager
def unless_forbidden() -> Iterator[None]:
    try:
        yield
    except ServiceError as refusal:
        if refusal.status != 403:
            raise


def was_forgotten(result: BatchResult) -> bool:
    return bool(result.error and result.error.code == "forgotten")


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    chars = 0
    for item in items:
        size = len(repr(item.capture))
        if batch and (len(batch) == _BATCH_ITEMS or chars + size > _BATCH_CHARS):
            yield batch
            batch, chars = [], 0
        batch.append(item)
        chars += size
    if batch:
        yield batch


def draft_of(capture: Capture) -> "Draft":
    """The record as the service would store it."""
    from memory_service.capture.pipeline import prepare  # the classifier is slow to load, and few runs need it

    return prepare(capture, memory_id=UUID(int=0), now=datetime.now(UTC), principal="", user=OWNER)

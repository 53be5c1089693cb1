"""A memory, and the operations that write and read one."""

from datetime import datetime
from hashlib import sha256
from types import NoneType
from typing import Annotated, Any, Literal
from uuid import UUID

from msgspec import UNSET, Meta, Struct, UnsetType

from memory_service.protocol import limits
from memory_service.protocol.base import Name, Note, Notice, Operation, Request, Role, Tags, Time
from memory_service.protocol.errors import Problem
from memory_service.protocol.kinds import Basis, Choice, Kind, Layer, Tier


class Placement(Struct, frozen=True):
    """Why a record has its kind and tier."""

    basis: Basis
    reason: str


class Classification(Struct, kw_only=True):
    """Where a record is, or would be, placed."""

    kind: Kind
    tier: Tier
    layer: Layer
    noise: bool
    placement: Placement


class Result(Choice):
    """How acting on a memory ended."""

    SUCCESS = "success"
    FAILURE = "failure"


class Outcome(Struct, kw_only=True):
    """One report of how acting on a memory ended."""

    result: Result
    note: str | None
    session_id: str | None
    principal: str
    at: datetime


class Outcomes(Struct):
    """How often a memory led to success and to failure, with the latest three reports."""

    successes: int
    failures: int
    latest: list[Outcome]


class Memory(Struct, kw_only=True):
    """One record."""

    id: UUID
    content: str
    kind: Kind
    tier: Tier
    layer: Layer
    noise: bool
    placement: Placement
    project: str
    track: str | None
    branch: str | None
    tags: list[str]
    agent_id: str
    principal: str
    session_id: str | None
    source: str | None
    thought_type: str | None
    metadata: dict[str, Any]
    checksum: str
    superseded_by: UUID | None = None
    fact_key: str | None = None
    outcomes: Outcomes | None = None
    occurred_at: datetime
    created_at: datetime
    content_truncated: bool | UnsetType = UNSET


def checksum_of(content: str) -> str:
    return sha256(content.encode()).hexdigest()


class Capture(Request):
    """Something to remember. Only `content` is needed; the kind and the tier are inferred unless given."""

    content: Annotated[str, Meta(min_length=1, description="At most 1 MiB of UTF-8.")]
    kind: Kind | None = None
    tier: Tier | None = None
    source: Name | None = None
    thought_type: Name | None = None
    project: Name | None = None
    track: Name | None = None
    branch: Name | None = None
    tags: Tags | None = None
    agent_id: Name | None = None
    principal: Name | None = None
    session_id: Name | None = None
    metadata: dict[str, Any] | None = None
    occurred_at: Time | None = None
    supersedes: UUID | None = None
    idempotency_key: Name | None = None


class Receipt(Struct, kw_only=True):
    """Sent only after the commit."""

    status: Literal["stored", "duplicate"]
    memory: Memory
    removed_tags: list[str]
    warnings: list[Notice]


class CaptureBatch(Request):
    """Captures that succeed or fail one by one."""

    items: Annotated[list[Any], Meta(max_length=limits.BATCH_ITEMS, description="Each item is a `Capture`.")]


class BatchResult(Struct, kw_only=True):
    """The fields of a receipt, or `error` alone."""

    status: Literal["stored", "duplicate"] | UnsetType = UNSET
    memory: Memory | UnsetType = UNSET
    removed_tags: list[str] | UnsetType = UNSET
    warnings: list[Notice] | UnsetType = UNSET
    error: Problem | UnsetType = UNSET


class BatchReply(Struct):
    """One result for each item, in order."""

    results: list[BatchResult]


class MemoryId(Request):
    """Names one memory."""

    id: UUID


class Correction(MemoryId):
    """Changes to a memory. `null` clears `track` or `branch`; `tags` and `metadata` replace."""

    kind: Kind | UnsetType = UNSET
    tier: Tier | UnsetType = UNSET
    track: Name | UnsetType | None = UNSET
    branch: Name | UnsetType | None = UNSET
    tags: Tags | UnsetType = UNSET
    metadata: dict[str, Any] | UnsetType = UNSET


class Corrected(Memory, kw_only=True):
    """A memory after a change, with what the change dropped or repaired."""

    removed_tags: list[str]
    warnings: list[Notice]


class RecordOutcome(MemoryId):
    """How acting on a memory ended."""

    result: Result
    note: Note | None = None
    session_id: Name | None = None


class EarlierPlacement(Struct, kw_only=True):
    """A placement that was replaced, by whom and when."""

    kind: Kind
    tier: Tier
    placement: Placement
    replaced_by: str
    replaced_at: datetime


class Dismissal(Struct):
    """Who ruled that a suspect is noise after all, and when."""

    dismissed_by: str
    dismissed_at: datetime


class History(Struct):
    """What has happened to a memory, newest first."""

    placements: list[EarlierPlacement]
    outcomes: list[Outcome]
    dismissal: Dismissal | None = None


CAPTURE = Operation("capture", "POST", "/v1/capture", Capture, Receipt, Role.WRITER, "Store a record", (201, 200))
CAPTURE_BATCH = Operation(
    "capture_batch", "POST", "/v1/capture/batch", CaptureBatch, BatchReply, Role.WRITER, "Store up to 1,000 records"
)
CLASSIFY = Operation(
    "classify", "POST", "/v1/classify", Capture, Classification, Role.READER, "Place a record without storing it"
)
GET = Operation("get", "GET", "/v1/memories/{id}", MemoryId, Memory, Role.READER, "Read a whole memory, noise too")
CORRECT = Operation(
    "correct", "PATCH", "/v1/memories/{id}", Correction, Corrected, Role.WRITER, "Change a placement, tags or metadata"
)
FORGET = Operation(
    "forget", "DELETE", "/v1/memories/{id}", MemoryId, NoneType, Role.WRITER, "Delete a memory for good", (204,), True
)
HISTORY = Operation(
    "history", "GET", "/v1/memories/{id}/history", MemoryId, History, Role.READER, "Earlier placements, and outcomes"
)
RECORD_OUTCOME = Operation(
    "record_outcome",
    "POST",
    "/v1/memories/{id}/outcomes",
    RecordOutcome,
    Corrected,
    Role.WRITER,
    "Record a success or a failure",
    (201,),
)

"""A memory, and the operations that write and read one."""

from datetime import datetime
from hashlib import sha256
from typing import Annotated, Any, Literal, cast
from uuid import UUID

from msgspec import UNSET, Meta, Struct, UnsetType

from memory_service.protocol import limits
from memory_service.protocol.base import ForUser, Name, Note, Notice, Operation, Role, Tags, Time
from memory_service.protocol.errors import Problem
from memory_service.protocol.kinds import Basis, Choice, Kind, Layer, Tier

OWNER = "local"
"""The principal, and the user, of whoever runs the service."""

EVERY_PROJECT = "*"
"""The project of the preferences that hold in all of a user's projects."""

EditedField = Literal["content", "tags", "track", "branch"]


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
    """One record.

    An answer or a plan (`thought_type` `handoff` or `plan`, with a `session_id`) is linked `derived_from` the
    prompt before it, and can also be found by that prompt's words. Its `metadata.files` names up to 50 files that
    the agent's editing tools changed in that turn. A tool call has the agent's id for it in `metadata.call_id`. The
    result of a test or build has `outcome`, `command`, `folder` and `failing` in its `metadata`.
    """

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
    user_id: Annotated[str | None, Meta(description="Whose it is; null if it is shared.")] = None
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
    expires_at: datetime | None = None
    content_truncated: Annotated[
        bool | UnsetType, Meta(description="In lists, `content` is cut at 4,000 characters.")
    ] = UNSET


class Excerpt(Struct, kw_only=True):
    """The opening of a record."""

    id: UUID
    kind: Kind
    noise: bool
    text: str


def author_of(memory: Memory) -> str | None:
    """Whom to show beside a shared record. Someone who works alone is not named."""
    return memory.principal if memory.user_id is None and memory.principal != OWNER else None


def user_of(memory: Memory) -> str:
    """Whose it is, or was before it was shared."""
    return memory.user_id or memory.principal


def checksum_of(content: str) -> str:
    return sha256(content.encode()).hexdigest()


class Capture(ForUser):
    """Something to remember. Only `content` is needed; the kind and the tier are inferred unless given.

    The receipt is sent after the commit, and the record can then be found by its words. A single capture of up to
    8,000 characters that is not noise can be found by meaning at once. Other records are embedded in the
    background.

    A `durable_memory` with the same text, project, track, branch, user, principal and agent as an earlier one is
    merged into it, and the reply is 200. Records of other kinds are all kept, and so is text that is merely
    similar.

    A repeat with the same `idempotency_key`, or `Idempotency-Key` header, returns the first record. The same key
    with another body is 409, and a repeat after the record was deleted is 410.

    `project`, `track`, `agent_id` and `tags` are normalised to NFC and lower case, trimmed, and get `-` for inner
    white space. `branch` keeps its case and loses `refs/heads/`, and `principal` is trimmed. Filters are normalised
    in the same way. The tags `project:…`, `track:…` and `branch:…` are rebuilt from those fields, and one that
    contradicts its field is listed in `removed_tags`.

    Content is stored exactly as sent, with these exceptions, each of which gives a warning. Secrets and `<private>`
    text become `[REDACTED:<type>]`, NUL and lone surrogates become U+FFFD, and a `<memory-context>` block is
    removed. A name that holds a secret is refused.

    An `occurred_at` more than two minutes ahead becomes the time of capture, with the warning `future_time`. The
    stated time is kept as `metadata.stated_occurred_at`.
    """

    content: Annotated[str, Meta(min_length=1, description="At most 1 MiB of UTF-8.")]
    kind: Kind | None = None
    tier: Annotated[
        Tier | None, Meta(description="By default, the kind's own. A tier that you choose is never changed.")
    ] = None
    source: Annotated[Name | None, Meta(description="Where it comes from, such as `ci` or `prompt`.")] = None
    thought_type: Annotated[Name | None, Meta(description="Such as `decision`, `lesson` or `result`.")] = None
    project: Annotated[Name | None, Meta(description="By default, `default`.")] = None
    track: Annotated[Name | None, Meta(description="A line of work within the project.")] = None
    branch: Name | None = None
    tags: Tags | None = None
    agent_id: Annotated[Name | None, Meta(description="By default, `unknown-agent`.")] = None
    principal: Annotated[
        Name | None, Meta(description="Who writes it. By default, the key's principal, or `local`.")
    ] = None
    session_id: Name | None = None
    metadata: dict[str, Any] | None = None
    occurred_at: Time | None = None
    supersedes: Annotated[UUID | None, Meta(description="An older record that this one replaces and hides.")] = None
    idempotency_key: Name | None = None
    expires_at: Annotated[Time | None, Meta(description="From then on it is hidden, and `prune` deletes it.")] = None
    shared: Annotated[bool | None, Meta(description="For everyone or for its user alone, whatever its type.")] = None
    all_projects: Annotated[bool, Meta(description="For a user's preference: it holds in all their projects.")] = False


class Receipt(Struct, kw_only=True):
    """Sent only after the commit."""

    status: Literal["stored", "duplicate"]
    memory: Memory
    removed_tags: list[str]
    warnings: list[Notice]


class CaptureBatch(ForUser):
    """Captures that succeed or fail one by one.

    An `Idempotency-Key` header covers each item that has no key of its own, by its position.
    """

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


class MemoryId(ForUser):
    """Names one memory."""

    id: UUID


class Forget(MemoryId):
    """The versions that a memory superseded stay hidden, unless they are forgotten with it.

    The reply is 204, or 200 with the ids of those versions if there are any. To make the latest of them current
    again, remove the `supersedes` link from the deleted id.
    """

    earlier_versions: Annotated[bool, Meta(description="Forget the versions that it superseded too.")] = False


class Forgotten(Struct):
    """The reply for a memory that had earlier versions. Both lists have the latest first."""

    still_hidden: list[UUID]
    also_forgotten: list[UUID]


class Correction(MemoryId):
    """Changes to a memory. `null` clears a field; `tags` and `metadata` replace. `content` makes a new version.

    The new version supersedes the record and keeps its other fields.
    """

    kind: Kind | UnsetType = UNSET
    tier: Tier | UnsetType = UNSET
    track: Name | UnsetType | None = UNSET
    branch: Name | UnsetType | None = UNSET
    tags: Tags | UnsetType = UNSET
    metadata: dict[str, Any] | UnsetType = UNSET
    content: Annotated[str, Meta(min_length=1)] | UnsetType = UNSET
    expires_at: Time | UnsetType | None = UNSET
    if_revision: Annotated[Name | None, Meta(description="Only if its history still has this `revision`.")] = None


class Corrected(Memory, kw_only=True):
    """A memory after a change, with what the change dropped or repaired."""

    removed_tags: list[str]
    warnings: list[Notice]


class RecordOutcome(MemoryId):
    """How acting on a memory ended.

    A record that is `warm` by default becomes `durable` once three different sessions have recorded a success for
    it. Nothing else moves a tier by itself.
    """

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


class Edit(Struct, kw_only=True):
    """A change to one field. A new text made a new record, and `earlier` is the one before it."""

    field: EditedField
    before: Annotated[str | None, Meta(description="Null if there was none, or if that text is forgotten.")]
    after: Annotated[str | None, Meta(description="Null if it was cleared.")]
    earlier: UUID | None = None
    edited_by: str
    edited_at: datetime


class History(Struct, kw_only=True):
    """What has happened to a memory, newest first. Placements and edits go back through corrections of its text."""

    placements: list[EarlierPlacement]
    edits: list[Edit]
    outcomes: list[Outcome]
    dismissal: Dismissal | None = None
    revision: Annotated[str, Meta(description="Changes whenever the record does. For `if_revision`.")]


CAPTURE = Operation("capture", "POST", "/v1/capture", Capture, Receipt, Role.WRITER, "Store a record", (201, 200))
CAPTURE_BATCH = Operation(
    "capture_batch", "POST", "/v1/capture/batch", CaptureBatch, BatchReply, Role.WRITER, "Store up to 1,000 records"
)
CLASSIFY = Operation(
    "classify", "POST", "/v1/classify", Capture, Classification, Role.READER, "Place a record without storing it"
)
GET = Operation("get", "GET", "/v1/memories/{id}", MemoryId, Memory, Role.READER, "Read a whole memory, noise too")
CORRECT = Operation(
    "correct", "PATCH", "/v1/memories/{id}", Correction, Corrected, Role.WRITER, "Change its text, placement or tags"
)
FORGET: Operation[..., Forgotten | None] = Operation(
    "forget",
    "DELETE",
    "/v1/memories/{id}",
    Forget,
    cast(Any, Forgotten | None),
    Role.WRITER,
    "Delete a memory for good",
    (200, 204),
    input_in_query=True,
)
HISTORY = Operation(
    "history", "GET", "/v1/memories/{id}/history", MemoryId, History, Role.READER, "List its changes and outcomes"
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

"""The export format: JSON Lines, each a flat object with a `type`. docs/reference/formats.md is written from this.

Every later release must read what is written here. A new field or type of line takes a new `VERSION`, so that an
older release refuses the file and does not drop part of it.
"""

from typing import Annotated, Any
from uuid import UUID

from msgspec import Meta, Struct

from memory_service.protocol import limits
from memory_service.protocol.base import ForUser, Name, Notice, Request, Time
from memory_service.protocol.facts import Evidence, Key
from memory_service.protocol.kinds import Basis, Kind, Tier
from memory_service.protocol.links import Relation
from memory_service.protocol.memories import EditedField, Result

FORMAT = "memory-service-export"
VERSION = 2
MEDIA_TYPE = "application/x-ndjson"
EXPORT_PATH = "/v1/export"
IMPORT_PATH = "/v1/import"

# Redaction may have made a text several times as long as it was allowed to be when it was sent.
Label = Annotated[str, Meta(max_length=8 * limits.NAME_CHARS)]
Remark = Annotated[str, Meta(max_length=8 * limits.NOTE_CHARS)]
Hash = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}$", max_length=64)]
FactVersion = Annotated[int, Meta(ge=1, le=2**53)]
Verifications = Annotated[
    list[dict[str, Any]], Meta(max_length=limits.VERIFICATIONS, description="Each has `principal`, `at` and `note`.")
]


class Line(Request, tag_field="type"):
    """One line. What is null is left out."""


class Header(Line, tag="header"):
    """The first line. It holds no time, so two exports of the same data are the same bytes."""

    format: str
    version: int


class End(Line, tag="end"):
    """The last line, without which the file was cut off. `lines` counts them all, this one too."""

    lines: int


class ProjectLine(Line):
    """Any line between those two."""

    project: Name


class MemoryLine(ProjectLine, tag="memory", kw_only=True):
    """A record. Its earlier placements, its edits and its outcomes follow it, oldest first."""

    id: UUID
    content: str
    kind: Kind
    tier: Tier
    tier_chosen: bool
    basis: Basis
    reason: Remark
    track: Name | None = None
    branch: Name | None = None
    tags: list[str]
    agent_id: Name
    principal: Name
    user_id: Name | None = None
    session_id: Name | None = None
    source: Label | None = None
    thought_type: Label | None = None
    series: Name | None = None
    metadata: dict[str, Any]
    checksum: Hash | None = None
    occurred_at: Time
    created_at: Time
    expires_at: Time | None = None
    prompt: Remark | None = None
    prompt_id: UUID | None = None
    prompted_at: Time | None = None
    request: Remark | None = None
    request_id: UUID | None = None
    superseded_by: UUID | None = None  # only if that record was deleted; otherwise a link says so
    dismissed_by: Name | None = None
    dismissed_at: Time | None = None


class PlacementLine(ProjectLine, tag="placement", kw_only=True):
    """A placement that a record had before."""

    memory: UUID
    kind: Kind
    tier: Tier
    basis: Basis
    reason: Remark
    replaced_by: Name
    replaced_at: Time


class EditLine(ProjectLine, tag="edit", kw_only=True):
    """A change to a record's text, tags, track or branch."""

    memory: UUID
    field: EditedField
    before: Remark | None = None
    after: Remark | None = None
    earlier: UUID | None = None
    edited_by: Name
    edited_at: Time


class OutcomeLine(ProjectLine, tag="outcome", kw_only=True):
    """How acting on a record ended."""

    memory: UUID
    result: Result
    note: Remark | None = None
    session_id: Name | None = None
    principal: Name
    at: Time


class EarlierVerification(Request):
    """An item of `earlier_verifications`."""

    principal: Name
    at: Time
    note: Remark | None = None


class FactLine(ProjectLine, tag="fact", kw_only=True):
    """One version, after the earlier ones of its key. The current one names the `memory` that stands for it."""

    key: Key
    version: FactVersion
    value: Any
    user_id: Name | None = None
    principal: Name
    agent_id: Name
    source: Label | None = None
    note: Remark | None = None
    evidence: Evidence
    valid_from: Time
    valid_to: Time | None = None
    stale_after: Time | None = None
    verified_by: Name | None = None
    verified_at: Time | None = None
    verification_note: Remark | None = None
    earlier_verifications: Verifications | None = None
    memory: UUID | None = None


class PurgedFactLine(ProjectLine, tag="purged_fact"):
    """The last version of a fact that was purged, so that it is never used again."""

    key_hash: Hash
    version: FactVersion


class LinkLine(ProjectLine, tag="link"):
    """A link. It comes after the records at its ends."""

    from_id: UUID
    to_id: UUID
    relation: Relation
    created_at: Time


class IdempotencyLine(ProjectLine, tag="idempotency_key"):
    """A used key. Once its record is deleted, only `key_hash` is left."""

    key_hash: Hash
    body_hash: Hash | None = None
    memory: UUID | None = None


class TombstoneLine(ProjectLine, tag="tombstone"):
    """A hash of something that was deleted."""

    hash: Hash
    at: Time


class SharingLine(ProjectLine, tag="sharing"):
    """A session that a user shares. Without `session_id`, all of theirs."""

    user_id: Name
    session_id: Name | None = None


class CheckoutLine(ProjectLine, tag="checkout"):
    """A remote, a clone or a folder that belongs to the project."""

    mark: Remark
    declared: Name
    names: list[Name]


Entry = (
    MemoryLine
    | PlacementLine
    | EditLine
    | OutcomeLine
    | FactLine
    | PurgedFactLine
    | LinkLine
    | IdempotencyLine
    | TombstoneLine
    | CheckoutLine
    | SharingLine
)


def type_of(shape: type[Line]) -> str:
    return str(shape.__struct_config__.tag)


class Export(ForUser):
    """Without `project`, every project that the caller may read. With `user_id`, only what is that user's."""

    project: Name | None = None


class Import(Request):
    """What was deleted from the store stays so, unless it is to be restored."""

    restore: bool = False


class Imported(Struct, kw_only=True):
    """Lines by their `type`: `added`, `present` in the store already, or `skipped` because they contradict it."""

    added: dict[str, int]
    present: dict[str, int]
    skipped: dict[str, int]
    warnings: list[Notice]

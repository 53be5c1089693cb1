"""How `ingest` knows that it has stored a transcript before, without reading it again."""

from types import NoneType
from typing import Annotated

from msgspec import Meta, Struct

from memory_service.protocol import limits
from memory_service.protocol.base import ForUser, Name, Operation, Role

Digest = Annotated[str, Meta(pattern="^[0-9a-f]{64}$", description="Of the file and of how it was read.")]


class FindIngested(ForUser):
    """In one project, or in any that the caller may read.

    `ingest` asks this before it reads a transcript, and passes over one that is stored whole.
    """

    digest: Digest
    project: Name | None = None


class Ingested(Struct):
    """`project` is null if the file is not known, or something has been deleted from its project since."""

    project: str | None
    records: int


class MarkIngested(ForUser):
    """All the `records` of a file are in this project."""

    digest: Digest
    records: Annotated[int, Meta(ge=0, lt=2**31)]
    project: Name | None = None


class FindUsedKeys(ForUser):
    """Among the idempotency keys of shared records and of the caller's own.

    `ingest` asks this so that what was deleted stays out, even if today's release makes other records of it.
    """

    keys: Annotated[list[Name], Meta(max_length=limits.BATCH_ITEMS, description="Idempotency keys.")]
    project: Name | None = None


class UsedKeys(Struct):
    stored: list[str]
    deleted: list[str]


FIND_USED_KEYS = Operation(
    "find_used_keys", "POST", "/v1/ingested/keys", FindUsedKeys, UsedKeys, Role.WRITER, "Ask which keys were used"
)
FIND_INGESTED = Operation(
    "find_ingested", "GET", "/v1/ingested", FindIngested, Ingested, Role.READER, "Ask whether a file was ingested"
)
MARK_INGESTED = Operation(
    "mark_ingested", "PUT", "/v1/ingested", MarkIngested, NoneType, Role.WRITER, "Note that a file was ingested", (204,)
)

"""Applying today's rules for secrets and for tools' output to what is stored."""

from typing import Annotated
from uuid import UUID

from msgspec import Meta, Struct

from memory_service.protocol.base import Name, Operation, Request, Role


class Rescan(Request):
    """Without `project`, every project that the caller may read. Without `apply`, nothing is changed.

    It applies today's rules for secrets to records with their metadata, tags and copies of prompts, to notes, to
    logged queries and to the spool of the service's machine. Unless `MEMORY_KEEP_OUTPUT` is on, it also drops the
    output that events hold.
    """

    project: Name | None = None
    apply: bool = False


class Rewritten(Struct):
    """A record, and the opening of its text after the change."""

    id: UUID
    project: str
    text: str


class SecretFact(Struct):
    """A fact with a secret in its key or in a value, now or earlier. Values are exact, so they are not changed."""

    project: str
    key: str


class Rescanned(Struct, kw_only=True):
    """What was changed, or would be."""

    applied: bool
    scanned: int = 0
    records: int = 0
    notes: Annotated[int, Meta(description="Of outcomes, facts, edits, what agents were told, and the spool.")] = 0
    queries: Annotated[int, Meta(description="In the recall log.")] = 0
    examples: list[Rewritten] = []
    facts: list[SecretFact] = []


RESCAN = Operation(
    "rescan", "POST", "/v1/rescan", Rescan, Rescanned, Role.ADMIN, "Preview, or apply, today's rules for secrets"
)

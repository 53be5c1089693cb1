"""Facts: values stored on purpose under an exact key."""

from datetime import datetime
from types import NoneType
from typing import Annotated, Any
from uuid import UUID

from msgspec import UNSET, Meta, Struct, UnsetType

from memory_service.protocol import limits
from memory_service.protocol.base import Cursor, Limit, Name, Note, Notice, Operation, Request, Role, Time

Key = Annotated[str, Meta(max_length=limits.FACT_KEY_CHARS, description="Trimmed and case-sensitive.")]
Version = Annotated[int, Meta(ge=0, le=2**53)]
Evidence = Annotated[list[UUID], Meta(max_length=limits.EVIDENCE_IDS, description="Memories of the same project.")]


class Verification(Struct):
    """Who checked this version, and when."""

    principal: str
    at: datetime
    note: str | None


class Fact(Struct, kw_only=True):
    """One version of a fact. It holds from `valid_from` up to, but not at, `valid_to`."""

    project: str
    key: str
    value: Any
    version: int
    principal: str
    agent_id: str
    source: str | None
    note: str | None
    evidence: list[UUID]
    valid_from: datetime
    valid_to: datetime | None
    stale_after: datetime | None
    stale: bool
    verification: Verification | None
    warnings: list[Notice] | UnsetType = UNSET


class FactPage(Struct):
    """`next_cursor` is null on the last page."""

    results: list[Fact]
    next_cursor: str | None


class SetFact(Request):
    """A value for a key. With `if_version`, only if that version is current (0: only if none is)."""

    key: Key
    value: Any
    project: Name | None = None
    principal: Name | None = None
    agent_id: Name | None = None
    source: Name | None = None
    note: Note | None = None
    evidence: Evidence | None = None
    if_version: Version | None = None
    stale_after: Time | None = None


class LookupFact(Request):
    """The value that holds now, or that held at `as_of`."""

    key: Key
    project: Name | None = None
    as_of: Time | None = None


class ListFacts(Request):
    """A project's current facts, by key."""

    project: Name | None = None
    prefix: Key | None = None
    limit: Limit = 50
    cursor: Cursor | None = None


class FactHistory(Request):
    """Every version of a fact, newest first."""

    key: Key
    project: Name | None = None
    limit: Limit = 50
    cursor: Cursor | None = None


class VerifyFact(Request):
    """A statement that this version was checked. Its `evidence` is added to the fact's."""

    key: Key
    version: Version
    project: Name | None = None
    principal: Name | None = None
    note: Note | None = None
    evidence: Evidence | None = None


class RetractFact(Request):
    """Ends the current value. `purge` deletes the history too."""

    key: Key
    project: Name | None = None
    purge: bool = False


SET_FACT = Operation("set_fact", "PUT", "/v1/facts", SetFact, Fact, Role.WRITER, "Set a fact")
GET_FACT = Operation("get_fact", "GET", "/v1/facts/lookup", LookupFact, Fact, Role.READER, "Look a fact up by its key")
LIST_FACTS = Operation("list_facts", "GET", "/v1/facts", ListFacts, FactPage, Role.READER, "List current facts")
FACT_HISTORY = Operation(
    "fact_history", "GET", "/v1/facts/history", FactHistory, FactPage, Role.READER, "List the versions of a fact"
)
VERIFY_FACT = Operation("verify_fact", "POST", "/v1/facts/verify", VerifyFact, Fact, Role.WRITER, "Verify a fact")
RETRACT_FACT = Operation(
    "retract_fact", "DELETE", "/v1/facts", RetractFact, NoneType, Role.WRITER, "Retract a fact", (204,), True
)

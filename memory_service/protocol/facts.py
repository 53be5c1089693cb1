"""Facts: values stored on purpose under an exact key."""

from datetime import datetime
from types import NoneType
from typing import Annotated, Any
from uuid import UUID

from msgspec import UNSET, Meta, Struct, UnsetType, field

from memory_service.protocol import limits
from memory_service.protocol.base import Cursor, ForUser, Limit, Name, Note, Notice, Operation, Role, Time
from memory_service.protocol.kinds import Choice
from memory_service.protocol.memories import Excerpt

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
    user_id: str | None = None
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
    earlier_verifications: list[Verification] = field(default_factory=list)
    warnings: list[Notice] | UnsetType = UNSET


class FactPage(Struct):
    """`next_cursor` is null on the last page."""

    results: list[Fact]
    next_cursor: str | None


class BackedFact(Fact, kw_only=True):
    """A fact, with the first ten records of its evidence."""

    backing: list[Excerpt]


class FactState(Choice):
    """A current fact may also be stale, and is verified or unverified. A retracted one has no value now."""

    CURRENT = "current"
    STALE = "stale"
    UNVERIFIED = "unverified"
    VERIFIED = "verified"
    RETRACTED = "retracted"


class FactList(Struct, kw_only=True):
    """`counts` has the `total` that each `state` would give."""

    results: list[BackedFact]
    total: int
    counts: dict[FactState, int]
    next_cursor: str | None


class SetFact(ForUser):
    """A value for a key. With `if_version`, only if that version is current (0: only if none is).

    Another `if_version` is 409. A new value is unverified. The same value again makes no new version, and updates
    `note`, `evidence` and `stale_after`. A key or value that holds a secret is refused.

    The current value also appears in searches and lists, as an `execution_fact` with a `fact_key`. That record
    changes only through the routes for facts. A new value gets a new record, which supersedes what the old one did,
    and has none of its other links or outcomes.
    """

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


class LookupFact(ForUser):
    """The value that holds now, or that held at `as_of`.

    A user's own fact comes before a shared one. An unknown key is 404, with similar keys in `suggestions`.
    """

    key: Key
    project: Name | None = None
    as_of: Time | None = None


class ListFacts(ForUser):
    """A project's facts, by key. A retracted one is listed as its last version."""

    project: Name | None = None
    all_projects: Annotated[bool, Meta(description="Every project that the caller may read.")] = False
    all_users: bool = False
    prefix: Key | None = None
    contains: Annotated[Key | None, Meta(description="Only keys that hold this anywhere, in any case.")] = None
    state: FactState = FactState.CURRENT
    limit: Limit = 50
    cursor: Cursor | None = None


class FactHistory(ForUser):
    """Every version of a fact, newest first."""

    key: Key
    project: Name | None = None
    shared: Annotated[bool, Meta(description="The shared fact, even if the user has their own with this key.")] = False
    limit: Limit = 50
    cursor: Cursor | None = None


class VerifyFact(ForUser):
    """A statement that this version was checked. Its `evidence` is added to the fact's, and it is no longer stale."""

    key: Key
    version: Version
    project: Name | None = None
    principal: Name | None = None
    note: Note | None = None
    evidence: Evidence | None = None
    stale_after: Annotated[Time | None, Meta(description="When it should be checked next.")] = None


class RetractFact(ForUser):
    """Ends the current value. `purge` deletes the history too."""

    key: Key
    project: Name | None = None
    purge: bool = False


SET_FACT = Operation("set_fact", "PUT", "/v1/facts", SetFact, Fact, Role.WRITER, "Set a fact")
GET_FACT = Operation("get_fact", "GET", "/v1/facts/lookup", LookupFact, Fact, Role.READER, "Look a fact up by its key")
LIST_FACTS = Operation("list_facts", "GET", "/v1/facts", ListFacts, FactList, Role.READER, "List facts")
FACT_HISTORY = Operation(
    "fact_history", "GET", "/v1/facts/history", FactHistory, FactPage, Role.READER, "List the versions of a fact"
)
VERIFY_FACT = Operation("verify_fact", "POST", "/v1/facts/verify", VerifyFact, Fact, Role.WRITER, "Verify a fact")
RETRACT_FACT = Operation(
    "retract_fact", "DELETE", "/v1/facts", RetractFact, NoneType, Role.WRITER, "Retract a fact", (204,), True
)

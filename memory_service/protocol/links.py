"""Links between memories, and what can be read from them."""

from types import NoneType
from typing import Literal
from uuid import UUID

from msgspec import Struct

from memory_service.protocol.base import ForUser, Operation, Role
from memory_service.protocol.kinds import Choice
from memory_service.protocol.memories import Memory, MemoryId


class Relation(Choice):
    """Read as: `from_id` relates to, is derived from, or supersedes `to_id`."""

    RELATES_TO = "relates_to"
    DERIVED_FROM = "derived_from"
    SUPERSEDES = "supersedes"


class Link(ForUser):
    """A link between two memories of one project.

    Removing a `supersedes` link makes the older record current again.
    """

    from_id: UUID
    to_id: UUID
    relation: Relation


class Relative(Memory, kw_only=True):
    """A memory that is `distance` links away. `relation` is that of the last link on the way."""

    relation: Relation
    distance: int


class Lineage(Struct, kw_only=True):
    """What a memory supersedes or derives from, what came of it, and what it merely relates to. Nearest first."""

    ancestors: list[Relative]
    descendants: list[Relative]
    related: list[Relative]
    truncated: bool


class Compare(MemoryId):
    """Two memories to compare, line by line."""

    other: UUID


class ChangedLine(Struct):
    """A `removed` line is only in `id`, an `added` one only in `other`. `line` counts from 1 in that text."""

    change: Literal["removed", "added"]
    line: int
    text: str


class Comparison(Struct):
    """The lines that differ."""

    id: UUID
    other: UUID
    lines: list[ChangedLine]


LINK = Operation("link", "POST", "/v1/links", Link, Link, Role.WRITER, "Link two memories", (201,))
UNLINK = Operation("unlink", "DELETE", "/v1/links", Link, NoneType, Role.WRITER, "Remove a link", (204,))
LINEAGE = Operation(
    "lineage", "GET", "/v1/memories/{id}/lineage", MemoryId, Lineage, Role.READER, "List ancestors and descendants"
)
COMPARE = Operation(
    "compare", "GET", "/v1/memories/{id}/compare", Compare, Comparison, Role.READER, "Show the lines that differ"
)

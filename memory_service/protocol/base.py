"""What all requests and replies are made of."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Generic, ParamSpec, TypeVar

from msgspec import Meta, Struct

from memory_service.protocol import limits

Name = Annotated[str, Meta(max_length=limits.NAME_CHARS)]
Note = Annotated[str, Meta(max_length=limits.NOTE_CHARS)]
Limit = Annotated[int, Meta(ge=1, le=limits.PAGE_SIZE)]
Offset = Annotated[int, Meta(ge=0, le=1_000_000, description="How many to pass over, for a later page.")]
Cursor = Annotated[str, Meta(max_length=4096, description="The `next_cursor` of the page before.")]
Time = Annotated[
    datetime, Meta(description="RFC 3339, a bare date, or epoch seconds or milliseconds. UTC without an offset.")
]
Tags = Annotated[list[str] | str, Meta(description="A list, or one string with commas or holding a JSON list.")]


class Request(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Input to an operation, whether it comes in the path, the query or the body."""


class ForUser(Request, kw_only=True):
    """A call that may be made for a user. It then sees that user's records and the shared ones."""

    user_id: Annotated[Name | None, Meta(description="The user that this is for.")] = None


class Notice(Struct, frozen=True):
    """A warning: the request was carried out, and the caller should know this about it."""

    code: str
    message: str


class Role(StrEnum):
    """What a key may do. Each role includes those before it."""

    READER = "reader"
    WRITER = "writer"
    ADMIN = "admin"

    def includes(self, other: "Role") -> bool:
        order = list(Role)
        return order.index(self) >= order.index(other)


P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Operation(Generic[P, R]):
    """One thing that a caller can ask for. Routes, the client's methods and the API description derive from these."""

    name: str
    method: str
    path: str
    request: Callable[P, Request]
    reply: type[R]
    role: Role
    summary: str
    statuses: tuple[int, ...] = (200,)
    input_in_query: bool = False
    body: str | None = None  # the field that is the whole body; the others are then in the query

    @property
    def takes_body(self) -> bool:
        return self.method != "GET" and not self.input_in_query

    @property
    def request_type(self) -> type[Request]:
        assert isinstance(self.request, type)
        return self.request

"""Users: their conversations, what they share, and listing and erasing them."""

from typing import Annotated, Any
from uuid import UUID

from msgspec import Meta, Struct

from memory_service.protocol import limits
from memory_service.protocol.base import Cursor, ForUser, Limit, Name, Notice, Operation, Request, Role, Tags, Time
from memory_service.protocol.health import Nothing
from memory_service.protocol.memories import Memory

_MESSAGES = "As the OpenAI or the Anthropic API takes them. One may also have `occurred_at`."


class CaptureMessages(ForUser):
    """A conversation, whole or in part. A message that its session already has is not stored again.

    What the user or the assistant said becomes a warm `durable_memory` with `metadata.role`. System messages, tool
    calls, their results and small talk become noise, but not a "yes" or "no" that answers a question. Images,
    attached files and a model's reasoning are not stored. A message of another format is refused.

    Send the whole conversation, its last messages, or only the new ones. A message is known by its role, text, `name`
    and `occurred_at`, and by its place in the session. An edited message is added beside the earlier one. A forgotten
    message stays forgotten, and so does an erased user's under the `session_id` that it had.

    Without a `session_id`, the messages join the conversation that they repeat and continue, or else begin a new one.
    """

    messages: Annotated[list[dict[str, Any]], Meta(max_length=limits.BATCH_ITEMS, description=_MESSAGES)]
    session_id: Annotated[Name | None, Meta(description="By default, worked out from the messages.")] = None
    project: Name | None = None
    agent_id: Name | None = None
    tags: Tags | None = None
    metadata: dict[str, Any] | None = None
    occurred_at: Time | None = None
    expires_at: Time | None = None


class CapturedMessages(Struct, kw_only=True):
    """`stored` has the new records in order. `known` counts those that were there already, or were forgotten."""

    session_id: str
    stored: list[Memory]
    known: int
    warnings: list[Notice]


class Share(ForUser, kw_only=True):
    """One of the user's records, one of their sessions in a project, or all of those. `shared: false` takes it back."""

    id: UUID | None = None
    session_id: Name | None = None
    all_sessions: bool = False
    project: Name | None = None
    shared: bool = True


class Shared(Struct):
    """How many records changed."""

    records: int


class ListUsers(ForUser, kw_only=True):
    """The users who have records, by id. A person's key lists only that person."""

    project: Name | None = None
    limit: Limit = 100
    cursor: Cursor | None = None


class User(Struct):
    """`records` counts noise and superseded ones too."""

    user_id: str
    records: int
    projects: list[str]


class UserPage(Struct):
    """`next_cursor` is null on the last page."""

    results: list[User]
    next_cursor: str | None


class EraseUser(Request):
    """Deletes all that is this user's, in every project of the caller's.

    That is their records, every version of their facts, their logged queries, and their events in the spool of the
    service's machine. What they had shared stays. A hash of the id is kept, so that neither an older export nor
    another machine's spool brings the rest back.
    """

    user_id: Name


class Erased(Struct, kw_only=True):
    """How much was deleted."""

    records: int
    fact_versions: int
    queries: int
    spooled: int


class Me(Struct, kw_only=True):
    """Who is calling. `projects` is null for all, and `user_id` for an application."""

    workspace: str
    principal: str
    role: Role
    projects: list[str] | None
    user_id: str | None
    command: Annotated[str | None, Meta(description="The path of `memory-service`, for a caller on its machine.")]


CAPTURE_MESSAGES = Operation(
    "capture_messages",
    "POST",
    "/v1/capture/messages",
    CaptureMessages,
    CapturedMessages,
    Role.WRITER,
    "Store a conversation",
)
SHARE = Operation("share", "POST", "/v1/share", Share, Shared, Role.WRITER, "Share a record or sessions")
LIST_USERS = Operation("users", "GET", "/v1/users", ListUsers, UserPage, Role.READER, "List the users")
ERASE_USER = Operation(
    "erase_user", "DELETE", "/v1/users/{user_id}", EraseUser, Erased, Role.WRITER, "Erase a user", input_in_query=True
)
ME = Operation("me", "GET", "/v1/me", Nothing, Me, Role.READER, "Say who is calling")

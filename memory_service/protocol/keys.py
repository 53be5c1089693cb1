"""API keys."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct

from memory_service.protocol.base import Name, Operation, Request, Role, Time
from memory_service.protocol.health import Nothing


class Key(Struct, kw_only=True):
    """What is known of a key, which is all but its secret. `projects` is null for every project of the workspace."""

    id: str
    workspace: str
    principal: str
    role: Role
    projects: list[str] | None
    created_at: datetime
    revoked_at: datetime | None = None
    application: bool = False
    expires_at: datetime | None = None
    last_used_at: datetime | None = None


class LocalKey(Struct):
    """The key that this machine's hooks and commands use, its file, and where the file that it replaced went."""

    id: str
    path: str
    previous: str | None


class NewKey(Key, kw_only=True):
    """A key with its secret, which is shown this once. The `first` one closes the service."""

    key: str
    first: bool
    local_key: LocalKey | None


class CreateKey(Request):
    """A key for the caller's workspace. An `application`'s may act for any user; any other is its principal's."""

    principal: Name
    role: Role
    projects: Annotated[list[Name], Meta(min_length=1, max_length=256)] | None = None
    application: bool = False
    expires_at: Time | None = None


class KeyId(Request):
    """Names one key."""

    id: Name


class KeyList(Struct):
    """Revoked and expired ones too, the oldest first."""

    results: list[Key]


CREATE_KEY = Operation("create_key", "POST", "/v1/keys", CreateKey, NewKey, Role.ADMIN, "Make a key", (201,))
LIST_KEYS = Operation("list_keys", "GET", "/v1/keys", Nothing, KeyList, Role.ADMIN, "List the keys")
REVOKE_KEY = Operation(
    "revoke_key", "DELETE", "/v1/keys/{id}", KeyId, Key, Role.ADMIN, "Revoke a key", input_in_query=True
)

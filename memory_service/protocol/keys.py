"""API keys. They are managed on the database itself, so no operation and no key can make another."""

from datetime import datetime

from msgspec import Struct

from memory_service.protocol.base import Role


class Key(Struct, kw_only=True):
    """What is known of a key, which is all but its secret. `projects` is null for every project of the workspace."""

    id: str
    workspace: str
    principal: str
    role: Role
    projects: list[str] | None
    created_at: datetime
    revoked_at: datetime | None = None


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

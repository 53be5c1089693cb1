"""Who is asking and what they may do, and the keys as one process knows them."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from hashlib import sha256
from itertools import count
from typing import Self

from memory_service.capture import names
from memory_service.capture.clean import Cleaner
from memory_service.protocol.base import ForUser, Request, Role
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.keys import Key
from memory_service.protocol.memories import EVERY_PROJECT, OWNER, Memory
from memory_service.protocol.users import EraseUser
from memory_service.service.runtime import clock
from memory_service.store import keys
from memory_service.store.database import Database
from memory_service.store.scopes import SHARED, Users

TRUSTED_SECONDS = 0.75

_POLL_SECONDS = 0.5
_POLLS_BETWEEN_NOTES = 4
_PAUSE_WHILE_AWAY_SECONDS = 2


@dataclass(frozen=True, slots=True)
class Caller:
    """`projects` is `None` for every project of the workspace. A key is a person's, unless it is an application's."""

    workspace: str
    principal: str
    role: Role
    projects: frozenset[str] | None = None
    investigating: bool = False  # their recalls stay out of the recall log
    zone: tzinfo = UTC  # where their days begin and end
    is_local: bool = False  # on the service's own machine
    is_application: bool = False
    named_user: str | None = None  # the request's `user_id`
    all_users: bool = False

    @property
    def user(self) -> str | None:
        """Whom this call is for."""
        return self.named_user or (None if self.is_application else self.principal)

    @property
    def users(self) -> Users:
        """Whose records a search, a list or a count covers."""
        return None if self.all_users else (SHARED, *filter(None, [self.user]))

    @property
    def users_by_id(self) -> Users:
        """Whose records they may open by an id. For an admin, giving the id is asking for it."""
        return None if self.role is Role.ADMIN and not self.named_user else self.users

    def asking(self, request: Request) -> Self:
        """The caller for one request, if they may act for the user whom it names."""
        caller = self.for_user(request.user_id) if isinstance(request, ForUser | EraseUser) else self
        if not getattr(request, "all_users", False):
            return caller
        if caller.named_user:
            raise invalid("all_users", "contradicts `user_id`; give one of them")
        if self.role is not Role.ADMIN:
            raise ServiceError(403, "user_forbidden", "`all_users` needs an admin key.")
        return replace(caller, all_users=True)

    def for_user(self, given: str | None) -> Self:
        if given is None:
            return self
        if (user := names.trimmed(Cleaner().exact("user_id", given))) is None:
            raise invalid("user_id", "is blank; name the user, or leave it out")
        if self.named_user not in (None, user):
            raise invalid("user_id", "differs from that of the whole request")
        if user != self.principal and not (self.is_application or self.role is Role.ADMIN):
            raise ServiceError(403, "user_forbidden", "`user_id` names someone else, which needs an application's key.")
        if user == OWNER != self.principal and self.role is not Role.ADMIN:
            raise ServiceError(
                403, "user_forbidden", f"`user_id`: {OWNER} is whoever runs the service; use another id."
            )
        return replace(self, named_user=user, all_users=False)

    def require_own(self, memory: Memory) -> None:
        """A call that is made for a user reads the shared records, and changes none."""
        if self.named_user and memory.user_id != self.named_user:
            raise ServiceError(403, "not_yours", f"{memory.id} is shared; to change it, leave `user_id` out.")

    def require_author(self, memory: Memory) -> None:
        self.require_own(memory)
        if memory.user_id is None and memory.principal != self.principal and self.role is not Role.ADMIN:
            raise ServiceError(
                403, "not_yours", f"{memory.id} is {memory.principal}'s; only they or an admin can do that."
            )

    @property
    def runs_the_service(self) -> bool:
        """Whether they may know figures that span all workspaces."""
        return self.role is Role.ADMIN and self.workspace == LOCAL.workspace and self.projects is None

    def require(self, role: Role) -> None:
        if not self.role.includes(role):
            raise ServiceError(
                403, "role_forbidden", f"This needs a key with the role {role}; this one is {self.role}."
            )

    def project(self, named: str | None) -> str:
        """The normalised project, if this caller may use it. The answer is the same whether or not it exists."""
        project = names.project(named)
        if self.projects is not None and project not in self.projects and project != EVERY_PROJECT:
            allowed = ", ".join(sorted(self.projects))
            raise ServiceError(403, "project_forbidden", f"`project` must be one of this key's projects: {allowed}.")
        return project

    def acting_for(self, principal: str | None) -> str:
        if principal and principal != self.principal and self.role is not Role.ADMIN:
            raise ServiceError(403, "principal_forbidden", "`principal` names someone else, which needs an admin key.")
        return principal or self.principal


LOCAL = Caller("default", OWNER, Role.ADMIN)
"""The user who runs the service, while it has no keys."""


NOBODY = Caller("", "", Role.READER, frozenset())
"""Whoever asks without a key for something that needs none. No project is theirs."""


def hash_of(secret: bytes) -> bytes:
    """A secret is 192 random bits, so a slow or salted hash would add nothing."""
    return sha256(secret).digest()


class Allowance:
    """A token bucket: `rate` requests a second, of which a second's worth may come at once."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._left = self._most = max(rate, 1)
        self._at = -math.inf

    def spend(self, now: float) -> None:
        self._left, self._at = min(self._most, self._left + (now - self._at) * self._rate), now
        if self._left < 1:
            detail = f"This key is over its limit of {self._rate:g} requests a second; wait and try again."
            raise ServiceError(429, "rate_limited", detail, retry_after=math.ceil((1 - self._left) / self._rate))
        self._left -= 1


@dataclass(frozen=True, slots=True)
class Holder:
    """Whoever shows a key that is in force."""

    key_id: str
    caller: Caller
    allowance: Allowance
    expires_at: datetime | None


class Keyring:
    def __init__(self, database: Database, rate_limit: float, on_rename: Callable[[], None]) -> None:
        self._database = database
        self._on_rename = on_rename
        self._rate_limit = rate_limit
        self._holders: dict[bytes, Holder] = {}
        self._changes = keys.Changes(-1, 0)
        self._used: dict[str, datetime] = {}
        self._read_at = -math.inf
        self._reading = asyncio.Lock()
        self._failure: tuple[float, ServiceError] | None = None

    @property
    def is_open(self) -> bool:
        """Whether no key was ever made."""
        return self._changes.keys == 0

    def holder(self, secret: bytes) -> Holder | None:
        holder, now = self._holders.get(hash_of(secret)), clock.now()
        if holder is None or (holder.expires_at and holder.expires_at <= now):
            return None
        self._used[holder.key_id] = now
        return holder

    async def note_uses(self) -> None:
        used, self._used = self._used, {}
        if used:
            async with self._database.connection() as connection:
                await keys.note_use(connection, used)

    async def refresh(self, oldest: float = TRUSTED_SECONDS) -> None:
        """Return when the copy is no older than that. Without the database, nobody is let in on an old one."""
        asked_at = time.monotonic()
        if self._read_at > asked_at - oldest:
            return
        async with self._reading:  # those who wait together share one query, and its failure
            if self._read_at > asked_at - oldest:
                return
            if self._failure and self._failure[0] > asked_at:
                raise ServiceError.of(self._failure[1].problem)
            try:
                await self._read()
            except ServiceError as failure:
                self._failure = time.monotonic(), failure
                raise

    async def keep_fresh(self) -> None:
        """Read ahead, so that a request does not have to."""
        for polls in count(1):
            await asyncio.sleep(_POLL_SECONDS)
            try:
                await self.refresh(oldest=0)
                if polls % _POLLS_BETWEEN_NOTES == 0:
                    await self.note_uses()
            except ServiceError:
                await asyncio.sleep(_PAUSE_WHILE_AWAY_SECONDS)

    async def _read(self) -> None:
        async with self._database.connection() as connection:
            started = time.monotonic()
            changes = await keys.changes(connection)
            if is_renamed := changes.renames != self._changes.renames:
                self._on_rename()
            if changes != self._changes:
                kept = {} if is_renamed else self._holders
                self._holders = {
                    secret_hash: kept.get(secret_hash) or self._holder_of(key)
                    for secret_hash, key in (await keys.by_hash(connection)).items()
                    if key.revoked_at is None
                }
        self._changes, self._read_at = changes, started

    def _holder_of(self, key: Key) -> Holder:
        projects = None if key.projects is None else frozenset(key.projects)
        caller = Caller(key.workspace, key.principal, key.role, projects, is_application=key.application)
        return Holder(key.id, caller, Allowance(self._rate_limit), key.expires_at)

"""The keys as one process knows them, so that checking one costs a hash and no query.

The copy is never used for longer than `TRUSTED_SECONDS`. Whoever changes a key waits that long after the commit, and so
knows that every process, on any machine, has either seen the change or will look before its next request.
"""

import asyncio
import math
import time
from dataclasses import dataclass
from hashlib import sha256

from memory_service.protocol.errors import ServiceError
from memory_service.protocol.keys import Key
from memory_service.service.caller import Caller
from memory_service.store import keys
from memory_service.store.database import Database

TRUSTED_SECONDS = 0.75

_POLL_SECONDS = 0.5
_PAUSE_WHILE_AWAY_SECONDS = 2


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


class Keyring:
    def __init__(self, database: Database, rate_limit: float) -> None:
        self._database = database
        self._rate_limit = rate_limit
        self._holders: dict[bytes, Holder] = {}
        self._changes = -1
        self._read_at = -math.inf
        self._reading = asyncio.Lock()
        self._failure: tuple[float, ServiceError] | None = None

    @property
    def is_open(self) -> bool:
        """Whether no key was ever made."""
        return self._changes == 0

    def holder(self, secret: bytes) -> Holder | None:
        return self._holders.get(hash_of(secret))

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
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            try:
                await self.refresh(oldest=0)
            except ServiceError:
                await asyncio.sleep(_PAUSE_WHILE_AWAY_SECONDS)

    async def _read(self) -> None:
        async with self._database.connection() as connection:
            started = time.monotonic()
            changes = await keys.changes(connection)
            if changes != self._changes:
                self._holders = {
                    secret_hash: self._holders.get(secret_hash) or self._holder_of(key)
                    for secret_hash, key in (await keys.by_hash(connection)).items()
                    if key.revoked_at is None
                }
        self._changes, self._read_at = changes, started

    def _holder_of(self, key: Key) -> Holder:
        projects = None if key.projects is None else frozenset(key.projects)
        return Holder(key.id, Caller(key.workspace, key.principal, key.role, projects), Allowance(self._rate_limit))

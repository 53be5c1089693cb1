"""Making, listing and revoking keys: on the database, with or without a running service, and for an admin over HTTP."""

import asyncio
import os
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from msgspec import structs

from memory_service.capture import names
from memory_service.capture.clean import Cleaner
from memory_service.local.address import KEY_FILE, id_of_key, saved_key
from memory_service.protocol.base import Role
from memory_service.protocol.errors import ServiceError, SetupError, invalid
from memory_service.protocol.health import Nothing
from memory_service.protocol.keys import (
    CREATE_KEY,
    LIST_KEYS,
    REVOKE_KEY,
    CreateKey,
    Key,
    KeyId,
    KeyList,
    LocalKey,
    NewKey,
)
from memory_service.protocol.memories import OWNER
from memory_service.service.runtime import clock
from memory_service.service.runtime.callers import LOCAL, TRUSTED_SECONDS, Caller, hash_of
from memory_service.service.runtime.service import Service, serves
from memory_service.service.users import hand_over
from memory_service.store import keys
from memory_service.store.database import Database
from memory_service.store.sql import Connection

_KEY_OR_ID = re.compile(r"(?:msk_)?([0-9a-f]{12})(?:_[0-9a-f]{48})?")


@dataclass(frozen=True)
class Grant:
    """What a new key will allow."""

    workspace: str
    principal: str
    role: Role
    projects: list[str] | None = None
    application: bool = False
    expires_at: datetime | None = None

    @classmethod
    def of(
        cls,
        workspace: str,
        principal: str,
        role: Role,
        projects: Sequence[str],
        application: bool = False,
        expires_at: datetime | None = None,
    ) -> Self:
        """A blank name is refused: read as `default`, it would grant what nobody meant to."""
        cleaner = Cleaner()

        def name(field: str, text: str) -> str:
            if given := names.trimmed(cleaner.exact(field, text)):
                return names.within_limit(field, given)
            raise invalid(field, "is blank; give a name")

        if expires_at and expires_at <= clock.now():
            raise invalid("expires_at", "has passed; give a time that is still to come")
        allowed = sorted({names.project(name("project", project)) for project in projects})
        return cls(
            names.dashed(name("workspace", workspace).lower()),
            name("principal", principal),
            role,
            allowed or None,
            application,
            expires_at,
        )


_OWNER = Grant(LOCAL.workspace, LOCAL.principal, LOCAL.role)


async def create(database: Database, grant: Grant, home: Path | None, *, save: bool = False) -> NewKey:
    """With a `home`, its hooks and commands get this key if `save`, or else with the first key one of their own."""
    async with database.transaction() as connection:
        await keys.lock(connection)
        first = not (await keys.changes(connection)).keys
        key, secret = await _add(connection, grant)
        local_key = None
        # This machine's hooks will now be that person's, and so is what they recorded while there were no keys.
        if home and save and not grant.application and grant.workspace == LOCAL.workspace and grant.principal != OWNER:
            await hand_over(connection, LOCAL.workspace, OWNER, grant.principal)
        # Before the commit: they hold their key by the time that they need it, and a failure changes nothing.
        if home and (save or first):
            local_key = _keep(home, *((key, secret) if save else await _add(connection, _OWNER)))
    await asyncio.sleep(TRUSTED_SECONDS)
    return NewKey(**structs.asdict(key), key=secret, first=first, local_key=local_key)


async def listed(database: Database) -> list[Key]:
    async with database.connection() as connection:
        return list((await keys.by_hash(connection)).values())


async def revoke(database: Database, key_or_id: str) -> Key:
    async with database.connection() as connection:
        key = await keys.revoke(connection, _id_in(key_or_id) or "", clock.now())
    if key is None:
        raise ServiceError(404, "key_not_found", "There is no such key; `memory-service keys list` shows their ids.")
    await asyncio.sleep(TRUSTED_SECONDS)
    return key


@serves(CREATE_KEY)
async def create_key(service: Service, caller: Caller, request: CreateKey) -> NewKey:
    projects = [caller.project(one) and one for one in request.projects] if request.projects else caller.projects
    grant = Grant.of(
        caller.workspace, request.principal, request.role, list(projects or ()), request.application, request.expires_at
    )
    return await create(service.database, grant, service.settings.home)


@serves(LIST_KEYS)
async def list_keys(service: Service, caller: Caller, request: Nothing) -> KeyList:
    """An admin of some projects manages only the keys that are limited to those."""
    await service.keyring.note_uses()
    ours = [key for key in await listed(service.database) if key.workspace == caller.workspace]
    return KeyList(
        [key for key in ours if caller.projects is None or (key.projects and caller.projects.issuperset(key.projects))]
    )


@serves(REVOKE_KEY)
async def revoke_key(service: Service, caller: Caller, request: KeyId) -> Key:
    is_theirs = any(key.id == request.id for key in (await list_keys(service, caller, Nothing())).results)
    return await revoke(service.database, request.id if is_theirs else "")


def local_key_id(home: Path) -> str | None:
    return id_of_key(saved_key(str(home)))


def _id_in(key_or_id: str) -> str | None:
    found = _KEY_OR_ID.fullmatch(key_or_id.strip())
    return found[1] if found else None


async def _add(connection: Connection, grant: Grant) -> tuple[Key, str]:
    key = Key(id=secrets.token_hex(6), created_at=clock.now(), **vars(grant))
    secret = f"msk_{key.id}_{secrets.token_hex(24)}"
    await keys.add(connection, key, hash_of(secret.encode()))
    return key, secret


def _keep(home: Path, key: Key, secret: str) -> LocalKey:
    path, draft = home / KEY_FILE, home / f"{KEY_FILE}.{key.id}"
    try:
        home.mkdir(0o700, parents=True, exist_ok=True)
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(f"{secret}\n")
            file.flush()
            os.fsync(file.fileno())
        previous = path.replace(path.with_suffix(".previous")) if path.exists() else None
        draft.replace(path)
    except OSError as error:
        raise SetupError(
            f"Cannot write {path} ({error.strerror}), so no key was made. "
            "Add --no-local-key if no hooks or commands run on this machine."
        ) from error
    return LocalKey(key.id, str(path), str(previous) if previous else None)

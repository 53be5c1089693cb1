"""The people whose hooks use the service's own home, and what they have paused there."""

import asyncio
from pathlib import Path

from memory_service.local.address import id_of_key, saved_key
from memory_service.local.checkout import checkout_of
from memory_service.local.git import checkout_root
from memory_service.local.pauses import FOLDER, REPOSITORY, Pauses
from memory_service.service.runtime.callers import LOCAL, Caller
from memory_service.service.runtime.service import Service
from memory_service.store import keys, projects
from memory_service.store.sql import Connection


async def principals(connection: Connection, home: Path) -> dict[str | None, str]:
    """By the id of their key. Under `None` is the home's owner, whose hooks need no key of their own."""
    found: dict[str | None, str] = {
        key.id: key.principal for key in (await keys.by_hash(connection)).values() if key.workspace == LOCAL.workspace
    }
    return found | {None: found.get(id_of_key(saved_key(str(home))), LOCAL.principal)}


async def is_paused(service: Service, caller: Caller, session: str, *, folder: str = "", project: str = "") -> bool:
    """For the owner's agent that calls the service directly. If it names no folder, its project stands for one."""
    pauses = Pauses(str(service.settings.home))
    if not pauses.current() or caller.workspace != LOCAL.workspace:
        return False
    async with service.database.connection() as connection:
        if caller.principal not in (LOCAL.principal, (await principals(connection, service.settings.home))[None]):
            return False
        marks = await projects.marks_of(connection, caller.workspace, project) if project else set()
    return await asyncio.to_thread(lambda: pauses.cover([folder], session) or _cover_project(pauses, project, marks))


def _cover_project(pauses: Pauses, project: str, marks: set[str]) -> bool:
    """By a checkout that is paused whole. The mark of a folder is stored with its principal."""
    known = {project, *(mark.partition(" ")[0] if mark.startswith("folder:") else mark for mark in marks)}
    for (what, name), label in pauses.current().items() if project else ():
        checkout = checkout_of(name) if what == FOLDER and checkout_root(name) in (None, name) else None
        if known & ({checkout.name, *checkout.marks} if checkout else {name, label} if what == REPOSITORY else set()):
            return True
    return False

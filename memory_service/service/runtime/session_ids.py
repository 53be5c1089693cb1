"""From the short id that a context shows to the session's whole id."""

from typing import TypeVar

from msgspec import structs

from memory_service.capture import names
from memory_service.capture.clean import repair
from memory_service.protocol.errors import invalid
from memory_service.protocol.recall import Filters
from memory_service.protocol.sessions import SHORT_ID_CHARS, short_id
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import Service
from memory_service.store import query, reads
from memory_service.store.selection import Selection

F = TypeVar("F", bound=Filters)

_MOST_NAMED = 5


async def whole_id(service: Service, caller: Caller, scopes: list[int], given: str) -> str:
    """A session that has exactly this id comes first. Only those that the caller can see count."""
    if len(given) != SHORT_ID_CHARS or not scopes:
        return given
    selection = Selection.everything(scopes, caller.users).where(session_start=given)
    async with service.database.connection() as connection:
        rows = await reads.fetch(connection, query.sessions(selection))
    found: list[str] = sorted({session for _, session in rows if short_id(session) == given})
    if not found or given in found:
        return given
    if len(found) > 1:
        named = ", ".join(found[:_MOST_NAMED])
        raise invalid("session_id", f"is the start of {len(found)} sessions' ids; give a whole one, such as {named}")
    return found[0]


async def with_whole_id(service: Service, caller: Caller, request: F) -> F:
    """For reads. What deletes takes only a whole id."""
    given = names.trimmed(repair(request.session_id or ""))
    if not given or len(given) != SHORT_ID_CHARS:
        return request
    view = await service.projects.view(caller, request)
    return structs.replace(request, session_id=await whole_id(service, caller, list(view.projects), given))

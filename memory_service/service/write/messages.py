"""Capturing the conversation of an application's user."""

import asyncio
from datetime import datetime

from memory_service.capture.messages import captures_of
from memory_service.capture.tombstones import of_user
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.hooks import NOTHING_NEW
from memory_service.protocol.memories import Receipt
from memory_service.protocol.users import CAPTURE_MESSAGES, CapturedMessages, CaptureMessages
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import Service, serves
from memory_service.service.write.capture import capture_all
from memory_service.store import tombstones


@serves(CAPTURE_MESSAGES)
async def capture_messages(service: Service, caller: Caller, request: CaptureMessages) -> CapturedMessages:
    """A conversation is always someone's: without `user_id` it is the caller's own."""
    if caller.user is None:
        raise invalid("user_id", "is required: a conversation is one user's", "missing_field")
    erased_at = None if request.session_id else await _erased_at(service, caller, request.project, caller.user)
    session, captures = await asyncio.to_thread(captures_of, request, erased_at)
    results = await capture_all(service, caller.for_user(caller.user), captures)
    for result in results:
        if isinstance(result, ServiceError) and result.code not in NOTHING_NEW:
            raise result
    stored = [one for one in results if isinstance(one, Receipt) and one.status == "stored"]
    return CapturedMessages(
        session_id=session,
        stored=[receipt.memory for receipt in stored],
        known=len(results) - len(stored),
        warnings=list(dict.fromkeys(warning for receipt in stored for warning in receipt.warnings)),
    )


async def _erased_at(service: Service, caller: Caller, project: str | None, user: str) -> datetime | None:
    if not (scope := await service.projects.find(caller, project)):
        return None
    async with service.database.connection() as connection:
        return (await tombstones.among(connection, scope, [of_user(user)])).get(of_user(user))
